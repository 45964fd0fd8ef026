import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { OperationStoreCheckpointer, SqliteOperationStore } from "../index.ts";
import {
  createCheckpoint,
  createRange,
  createRawRecord,
  createRawThread,
  createScratchDirectory,
} from "../testing/fixtures.ts";
import { RECORDS_KEY } from "../testing/redis-server.ts";
import { applyEdit, createSteps, host, readHistory, redis, sources, writeRecords } from "../testing/redis-source.ts";

test("an export imports unchanged into another backend, and reports omitted steps", async () => {
  await writeRecords(
    createRawThread(createSteps("a", 60, { state: { half: "\ud83d" }, later: true }), 57),
    createRawThread(createSteps("b", 2)),
    {
      "b#1": "{",
    },
  );
  const before = await readHistory("a");
  const file = path.join(createScratchDirectory(), "threads.json");
  const exported = await sources.getSource().exportThreads(["none", "a", "b"], file);
  expect(exported).toMatchObject({
    done: ["a", "b"],
    failures: [{ threadId: "none" }, { message: expect.stringMatching("b#1") }],
  });
  host.useLocal("sqlite");
  expect(await sources.getEditor().importThreads(file)).toEqual({ done: ["a", "b"], failures: [] });
  expect(await readHistory("a")).toEqual(before);
  expect((await sources.getSource().listCheckpoints("a")).thread.headId).toBe("57");
  expect((await sources.getEditor().importThreads(file)).failures.map(({ message }) => message)).toEqual(
    createRange(2).map(() => expect.stringMatching("already exists")),
  );
});

test("an import refuses an invalid file, and skips an invalid thread", async () => {
  host.useLocal("memory");
  const file = path.join(createScratchDirectory(), "threads.json");
  const importContent = content => {
    fs.writeFileSync(file, JSON.stringify({ format: "ballast-threads", version: 1, threads: [], ...content }));
    return sources.getEditor().importThreads(file);
  };
  await expect(importContent({ format: "other" })).rejects.toThrow(
    "not an export of Ballast's threads, or it is damaged.",
  );
  await expect(importContent({ version: 2 })).rejects.toThrow("newer Ballast");
  const threads = [null, ...["x", "a"].map(threadId => ({ threadId, latest: 0, checkpoints: createSteps("a", 1) }))];
  expect(await importContent({ threads })).toMatchObject({ done: ["a"], failures: [{}, { threadId: "x" }] });
  fs.truncateSync(file, 300e6);
  await expect(sources.getEditor().importThreads(file)).rejects.toThrow("limited to 256 MB");
});

test("numbers keep their digits when shown, forked, exported, imported and rewritten", async () => {
  host.setWritable(true);
  const numbers = "[1234567890123456789,1.0,1e400,-0]";
  const records = createRawThread(createSteps("a", 3, { state: { numbers: "N" }, metadata: { numbers: "N" } }));
  records.a = createRawRecord("a", { kind: "graph-thread", latest: 2, steps: [0, 1, 2], extra: "N" }, { owner: "N" });
  for (const [id, text] of Object.entries(records)) await writeRecords({ [id]: text.replaceAll('"N"', numbers) });
  const countNumbers = async id => (await redis.client.hget(RECORDS_KEY, id)).split(numbers).length - 1;

  expect((await sources.getSource().getCheckpoint("a", "0")).channels[0].json).toBe(numbers);
  await sources.getEditor().forkThread("a", 1, "copy");
  expect(await countNumbers("copy#1")).toBe(2);
  await applyEdit({ kind: "rewind", threadId: "a", step: 1 });
  expect(await countNumbers("a")).toBe(2);
  const file = path.join(createScratchDirectory(), "threads.json");
  await sources.getSource().exportThreads(["copy"], file);
  await applyEdit({ kind: "delete", threadIds: ["copy"] });
  await sources.getEditor().importThreads(file);
  expect(await countNumbers("copy#1")).toBe(2);
});

test("a checkpoints.db and an export written by release 0.1 open with the same threads", async () => {
  const fixtures = path.join(import.meta.dirname, "../../../testing/fixtures/release-0.1");
  host.useLocal("memory");
  expect(await sources.getEditor().importThreads(path.join(fixtures, "threads.export"))).toEqual({
    done: ["loan", "trip"],
    failures: [],
  });

  const file = path.join(createScratchDirectory(), "checkpoints.db");
  fs.copyFileSync(path.join(fixtures, "checkpoints.db"), file);
  const store = new SqliteOperationStore(file);
  const checkpointer = new OperationStoreCheckpointer(store);
  expect(await checkpointer.threadIds()).toEqual(["loan", "trip"]);
  for (const threadId of ["loan", "trip"])
    expect(await checkpointer.history(threadId)).toEqual(await readHistory(threadId));
  expect((await checkpointer.get("loan")).state).toEqual({ note: "café 🙂", count: 2 });
  await checkpointer.put(createCheckpoint("loan", 3));
  expect(await checkpointer.history("loan")).toHaveLength(4);
  store.close();
});

test("a trim, and an export and import, keep ages, subgraphs and other writers' fields", async () => {
  host.setWritable(true);
  const records = { ...createRawThread(createSteps("a", 3)), ...createRawThread(createSteps("a:task#1.0", 1)) };
  for (const id of Object.keys(records))
    records[id] = JSON.stringify({ ...JSON.parse(records[id]), owner: `of ${id}` });
  await writeRecords(records);
  const listAges = async () => (await sources.getSource().listThreads()).threads.map(({ updatedAt }) => updatedAt);
  const ages = await listAges();
  await applyEdit({ kind: "keep", threadIds: ["a"], count: 2 });
  expect(await listAges()).toEqual(ages);

  const stored = await redis.client.hgetall(RECORDS_KEY);
  const file = path.join(createScratchDirectory(), "threads.json");
  expect((await sources.getSource().exportThreads(["a"], file)).done).toEqual(["a", "a:task#1.0"]);
  await redis.client.flushall();
  await sources.getEditor().importThreads(file);
  for (const [id, text] of Object.entries(stored))
    expect(JSON.parse(await redis.client.hget(RECORDS_KEY, id))).toEqual(JSON.parse(text));
});
