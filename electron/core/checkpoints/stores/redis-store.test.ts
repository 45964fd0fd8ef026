import { inspect } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { OperationStoreCheckpointer, RedisOperationStore } from "../index.ts";
import { createCheckpoint, createScratchDirectory } from "../testing/fixtures.ts";
import { createCertificate, findFreePort, RECORDS_KEY } from "../testing/redis-server.ts";
import { startRedis } from "../testing/start-redis.ts";
import { parseRedisUrl } from "./redis-address.ts";

function openCheckpointer(options) {
  const store = new RedisOperationStore(options);
  onTestFinished(() => store.close());
  return new OperationStoreCheckpointer(store);
}

test("reports that Redis is stopped or unresponsive, and reconnects by itself", async () => {
  const redis = await startRedis();
  const threads = openCheckpointer({ url: redis.url, timeoutMs: 500 });
  await threads.put(createCheckpoint("a", 0));
  await redis.stop();
  await expect(threads.put(createCheckpoint("a", 1))).rejects.toThrow(/closed the connection|refused the connection/);
  await expect(threads.put(createCheckpoint("a", 1))).rejects.toThrow("refused the connection");
  await redis.start();
  await threads.put(createCheckpoint("a", 2));
  redis.setSuspended(true);
  await expect(threads.put(createCheckpoint("a", 3))).rejects.toThrow("timed out");
  await expect(threads.put(createCheckpoint("a", 3))).rejects.toThrow("timed out");
  redis.setSuspended(false);
  expect((await threads.history("a")).map(({ step }) => step)).toEqual([2, 0]);
});

test("a full Redis rejects a put atomically, and still allows a delete", async () => {
  const redis = await startRedis();
  const threads = openCheckpointer({ url: redis.url });
  await threads.put(createCheckpoint("a", 0));
  await redis.client.config("SET", "maxmemory", "1");
  await expect(threads.put(createCheckpoint("a", 1))).rejects.toThrow("out of memory");
  expect(await redis.client.hlen(RECORDS_KEY)).toBe(2);
  await threads.delete("a");
  expect(await redis.client.hlen(RECORDS_KEY)).toBe(0);
});

test("accepts a password in the URL or as an option, and includes it in no error", async () => {
  const password = "p@ss/w#rd";
  const { url, port } = await startRedis({ password });
  expect(await openCheckpointer({ url, password }).threadIds()).toEqual([]);
  expect(
    await openCheckpointer({ url: `redis://:${encodeURIComponent(password)}@127.0.0.1:${port}` }).threadIds(),
  ).toEqual([]);
  await expect(openCheckpointer({ url }).threadIds()).rejects.toThrow("needs a password");
  const rejection = await openCheckpointer({ url, password: "wrong-secret" })
    .threadIds()
    .catch(error => error);
  expect(rejection.message).toMatch("refused the user name or password");
  expect(inspect(rejection, { depth: 9 })).not.toMatch("wrong-secret");
});

test("a user who may only read can list and read", async () => {
  const redis = await startRedis();
  await openCheckpointer({ url: redis.url }).put(createCheckpoint("a", 0));
  await redis.client.acl("SETUSER", "viewer", "on", ">pw", "~*", "+@read");
  const threads = openCheckpointer({ url: `redis://viewer:pw@127.0.0.1:${redis.port}` });
  expect(await threads.threadIds()).toEqual(["a"]);
  await expect(threads.put(createCheckpoint("a", 1))).rejects.toThrow("does not allow this user");
});

test("does not fall back on database 0, or write into a key of another type", async () => {
  const redis = await startRedis();
  await expect(openCheckpointer({ url: `${redis.url}/99` }).put(createCheckpoint("a", 0))).rejects.toThrow(
    "no database of that number",
  );
  expect(await redis.client.dbsize()).toBe(0);
  await redis.client.set(RECORDS_KEY, "text");
  await expect(openCheckpointer({ url: redis.url }).put(createCheckpoint("a", 0))).rejects.toThrow(
    "something other than records",
  );
});

test("connects with TLS, and refuses a certificate that it cannot verify", async () => {
  const port = await findFreePort();
  const { certificate, options } = createCertificate(createScratchDirectory(), port);
  await startRedis({ options });
  const url = `rediss://127.0.0.1:${port}`;
  expect(await openCheckpointer({ url, tls: { ca: certificate } }).threadIds()).toEqual([]);
  await expect(openCheckpointer({ url }).threadIds()).rejects.toThrow("certificate");
});

test.each([
  "",
  "host:6379",
  "http://host",
  "redis://:secret/x@host",
  "redis://host?password=secret",
  "redis://:12#secret@host",
])("refuses the address %j without repeating it", url =>
  expect(() => parseRedisUrl(url)).toThrow(/^A Redis address looks like (?!.*secret)/),
);

test("an address is stored without its password", () => {
  expect(parseRedisUrl(" rediss://me:s%40@[::1]/2 ")).toMatchObject({
    host: "::1",
    password: "s@",
    url: "rediss://me@[::1]:6379/2",
  });
});
