import path from "node:path";
import * as fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import {
  MemoryGraphCheckpointer,
  MemoryOperationStore,
  OperationStoreCheckpointer,
  RedisOperationStore,
  SqliteOperationStore,
} from "./index.ts";
import {
  createCheckpoint,
  createRange,
  createScratchDirectory,
  omitBatchMethods,
  pickRequiredMethods,
} from "./testing/fixtures.ts";
import { RedisServer } from "./testing/redis-server.ts";

let redis: RedisServer;
const openedStores = [];
beforeAll(async () => {
  redis = await RedisServer.start();
});
afterAll(async () => {
  for (const store of openedStores) store.close();
  await redis.dispose();
});

const trackStore = store => openedStores[openedStores.push(store) - 1];
const stores = {
  memory: () => new MemoryOperationStore(),
  SQLite: () => trackStore(new SqliteOperationStore(path.join(createScratchDirectory(), "threads.db"))),
  Redis: () => trackStore(new RedisOperationStore({ url: redis.url, prefix: `${openedStores.length}:` })),
  "Redis client": () => trackStore(new RedisOperationStore(redis.client, { prefix: `${openedStores.length}:` })),
};
const wrapStore = open => options => new OperationStoreCheckpointer(open(), options);
const checkpointers = {
  MemoryGraphCheckpointer: options => new MemoryGraphCheckpointer(options),
  "memory store": wrapStore(stores.memory),
  "SQLite store": wrapStore(stores.SQLite),
  "Redis store": wrapStore(stores.Redis),
  "Redis store on the caller's client": wrapStore(stores["Redis client"]),
  "Redis store without batches": wrapStore(() => omitBatchMethods(stores.Redis())),
  "required methods only": wrapStore(() => pickRequiredMethods(stores.memory())),
};

describe.each(Object.entries(checkpointers))("%s", (name, open) => {
  const getSteps = async (threads, id, limit?) => (await threads.history(id, limit)).map(({ step }) => step);

  test("gets the latest step, a named one, or nothing", async () => {
    const threads = open();
    for (const step of [0, 1, 4]) await threads.put(createCheckpoint("a", step));
    expect(await threads.get("a")).toEqual(createCheckpoint("a", 4));
    expect(await threads.get("a", 0)).toEqual(createCheckpoint("a", 0));
    expect(await threads.get("a", 2)).toBeUndefined();
    expect(await threads.get("b")).toBeUndefined();
    expect(await threads.get("a#1")).toBeUndefined();
  });

  test("keeps 50 steps and returns 20, newest first", async () => {
    const threads = open();
    for (const step of createRange(53)) await threads.put(createCheckpoint("a", step));
    expect(await getSteps(threads, "a")).toEqual(createRange(53).slice(-20).reverse());
    expect(await getSteps(threads, "a", Infinity)).toEqual(createRange(53).slice(3).reverse());
    expect(await getSteps(threads, "a", 0)).toEqual([]);
    expect(await threads.get("a", 2)).toBeUndefined();
  });

  test("applies puts in the order of the calls, and as they were at the call", async () => {
    const threads = open();
    const state = { list: [1] };
    const puts = [0, 1, 2, 1].map(step => threads.put(createCheckpoint("a", step, { state })));
    state.list.push(2);
    await Promise.all(puts);
    (await threads.get("a")).state.list.push(3);
    expect(await getSteps(threads, "a")).toEqual([1, 0]);
    expect((await threads.get("a")).state).toEqual({ list: [1] });
  });

  test("rewrites a lone surrogate, deep nesting and unknown fields", async () => {
    const threads = open();
    const deep = JSON.parse(`${"[".repeat(1500)}${"]".repeat(1500)}`);
    const unusual = createCheckpoint("a:b#2.1", 0, {
      state: { half: "\ud83d", nul: "\0", deep, empty: [] },
      later: { x: 1 },
    });
    await threads.put(unusual);
    await threads.put(unusual);
    expect(JSON.stringify(await threads.get("a:b#2.1"))).toBe(JSON.stringify(unusual));
  });

  test("rejects values that it cannot store", async () => {
    const threads = open();
    const putCheckpoint = async (...args) => threads.put(createCheckpoint(...args));
    if (name !== "MemoryGraphCheckpointer") {
      await expect(putCheckpoint("a", 0, { state: { files: [{ body: Buffer.from("x") }] } })).rejects.toThrow(
        "state.files[0].body is binary",
      );
      await expect(putCheckpoint("a", 0, { state: { seen: new Set([1]) } })).rejects.toThrow("state.seen is a Set");
    }
    await expect(putCheckpoint("a", -1)).rejects.toThrow(RangeError);
    await expect(putCheckpoint("\ud83d", 0)).rejects.toThrow("thread id");
    expect(await threads.get("a")).toBeUndefined();
    expect(() => open({ maxPerThread: 0 })).toThrow(RangeError);
  });

  test("lists and deletes threads", async () => {
    const threads = open();
    for (const id of ["a", "b#7", "c"]) await threads.put(createCheckpoint(id, 0));
    await threads.delete("c");
    await threads.delete("unknown");
    expect(await threads.threadIds()).toEqual(name === "required methods only" ? [] : ["a", "b#7"]);
    expect(await threads.get("c", 0)).toBeUndefined();
  });

  test("agrees with a list of steps after any puts and deletes", async () => {
    const threads = open({ maxPerThread: 4 });
    await fc.assert(
      fc.asyncProperty(
        fc.array(fc.option(fc.nat(8), { freq: 10 }), { maxLength: 20, size: "max" }),
        async operations => {
          await threads.delete("a");
          let model = [];
          for (const [serial, step] of operations.entries()) {
            const next = createCheckpoint("a", step ?? 0, { state: { serial } });
            await (step === null ? threads.delete("a") : threads.put(next));
            model = step === null ? [] : [next, ...model.filter(kept => kept.step < step)].slice(0, 4);
            expect(await threads.history("a")).toEqual(model);
          }
        },
      ),
      { numRuns: 15 },
    );
  });
});

describe.each(Object.entries(stores))("the %s store's own calls", (_, open) => {
  test("create overwrites, and update compares the sequence", async () => {
    const store = open();
    expect(await store.update({ id: "job", sequence: 1 }, 0)).toBe(false);
    await store.create({ id: "job", sequence: 5 });
    await store.create({ id: "job", sequence: 0 });
    expect(await store.update({ id: "job", sequence: 6 }, 5)).toBe(false);
    expect(await store.update({ id: "job", sequence: 1, result: "é" }, 0)).toBe(true);
    expect(await store.list()).toEqual([{ id: "job", sequence: 1, result: "é" }]);
    expect(await store.sizes(["none", "job"])).toEqual([0, 39]);
    expect(await store.sizes([])).toEqual([]);
    await store.delete("job");
    expect(await store.read("job")).toBeUndefined();
  });
});

test("the memory checkpointer copies Date, Map and bytes in and out", () => {
  const checkpointer = new MemoryGraphCheckpointer();
  const createState = () => ({ date: new Date(5), map: new Map([[1, 2n]]), bytes: Uint8Array.of(7) });
  const state = createState();
  checkpointer.put(createCheckpoint("a", 0, { state }));
  state.bytes[0] = 0;
  checkpointer.get("a").state.map.clear();
  expect(checkpointer.history("a")[0].state).toStrictEqual(createState());
});

test("the memory checkpointer evicts the least recently written thread", () => {
  const threads = new MemoryGraphCheckpointer({ maxThreads: 2 });
  for (const id of ["a", "b", "a"]) threads.put(createCheckpoint(id, 0));
  threads.get("b");
  threads.put(createCheckpoint("c", 0));
  expect(threads.threadIds()).toEqual(["a", "c"]);
  for (const maxThreads of [0, Number.NaN])
    expect(() => new MemoryGraphCheckpointer({ maxThreads })).toThrow(RangeError);
  expect(new MemoryGraphCheckpointer({ maxThreads: Infinity }).threadIds()).toEqual([]);
});
