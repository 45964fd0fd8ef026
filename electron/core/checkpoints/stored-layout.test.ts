import path from "node:path";
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { findHeads } from "./find-heads.ts";
import {
  CheckpointConflictError,
  MemoryOperationStore,
  OperationStoreCheckpointer,
  RecordClashError,
  RedisOperationStore,
  SqliteOperationStore,
  UnreadableRecordError,
} from "./index.ts";
import {
  createCheckpoint,
  createRange,
  createRawRecord,
  createRawThread,
  createScratchDirectory,
  omitBatchMethods,
} from "./testing/fixtures.ts";
import { RECORDS_KEY, RedisServer } from "./testing/redis-server.ts";

let redis: RedisServer;
const openedStores = [];
const openRedisStore = () => openedStores[openedStores.push(new RedisOperationStore({ url: redis.url })) - 1];
const readRecord = async id => JSON.parse(await redis.client.hget(RECORDS_KEY, id));
const createSteps = (threadId, count) => createRange(count).map(step => createCheckpoint(threadId, step));

beforeAll(async () => {
  redis = await RedisServer.start();
});
beforeEach(() => redis.client.flushall());
afterAll(async () => {
  for (const store of openedStores) store.close();
  await redis.dispose();
});

test("writes a head and a record for each step, in one hash", async () => {
  const threads = new OperationStoreCheckpointer(openRedisStore());
  for (const step of [0, 1, 2, 1]) await threads.put(createCheckpoint("a", step));
  const times = { createdAt: expect.any(String), updatedAt: expect.any(String) };
  const createExpected = (id, sequence, result) => ({ ...JSON.parse(createRawRecord(id, result)), sequence, ...times });
  expect(await redis.client.keys("*")).toEqual([RECORDS_KEY]);
  expect((await redis.client.hkeys(RECORDS_KEY)).sort()).toEqual(["a", "a#0", "a#1"]);
  expect(await readRecord("a")).toEqual(createExpected("a", 3, { kind: "graph-thread", latest: 1, steps: [0, 1] }));
  expect(await readRecord("a#0")).toEqual(createExpected("a#0", 0, createCheckpoint("a", 0)));
  expect(await readRecord("a#1")).toEqual(createExpected("a#1", 1, createCheckpoint("a", 1)));
});

test("a rewrite keeps the fields of other writers", async () => {
  const foreign = createRawRecord("a#0", createCheckpoint("a", 0), { sequence: 7, lease: { owner: "w1" } });
  await redis.client.hset(RECORDS_KEY, { ...createRawThread(createSteps("a", 1)), "a#0": foreign });
  await new OperationStoreCheckpointer(openRedisStore()).put(createCheckpoint("a", 0, { status: "failed" }));
  expect(await readRecord("a#0")).toMatchObject({
    sequence: 8,
    lease: { owner: "w1" },
    createdAt: JSON.parse(foreign).createdAt,
    result: { status: "failed" },
  });
});

test("uses `latest` in old data where it is below the highest step", async () => {
  await redis.client.hset(RECORDS_KEY, createRawThread(createSteps("a", 4), 1));
  const threads = new OperationStoreCheckpointer(openRedisStore());
  expect((await threads.get("a")).step).toBe(1);
  expect(await threads.history("a")).toHaveLength(4);
});

const openSqlitePair = () => {
  const file = path.join(createScratchDirectory(), "threads.db");
  return createRange(2).map(() => openedStores[openedStores.push(new SqliteOperationStore(file)) - 1]);
};

test.each([
  ["Redis", () => [openRedisStore(), openRedisStore()]],
  ["SQLite", openSqlitePair],
])("of two overlapping puts on two %s connections, one commits and one changes nothing", async (_, open) => {
  const stores = open();
  const writers = stores.map(store => new OperationStoreCheckpointer(store));
  await writers[0].put(createCheckpoint("a", 0));
  // Neither commits until both have read the head.
  const waiting = [];
  for (const store of stores) {
    const commit = store.commit.bind(store);
    vi.spyOn(store, "commit").mockImplementationOnce(async (...args) => {
      await new Promise(resolve => waiting.push(resolve) === 2 && waiting.map(release => release()));
      return commit(...args);
    });
  }
  const puts = [createCheckpoint("a", 1), createCheckpoint("a", 2)];
  const outcomes = await Promise.allSettled(writers.map((writer, index) => writer.put(puts[index])));
  const rejectedIndex = outcomes.findIndex(({ status }) => status === "rejected");
  expect(outcomes[rejectedIndex].reason).toBeInstanceOf(CheckpointConflictError);
  expect(await writers[rejectedIndex].history("a")).toEqual([puts[1 - rejectedIndex], createCheckpoint("a", 0)]);
  expect(await stores[0].listIds()).toHaveLength(3);
  await writers[rejectedIndex].put(createCheckpoint("a", 3));
});

test("a put is one read and one commit, at the cap and in a rewind too", async () => {
  const store = openRedisStore();
  const threads = new OperationStoreCheckpointer(store, { maxPerThread: 3 });
  const calls = [vi.spyOn(store, "readMany"), vi.spyOn(store, "commit")];
  for (const step of [0, 1, 2, 3, 4, 2]) await threads.put(createCheckpoint("a", step));
  expect(calls.map(spy => spy.mock.calls.length)).toEqual([6, 6]);
});

test.each(createRange(4))(
  "without batches, a rewind interrupted after %i writes leaves no listed step missing",
  async allowedWriteCount => {
    const store = new MemoryOperationStore();
    for (const step of createSteps("a", 4)) await new OperationStoreCheckpointer(store).put(step);
    const commit = store.commit.bind(store);
    let writes = 0;
    store.commit = (...args) => (writes++ < allowedWriteCount ? commit(...args) : Promise.reject(new Error("crash")));
    const threads = new OperationStoreCheckpointer(omitBatchMethods(store));
    await expect(threads.put(createCheckpoint("a", 1))).rejects.toThrow("crash");
    expect((await threads.history("a")).map(({ step }) => step).reverse()).toEqual(
      (await store.read("a")).result.steps,
    );
  },
);

describe.each([
  ["with batches", store => store],
  ["without", omitBatchMethods],
])("sharing the hash, %s", (_, wrapStore) => {
  test("refuses to overwrite another thread or a job, and reports the conflicting record", async () => {
    const job = createRawRecord("mail", { sent: true }, { kind: "email" });
    await redis.client.hset(RECORDS_KEY, {
      ...createRawThread(createSteps("job", 2)),
      ...createRawThread(createSteps("job#2", 1)),
      mail: job,
    });
    const before = await redis.client.hgetall(RECORDS_KEY);
    const threads = new OperationStoreCheckpointer(wrapStore(openRedisStore()));
    await expect(threads.put(createCheckpoint("job#1", 0))).rejects.toThrow('"job#1" is step 1 of thread "job"');
    await expect(threads.put(createCheckpoint("job", 2))).rejects.toThrow('the head of thread "job#2"');
    await expect(threads.put(createCheckpoint("mail", 0))).rejects.toThrow(RecordClashError);
    await threads.delete("mail");
    await threads.delete("job#1");
    expect(await redis.client.hgetall(RECORDS_KEY)).toEqual(before);
    expect(await threads.threadIds()).toEqual(["job", "job#2"]);
  });

  test("one unreadable record stops nothing else", async () => {
    await redis.client.hset(RECORDS_KEY, {
      ...createRawThread(createSteps("a", 3)),
      "a#2": "{cut",
      invalid: "not json",
    });
    const threads = new OperationStoreCheckpointer(wrapStore(openRedisStore()));
    expect(await threads.threadIds()).toEqual(["a"]);
    expect(await threads.history("a")).toHaveLength(2);
    await expect(threads.get("a")).rejects.toThrow(UnreadableRecordError);
    await threads.put(createCheckpoint("a", 2));
    expect(await threads.get("a")).toEqual(createCheckpoint("a", 2));
  });

  test("deleting a thread preserves a thread that was written over one of its steps", async () => {
    await redis.client.hset(RECORDS_KEY, {
      ...createRawThread(createSteps("job", 2)),
      ...createRawThread(createSteps("job#1", 1)),
    });
    await new OperationStoreCheckpointer(wrapStore(openRedisStore())).delete("job");
    expect((await redis.client.hkeys(RECORDS_KEY)).sort()).toEqual(["job#1", "job#1#0"]);
  });
});

test("listing fetches neither steps nor large jobs", async () => {
  await redis.client.hset(RECORDS_KEY, {
    ...createRawThread(createSteps("a", 3)),
    big: createRawRecord("big", "x".repeat(1e5)),
    invalid: "?",
    "invalid#1": "?",
  });
  const store = openRedisStore();
  const reads = vi.spyOn(store, "readMany");
  expect(await findHeads(store)).toMatchObject({
    heads: [{ id: "a" }],
    unreadable: [{ id: "invalid" }, { id: "invalid#1" }],
  });
  expect(reads.mock.calls.flat(2).sort()).toEqual(["a", "invalid", "invalid#1"]);
});
