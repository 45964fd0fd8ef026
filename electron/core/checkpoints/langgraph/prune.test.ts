import fs from "node:fs";
import { expect, test } from "vitest";
import { openDatabase } from "../../files/sqlite.ts";
import { openFileSource } from "../file-source.ts";
import { createScratchDirectory } from "../testing/fixtures.ts";
import { ChatWriter, copyFixtureStore, dumpRows } from "../testing/langgraph-stores.ts";
import { Pruner } from "./prune.ts";
import { planPrune } from "./prune-plan.ts";
import { restoreRows } from "./restore-rows.ts";
import { vacuumStore } from "./vacuum.ts";

const FAR_FUTURE_MS = Date.UTC(2100, 0);
const createStore = (language = "javascript") => copyFixtureStore(language, createScratchDirectory());

function executeSql(file, sql) {
  using database = openDatabase(file);
  database.exec(sql);
}

async function pruneStore(file, rules, { onBackup = () => {}, onBatch = () => {} } = {}) {
  const plan = planPrune(file, rules, FAR_FUTURE_MS);
  using pruner = new Pruner(file, plan.threads);
  const backups = [...pruner.createBackups()].map(({ backup }) => backup).reverse();
  onBackup();
  for await (const _size of pruner.deleteRows(() => {})) onBatch();
  return { ...plan, backups, changedIds: [...pruner.changedIds], undo: () => restoreRows(file, backups) };
}

async function readHistory(file, threadId) {
  return (await openFileSource(file).readHistory(threadId)).checkpoints.map(json => JSON.parse(json));
}

async function readHeads(file, threadIds) {
  const histories = await Promise.all(threadIds.map(threadId => readHistory(file, threadId)));
  return histories.map(([{ ran, ...head }]) => head);
}

test.each([
  ["javascript", 1],
  ["javascript", 3],
  ["python", 1],
])("%s, keep %i: every head reads the same, and undo restores every row", async (language, keepCount) => {
  const file = createStore(language);
  const threadIds = ["parcels", "backup", "join"];
  if (language === "javascript") {
    const { threads } = await openFileSource(file).listThreads();
    const paused = threads.find(({ threadId }) => threadId.startsWith("move|drive"));
    threadIds.push("forecast", "forecast-delta", "recipe", "museum|enter", paused.threadId);
  }
  const [rows, heads] = [dumpRows(file), await readHeads(file, threadIds)];
  const { undo } = await pruneStore(file, { keepCount });
  expect(await vacuumStore(file)).toBeUndefined();
  expect(await readHeads(file, threadIds)).toEqual(heads);
  expect(await readHistory(file, "join")).toHaveLength(keepCount);
  expect(planPrune(file, { keepCount }, 0).preview).toMatchObject({ stepCount: 0, unusedSize: 0 });
  await undo();
  await undo();
  expect(dumpRows(file)).toEqual(rows);
});

test("undo preserves an application's columns, its tables, and text with a NUL or invalid UTF-8", async () => {
  const file = createStore();
  executeSql(
    file,
    `ALTER TABLE checkpoints ADD COLUMN extra; UPDATE checkpoints SET extra = CASE rowid % 5
       WHEN 0 THEN CAST(x'6100ff' AS TEXT) WHEN 1 THEN 9007199254740993 WHEN 2 THEN 1.0 WHEN 3 THEN x'' ELSE '' END;
     CREATE TABLE ratings (a, b, c, FOREIGN KEY (a, b, c) REFERENCES checkpoints ON DELETE CASCADE);
     INSERT INTO ratings SELECT thread_id, checkpoint_ns, checkpoint_id FROM checkpoints`,
  );
  const rows = dumpRows(file);
  const { preview, undo } = await pruneStore(file, { keepCount: 1 });
  using database = openDatabase(file);
  expect(database.prepare("SELECT * FROM ratings").all()).toHaveLength(preview.totalStepCount);
  await undo();
  expect(dumpRows(file)).toEqual(rows);
});

test("the idle rule deletes finished threads only, and only idle ones", async () => {
  const file = createStore();
  using writer = new ChatWriter(file);
  writer.appendSteps("recent", 2, 64, FAR_FUTURE_MS - 86_400_000);
  const rows = dumpRows(file);
  const { preview, undo } = await pruneStore(file, { idleDays: 2 });
  expect(preview.skipped.map(({ threadId }) => threadId)).toEqual(["backup", "move", "parcels"]);
  const remaining = writer.database
    .prepare("SELECT thread_id FROM checkpoints UNION SELECT thread_id FROM writes")
    .all();
  expect(remaining.map(row => row.thread_id)).toEqual(["backup", "move", "parcels", "recent"]);
  await undo();
  expect(dumpRows(file)).toEqual(rows);
});

test.each([
  ["checkpoints SET type = 'msgpack+aes'", '"msgpack+aes"'],
  ["checkpoints SET checkpoint = x'7b'", "cannot be read"],
  ["checkpoints SET checkpoint = json_set(CAST(checkpoint AS TEXT), '$.v', 5)", "version 5"],
  ["checkpoints SET checkpoint_id = 'step-' || rowid", "not a UUIDv6"],
  ["writes SET type = 'pickle'", '"pickle"'],
])("an unsupported thread is skipped with the reason: %s", (update, reason) => {
  const file = createStore();
  executeSql(
    file,
    `UPDATE ${update} WHERE rowid = (SELECT min(rowid) FROM ${update.split(" ")[0]} WHERE thread_id = 'join')`,
  );
  for (const rules of [{ keepCount: 1 }, { idleDays: 1, keepCount: 1 }]) {
    const { threads, preview } = planPrune(file, rules, FAR_FUTURE_MS);
    expect(preview.skipped.find(({ threadId }) => threadId === "join").reason).toContain(reason);
    expect(threads.map(({ threadId }) => threadId)).not.toContain("join");
  }
});

test("a store with a trigger on its tables is refused", () => {
  const file = createStore();
  executeSql(file, "CREATE TABLE log (id); CREATE TRIGGER audit AFTER DELETE ON writes BEGIN DELETE FROM log; END");
  expect(() => planPrune(file, { keepCount: 1 }, 0)).toThrow("trigger audit");
});

test("a thread that is written between its backup and its delete loses nothing", async () => {
  const file = createStore();
  using writer = new ChatWriter(file);
  writer.appendSteps("live", 5, 64);
  const { changedIds } = await pruneStore(file, { idleDays: 0 }, { onBackup: () => writer.appendSteps("live", 1, 64) });
  expect(changedIds).toEqual(["live"]);
  expect(await readHistory(file, "live")).toHaveLength(6);
});

test("undo does not recreate a thread that the application deleted, and refuses truncated data", async () => {
  const file = createStore();
  const { undo, backups } = await pruneStore(file, { keepCount: 1 });
  await expect(restoreRows(file, [backups[0].subarray(0, -20)])).rejects.toThrow();
  executeSql(file, "DELETE FROM checkpoints WHERE thread_id = 'join'");
  expect((await undo()).skippedIds).toEqual(["join"]);
  await expect(readHistory(file, "join")).rejects.toThrow("no thread");
});

test("a 40 MB store shrinks by 80% with its undo data, and keeps its head until the last batch", async () => {
  const file = createStore();
  using writer = new ChatWriter(file);
  writer.appendSteps("long", 100, 8_192);
  writer.database.exec("PRAGMA wal_checkpoint(TRUNCATE)");
  const [size, rows] = [fs.statSync(file).size, dumpRows(file)];
  expect(size).toBeGreaterThan(40e6);
  const countSteps = writer.database.prepare(
    "SELECT count(*) AS count, max(length(checkpoint)) AS size FROM checkpoints WHERE thread_id = 'long'",
  );
  const states = [{ ...countSteps.get() }];
  const { backups, undo } = await pruneStore(
    file,
    { idleDays: 1 },
    { onBatch: () => states.push({ ...countSteps.get() }) },
  );
  expect(states.map(state => state.size)).toEqual([states[0].size, states[0].size, null]);

  expect((await vacuumStore(file, 0)).message).toMatch("an application has it open");
  expect(await vacuumStore(file)).toBeUndefined();
  expect(fs.statSync(file).size + fs.statSync(`${file}-wal`).size + Buffer.concat(backups).length).toBeLessThan(
    size / 5,
  );
  await undo();
  expect(dumpRows(file)).toEqual(rows);
});

test("a large store is vacuumed once no application has it open", async () => {
  const file = createStore();
  await pruneStore(file, { keepCount: 1 });
  const { size } = fs.statSync(file);
  expect(await vacuumStore(file, 0)).toBeUndefined();
  expect(fs.statSync(file).size).toBeLessThan(size);
});
