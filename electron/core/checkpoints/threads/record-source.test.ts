import path from "node:path";
import { expect, test, vi } from "vitest";
import { StoreUnavailableError } from "../index.ts";
import {
  createCheckpoint,
  createRange,
  createRawRecord,
  createRawThread,
  createScratchDirectory,
} from "../testing/fixtures.ts";
import { RECORDS_KEY } from "../testing/redis-server.ts";
import {
  applyEdit,
  createSteps,
  host,
  listSteps,
  readHistory,
  redis,
  sources,
  writeRecords,
} from "../testing/redis-source.ts";

test("lists threads and unreadable records in pages, and then only what changed", async () => {
  await writeRecords(...createRange(600).map(n => createRawThread(createSteps(`t${n}`, 2))), {
    invalid: "{",
    job: createRawRecord("job", 1),
  });
  const first = await sources.getSource().listThreads(undefined);
  const second = await sources.getSource().listThreads(first.cursor);
  const third = await sources.getSource().listThreads(second.cursor);
  const rows = [...first.threads, ...second.threads, ...third.threads];
  expect([rows.length, third.remainingCount]).toEqual([601, 0]);
  const bytes = (await redis.client.hmget(RECORDS_KEY, "t7#0", "t7#1")).join("").length;
  expect(rows.find(row => row.threadId === "t7")).toMatchObject({
    status: "running",
    latestStep: 1,
    stepCount: 2,
    size: bytes,
  });
  expect(rows.find(row => row.threadId === "invalid")).toMatchObject({ status: "unreadable", stepCount: 0 });

  await host.put(createCheckpoint("t1", 2, { status: "failed" }));
  await host.getConnection().checkpointer.delete("t2");
  const reads = vi.spyOn(host.getConnection().store, "readMany");
  expect(await sources.getSource().listThreads(third.cursor)).toMatchObject({
    threads: [{ threadId: "t1", status: "failed" }],
    removedIds: ["t2"],
  });
  expect(reads.mock.calls.flat(2).filter(id => id.includes("#") || id === "job")).toEqual(["t1#2"]);
});

test("lists a thread's steps after a rewind, and reads a large thread in pages", async () => {
  await writeRecords(createRawThread(createSteps("a", 5, { state: { text: "x".repeat(1.5e6) } })));
  expect((await sources.getSource().listCheckpoints("a")).thread).toMatchObject({
    remainingCount: 2,
    checkpoints: [{ step: 2 }, { step: 3 }, { step: 4 }],
  });
  const { thread } = await sources.getSource().listCheckpoints("a");
  expect(thread.remainingCount).toBe(0);
  expect(await sources.getSource().listCheckpoints("a", thread.revision)).toEqual({ type: "unchanged" });
  await host.put(createCheckpoint("a", 3, { status: "interrupted" }));
  await host.put(createCheckpoint("a", 4, { status: "failed" }));
  const statuses = (await sources.getSource().listCheckpoints("a", thread.revision)).thread.checkpoints.map(
    ({ status }) => status,
  );
  expect(statuses).toEqual(["running", "running", "running", "interrupted", "failed"]);
  expect(await sources.getSource().listCheckpoints("b")).toEqual({ type: "missing" });
});

test("shows the questions of both schemas, fields of the wrong type, and missing steps", async () => {
  const question = { reason: "Go on?", node: "ask", payload: { n: 1 } };
  const malformed = { next: 5, status: "new", tasks: "x", error: 3, state: null, createdAt: {}, metadata: 7 };
  const all = [{ interrupt: question }, { version: 2, interrupts: [question] }, malformed, {}];
  await writeRecords(createRawThread(all.map((extra, step) => createCheckpoint("a", step, extra))));
  await redis.client.hdel(RECORDS_KEY, "a#3");
  const questions = [{ ...question, payload: '{"n":1}' }];
  expect(await sources.getSource().getCheckpoint("a", "0")).toMatchObject({
    questions,
    channels: [{ name: "count", json: "0" }],
  });
  expect(await sources.getSource().getCheckpoint("a", "1")).toMatchObject({ questions });
  expect(await sources.getSource().getCheckpoint("a", "2")).toMatchObject({
    status: "unreadable",
    next: [],
    subgraphs: [],
  });
  expect((await sources.getSource().getCheckpoint("a", "3")).problem.message).toMatch("missing");
});

test("other writers' threads are read-only until changes are allowed on that connection", async () => {
  await writeRecords(
    createRawThread(createSteps("theirs", 3)),
    createRawThread(createSteps("ours", 3, { metadata: { graph: "ballast" } })),
  );
  const file = path.join(createScratchDirectory(), "threads.json");
  const deleteBoth = { kind: "delete", threadIds: ["theirs", "ours"] };
  await sources.getSource().exportThreads(["ours", "theirs"], file);
  await expect(sources.getEditor().forkThread("theirs", 1, "copy")).rejects.toThrow("read-only");
  await expect(sources.getEditor().importThreads(file)).rejects.toThrow("read-only");
  expect(await sources.getEditor().previewEdit(deleteBoth)).toMatchObject({ threadCount: 1, readOnlyCount: 1 });

  host.setWritable(true);
  const { planId } = await sources.getEditor().previewEdit(deleteBoth);
  host.setWritable(false);
  expect(await sources.getEditor().applyEdit(planId)).toMatchObject({
    done: ["ours"],
    failures: [{ threadId: "theirs" }],
  });
  expect(await listSteps("theirs")).toEqual([0, 1, 2]);

  host.setWritable(true);
  await host.useRedis({ redisUrl: redis.url, redisPrefix: "other:" });
  expect(host.getView().isWritable).toBe(false);
});

test("a fork keeps each step's schema and unknown fields, has no step limit, and replaces nothing", async () => {
  host.setWritable(true);
  const source = createRange(70).map(step =>
    createCheckpoint("a", step, step % 2 ? { version: 2, id: `a:${step}` } : { extra: [step] }),
  );
  await writeRecords(createRawThread(source));
  await sources.getEditor().forkThread("a", 59, "b");
  const metadata = { forkedFrom: { threadId: "a", step: 59 } };
  const expected = source
    .slice(0, 60)
    .map(step => ({ ...step, threadId: "b", metadata, ...(step.id && { id: `b:${step.step}` }) }));
  expect((await readHistory("b")).reverse()).toStrictEqual(expected);
  await expect(sources.getEditor().forkThread("a", 1, "b")).rejects.toThrow("already exists");
  await expect(sources.getEditor().forkThread("a", 1, "a#3")).rejects.toThrow("step 3");
  await expect(sources.getEditor().forkThread("a", 99, "c")).rejects.toThrow("no readable step 99");
});

test("rewind and keep remove what their preview counted, and nothing from a thread written since", async () => {
  host.setWritable(true);
  await writeRecords(
    createRawThread(createSteps("a", 70)),
    createRawThread(createSteps("old", 6), 2),
    createRawThread(createSteps("live", 4)),
  );
  const removedTexts = await redis.client.hmget(RECORDS_KEY, "a#68", "a#69");
  const preview = await sources.getEditor().previewEdit({ kind: "rewind", threadId: "a", step: 67 });
  expect(preview).toMatchObject({ threadCount: 1, stepCount: 2, size: removedTexts.join("").length });
  await sources.getEditor().applyEdit(preview.planId);
  expect(await listSteps("a")).toEqual(createRange(68));
  await expect(sources.getEditor().applyEdit(preview.planId)).rejects.toThrow("out of date");

  const { planId } = await sources.getEditor().previewEdit({ kind: "keep", threadIds: ["live", "a", "old"], count: 2 });
  await host.put(createCheckpoint("live", 4));
  expect(await sources.getEditor().applyEdit(planId)).toMatchObject({
    done: ["a", "old"],
    failures: [{ threadId: "live" }],
  });
  expect([await listSteps("a"), await listSteps("old"), await listSteps("live")]).toEqual([
    [66, 67],
    [1, 2, 3, 4, 5],
    createRange(5),
  ]);
  await applyEdit({ kind: "delete", threadIds: ["a", "old", "live"] });
  expect(await redis.client.hlen(RECORDS_KEY)).toBe(0);
});

test("a fork reports an unreadable step, and an unreadable record can be deleted with its steps", async () => {
  host.setWritable(true);
  await writeRecords(createRawThread(createSteps("a", 3)), { "a#1": "{" }, createRawThread(createSteps("b", 2)), {
    b: "{",
    c: "",
  });
  expect((await sources.getEditor().forkThread("a", 2, "copy")).failures[0].message).toMatch('"a#1" cannot be read');
  expect(await applyEdit({ kind: "delete", threadIds: ["a", "b", "c", "copy"] })).toMatchObject({ failures: [] });
  expect(await redis.client.hkeys(RECORDS_KEY)).toEqual([]);
});

test("an error that is a string is listed and shown", async () => {
  await writeRecords(createRawThread(createSteps("a", 1, { status: "failed", error: "No funds" })));
  expect((await sources.getSource().listThreads()).threads[0].note).toBe("No funds");
  expect((await sources.getSource().getCheckpoint("a", "0")).errors).toEqual([{ name: "", message: "No funds" }]);
});

test("a delete whose reply is lost is read back, or else reported as unknown", async () => {
  host.setWritable(true);
  await writeRecords(...["a", "b", "c"].map(threadId => createRawThread(createSteps(threadId, 1))));
  const { store } = host.getConnection();
  const commit = store.commit.bind(store);
  const outage = new StoreUnavailableError("Redis closed the connection.");
  vi.spyOn(store, "commit").mockImplementation(async (expected, changes) => {
    await commit(expected, changes);
    if (expected[0].id === "b") vi.spyOn(store, "readMany").mockRejectedValue(outage);
    throw outage;
  });
  expect(await applyEdit({ kind: "delete", threadIds: ["a", "b", "c"] })).toEqual({
    done: ["a"],
    failures: [
      { threadId: "b", message: expect.stringMatching(/^Outcome unknown/) },
      { threadId: "c", message: outage.message },
    ],
  });
});
