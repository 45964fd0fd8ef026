import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { createCheckpoint, createRawThread, createScratchDirectory } from "../core/checkpoints/testing/fixtures.ts";
import { copyFixtureStore } from "../core/checkpoints/testing/langgraph-stores.ts";
import { RECORDS_KEY, RedisServer } from "../core/checkpoints/testing/redis-server.ts";
import { runThreadsCommand } from "./threads.ts";

let redis: RedisServer;
const error = { name: "Boom", message: "\u001b[2Jcleared" };
const long = Array.from({ length: 30 }, (_, step) => createCheckpoint("long", step));

beforeAll(async () => {
  redis = await RedisServer.start({ password: "secret" });
  vi.stubEnv("BALLAST_REDIS_PASSWORD", "secret");
  const failed = [createCheckpoint("a\u001b[31m", 3, { status: "failed", error })];
  await redis.client.hset(RECORDS_KEY, { ...createRawThread(long), ...createRawThread(failed), invalid: "{" });
});
afterAll(() => redis.dispose());

async function captureOutput(thread, options) {
  const write = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  try {
    await runThreadsCommand(thread, options);
    return write.mock.calls.join("");
  } finally {
    write.mockRestore();
  }
}

test("lists threads and invalid records, and prints every step of one", async () => {
  expect(JSON.parse(await captureOutput(undefined, { redis: redis.url, json: true }))).toEqual({
    threads: [
      { threadId: "a\u001b[31m", latest: 3, steps: 1, status: "failed" },
      { threadId: "long", latest: 29, steps: 30, status: "running" },
    ],
    unreadable: ["invalid"],
  });
  expect(JSON.parse(await captureOutput("long", { redis: redis.url, json: true }))).toEqual({
    history: long.toReversed(),
  });
  expect(await captureOutput(undefined, { redis: redis.url, prefix: "other:" })).toBe("No threads.\n");
});

test("a table shows why a thread failed, with control characters escaped", async () => {
  const text =
    (await captureOutput(undefined, { redis: redis.url })) + (await captureOutput("a\u001b[31m", { redis: redis.url }));
  expect(text).toMatch("Boom: \\u001b[2Jcleared");
  expect(text).not.toContain("\u001b");
});

test("reads this computer's threads by default, and fails for an unknown one", async () => {
  expect(await captureOutput(undefined, {})).toBe("No threads.\n");
  await expect(captureOutput("nope", {})).rejects.toThrow('There is no thread "nope"');
  await expect(captureOutput(undefined, { prefix: "p:" })).rejects.toThrow("--prefix is for Redis");
});

test("prints numbers with their stored digits", async () => {
  const records = createRawThread([createCheckpoint("order", 0, { state: { id: "N" } })]);
  records["order#0"] = records["order#0"].replace('"N"', "1234567890123456789");
  await redis.client.hset("exact:records", records);
  expect(await captureOutput("order", { redis: redis.url, prefix: "exact:", json: true })).toMatch(
    '"id":1234567890123456789',
  );
});

test("--store lists a LangGraph file's threads and subgraphs, and prints a history", async () => {
  const store = copyFixtureStore("javascript", createScratchDirectory());
  const { threads } = JSON.parse(await captureOutput(undefined, { store, json: true }));
  expect(threads).toContainEqual({ threadId: "museum", latest: 8, steps: 10, status: "completed" });
  expect(threads).toContainEqual(expect.objectContaining({ threadId: "museum|enter", parentThreadId: "museum" }));
  const { history } = JSON.parse(await captureOutput("parcels", { store, json: true }));
  expect(history[0]).toMatchObject({ step: 1, next: ["ship", "ship", "ship"], state: { trail: ["sort"] } });
  expect(await captureOutput("backup", { store })).toMatch(/1 +Failed .* TypeError: Bucket is sealed/);
  await expect(captureOutput("nope", { store, json: true })).rejects.toThrow('There is no thread "nope"');
});
