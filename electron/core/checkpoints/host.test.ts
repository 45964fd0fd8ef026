import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { CheckpointHost } from "./host.ts";
import { createCheckpoint, createRange, createScratchDirectory, createSettings } from "./testing/fixtures.ts";
import { startRedis } from "./testing/start-redis.ts";

const openMissingKeychain = () => Promise.reject(new Error("no keychain"));
const createKeychain = entries => async account => ({
  getPassword: async () => entries.get(account),
  setPassword: async password => void entries.set(account, password),
  deletePassword: async () => entries.delete(account),
});

const settingsByDirectory = new Map();

function openHost(directory = createScratchDirectory(), keychain = openMissingKeychain) {
  const host = new CheckpointHost(
    settingsByDirectory.getOrInsertComputed(directory, createSettings),
    directory,
    keychain,
  );
  onTestFinished(() => host.close());
  return host;
}

async function startRedisWithInput(password?) {
  const redis = await startRedis({ password });
  return { redis, input: { redisUrl: redis.url, redisPrefix: "test:" } };
}

const listThreadIds = host => host.getConnection().checkpointer.threadIds();

test("applies changed settings without a restart, and each backend keeps its own threads", async () => {
  const { input } = await startRedisWithInput();
  const host = openHost();
  const switches = {
    sqlite: () => host.useLocal("sqlite"),
    memory: () => host.useLocal("memory"),
    redis: () => host.useRedis(input),
  };
  for (const [name, selectBackend] of Object.entries(switches)) {
    await selectBackend();
    await host.put(createCheckpoint(name, 0));
  }
  for (const [name, selectBackend] of Object.entries(switches)) {
    await selectBackend();
    expect(await listThreadIds(host)).toEqual([name]);
  }
});

test("samples are written to their own directory, once", async () => {
  const host = openHost();
  const directory = createScratchDirectory();
  await host.useSamples(directory);
  await host.put(createCheckpoint("run", 0));
  await host.useSamples(directory);
  expect(await listThreadIds(host)).toEqual(
    expect.arrayContaining(["run", "refund-5521", "tidal-power-brief:search#2.0"]),
  );
  await host.useSamples(undefined);
  expect(await listThreadIds(host)).toEqual([]);
});

test("puts queued behind an unresponsive Redis all reject", async () => {
  const { redis, input } = await startRedisWithInput();
  const host = openHost();
  await host.useRedis(input);
  redis.setSuspended(true);
  // Sequential timeouts would exceed the test's timeout.
  const outcomes = await Promise.allSettled(createRange(50).map(step => host.put(createCheckpoint("a", step))));
  for (const { reason } of outcomes) expect(reason.message).toMatch("timed out");
});

test("a password is stored in the keychain and in no file, and is sent only to its own server", async () => {
  const [first, second] = [await startRedisWithInput("secret-1"), await startRedisWithInput("secret-1")];
  const directory = createScratchDirectory();
  const entries = new Map();
  await openHost(directory, createKeychain(entries)).useRedis({
    ...first.input,
    redisUrl: first.redis.url.replace("//", "//:secret-1@"),
  });
  expect(JSON.stringify(settingsByDirectory.get(directory).get())).not.toMatch("secret-1");
  for (const name of fs.readdirSync(directory))
    expect(fs.readFileSync(path.join(directory, name), "utf8")).not.toMatch("secret-1");

  const restarted = openHost(directory, createKeychain(entries));
  expect(restarted.getPasswordLocation()).toBe("keychain");
  expect(await listThreadIds(restarted)).toEqual([]);
  await expect(restarted.testRedis(second.input)).rejects.toThrow("needs a password");
  await expect(openHost(createScratchDirectory(), createKeychain(entries)).testRedis(first.input)).rejects.toThrow(
    "needs a password",
  );

  await restarted.forgetPassword();
  expect(entries.size).toBe(0);
  await expect(listThreadIds(restarted)).rejects.toThrow("needs a password");
});

test("without a keychain a password lasts for the session, and the environment can supply it", async () => {
  const { input } = await startRedisWithInput("secret-2");
  const directory = createScratchDirectory();
  const host = openHost(directory);
  await host.useRedis({ ...input, password: "secret-2" });
  expect(host.getPasswordLocation()).toBe("session");
  await host.put(createCheckpoint("a", 0));
  await expect(listThreadIds(openHost(directory))).rejects.toThrow("needs a password");

  vi.stubEnv("BALLAST_REDIS_PASSWORD", "secret-2");
  onTestFinished(() => vi.unstubAllEnvs());
  expect(await listThreadIds(openHost(directory))).toEqual(["a"]);
});
