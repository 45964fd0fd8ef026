import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { ChatWriter, copyFixtureStore, dumpRows } from "../core/checkpoints/testing/langgraph-stores.ts";
import { openDatabase } from "../core/files/sqlite.ts";
import { createHome, listFiles } from "../testing/cli.ts";

function createStore(threadCount = 1, stepCount = 20, messageBytes = 4_096) {
  const home = createHome({ sessions: 0 });
  const file = copyFixtureStore("javascript", home.home);
  using writer = new ChatWriter(file);
  for (let index = 0; index < threadCount; index++) writer.appendSteps(`chat-${index}`, stepCount, messageBytes);
  return { ...home, file, runPrune: (...args) => home.runJson("prune", "--store", file, ...args) };
}

function selectValue(file, sql) {
  using database = openDatabase(file);
  return Object.values(database.prepare(sql).get())[0];
}

const countSteps = file => selectValue(file, "SELECT count(*) FROM checkpoints");

test("a dry run changes nothing, the run removes what it showed, and undo restores it", async () => {
  const { file, data, runPrune, runJson, runCli } = createStore();
  const [rows, stepCount, { size }] = [dumpRows(file), countSteps(file), fs.statSync(file)];
  const dryRun = await runPrune("--keep", "1");
  expect(dryRun.threads).toContainEqual({
    threadId: "chat-0",
    status: "wouldPrune",
    steps: 19,
    bytes: expect.any(Number),
  });
  expect(dumpRows(file)).toEqual(rows);

  const { prune: result, run: runId } = await runPrune("--keep", "1", "--apply");
  expect(result).toMatchObject({ steps: dryRun.prune.steps, bytes: dryRun.prune.bytes, errors: [], warnings: [] });
  expect(countSteps(file)).toBe(stepCount - result.steps);
  expect(fs.statSync(file).size).toBeLessThan(size / 5);
  expect(Math.abs(result.freedBytes - (size - fs.statSync(file).size - result.undoBytes))).toBeLessThan(40_000);
  expect((await runJson("threads")).threads).toMatchObject([{ threadId: runId, status: "completed" }]);

  expect((await runCli(["undo", "--apply"])).stdout).toMatch(`undoing ${runId}`);
  expect(dumpRows(file)).toEqual(rows);
  expect(listFiles(path.join(data, "undo"))).toEqual([]);
});

test("two prunes are undone in order, and undo data expires", async () => {
  const { file, data, runPrune, runJson } = createStore();
  const rows = dumpRows(file);
  const first = await runPrune("--keep", "3", "--apply");
  const second = await runPrune("--idle-days", "0", "--apply");
  expect(second.threads).toContainEqual(expect.objectContaining({ threadId: "parcels", status: "skipped" }));
  expect((await runJson("undo", first.run, "--apply")).undo.errors[0]).toMatch(`Undo ${second.run} first`);
  await runJson("undo", "--apply");
  await runJson("undo", "--apply");
  expect(dumpRows(file)).toEqual(rows);

  await runPrune("--keep", "1", "--apply");
  for (const undoFile of listFiles(path.join(data, "undo"))) fs.utimesSync(undoFile, 0, 0);
  expect((await runJson("undo", "--apply")).error).toMatch("expired");
  expect(listFiles(path.join(data, "undo"))).toEqual([]);
});

test("free pages are released although no step is removed, and --no-undo keeps nothing", async () => {
  const { file, data, runPrune } = createStore();
  selectValue(file, "DELETE FROM checkpoints WHERE thread_id = 'chat-0' RETURNING 1");
  const { prune: result } = await runPrune("--keep", "100", "--apply");
  expect(result.steps).toBe(0);
  expect(result.freedBytes).toBeGreaterThan(500_000);
  expect((await runPrune("--keep", "1", "--apply", "--no-undo")).prune).toMatchObject({ undoBytes: 0, errors: [] });
  expect(listFiles(path.join(data, "undo"))).toEqual([]);
});

test("a usage error exits with 2, and a file that is no LangGraph store with 1", async () => {
  const { file, home, runCli } = createStore(0);
  expect((await runCli(["prune", "--store", file])).code).toBe(2);
  expect((await runCli(["prune", "--store", file, "--keep", "0"])).code).toBe(2);
  const other = path.join(home, "notes.txt");
  fs.writeFileSync(other, "text ".repeat(100));
  const { code, stderr } = await runCli(["prune", "--store", other, "--keep", "1", "--apply"]);
  expect([code, stderr]).toEqual([1, expect.stringMatching("not a database")]);
});

test("nothing is deleted if the undo data cannot be saved", async () => {
  const { file, data, runCli } = createStore();
  const rows = dumpRows(file);
  fs.mkdirSync(data, { recursive: true });
  const fault = { call: "renameSync", on: "\\.undo$", before: "throw new Error('I/O error')" };
  expect((await runCli(["prune", "--store", file, "--keep", "1", "--apply"], { fault })).code).toBe(1);
  expect(dumpRows(file)).toEqual(rows);
});

test.each(["SIGKILL", "SIGINT"])(
  "after %s between two transactions the store is valid, and undo restores it",
  async signal => {
    const { file, startCli, runJson } = createStore(8, 50, 8_192);
    const [rows, stepCount] = [dumpRows(file), countSteps(file)];
    const { child, exited } = startCli(["prune", "--store", file, "--keep", "1", "--apply"]);
    using database = openDatabase(file, { timeout: 5_000 });
    while (database.prepare("SELECT count(*) AS count FROM checkpoints").get().count === stepCount) await sleep(2);
    child.kill(signal);
    await exited;
    expect(database.prepare("PRAGMA integrity_check").get().integrity_check).toBe("ok");
    expect((await runJson("undo", "--apply")).undo).toMatchObject({ undone: 1, errors: [] });
    expect(dumpRows(file)).toEqual(rows);
  },
);

test("an application that writes throughout loses nothing, and the prune does not fail", async () => {
  const { file, startCli } = createStore(4);
  using writer = new ChatWriter(file);
  // The plan lists only the threads that have a step to remove.
  let stepCount = 2;
  writer.appendSteps("live", stepCount, 2);
  const { child, exited } = startCli(["prune", "--store", file, "--keep", "1", "--apply", "--json"]);
  for (; child.exitCode === null; stepCount++) {
    writer.appendSteps("live", 1, 2);
    await sleep(2);
  }
  const { code, json } = await exited;
  const removedCount = json.threads.find(({ threadId }) => threadId === "live").steps;
  expect([code, json.prune.errors]).toEqual([0, []]);
  expect(selectValue(file, "SELECT count(*) FROM checkpoints WHERE thread_id = 'live'")).toBe(stepCount - removedCount);
  expect(selectValue(file, "SELECT count(*) FROM checkpoints WHERE thread_id = 'chat-0'")).toBe(1);
});
