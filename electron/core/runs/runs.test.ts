import fs from "node:fs";
import path from "node:path";
import { afterEach, expect, test } from "vitest";
import { createHome, getFingerprint, KILL, STRESS, snapshotFiles } from "../../testing/cli.ts";
import { createTwoTurns, writeIdleFile } from "../../testing/transcripts.ts";
import { Services } from "../app/services.ts";
import { RECORDS_KEY, RedisServer } from "../checkpoints/testing/redis-server.ts";
import { readOutcomes } from "./outcomes.ts";

const cleanUps = [];
afterEach(() => Promise.all(cleanUps.splice(0).map(cleanUp => cleanUp())));

function openRuns(options = {}) {
  const home = createHome(options);
  const createServices = () => {
    const services = new Services(home.data);
    cleanUps.push(() => services[Symbol.asyncDispose]());
    return services;
  };
  const services = createServices();
  const request = services.createRequest("strip", { directories: [home.store], policy: { stripMinBytes: 0 } });
  const readHistory = async id => (await services.checkpoints.getConnection().checkpointer.history(id, 100)).reverse();
  return { ...home, services, runs: services.runs, request, createServices, readHistory };
}

async function useRedis({ services }) {
  const redis = await RedisServer.start();
  cleanUps.push(() => redis.dispose());
  await services.checkpoints.useRedis({ redisUrl: redis.url, redisPrefix: "nexus-ai-pro:operations:" });
  return redis;
}

test("a run's whole history fits the step limit, however many files it has", { timeout: 600_000 }, async () => {
  const { store, runs, request, readHistory } = openRuns({ sessions: 0 });
  const count = STRESS ? 50_000 : 2_600;
  for (let index = 0; index < count; index++)
    writeIdleFile(createTwoTurns("s"), path.join(store, `sessions/${index % 20}/${index}.jsonl`));
  const run = await runs.start({ ...request, policy: { ...request.policy, keepsUndoData: false } });
  const steps = await readHistory(run.id);
  expect(steps.map(({ step }) => step)).toEqual([...Array(28).keys()]);
  expect([...new Set(steps.map(({ next }) => next[0]))]).toEqual(["scan", "plan", "strip", "done", undefined]);
  expect(steps.at(-1)).toMatchObject({ status: "completed", state: { done: count }, metadata: { graph: "ballast" } });
  const outcomes = await readOutcomes(runs.getJournal(run.id));
  for (const { step, state } of steps)
    expect(outcomes.filter(outcome => outcome.step <= step)).toHaveLength(state.done);
});

test("a reviewed run resumes after a restart, and checks each file again", async () => {
  const { store, files, runs, request, createServices, readHistory } = openRuns();
  const before = snapshotFiles(store);
  const paused = await runs.start({ ...request, needsReview: true });
  expect(paused).toMatchObject({ status: "awaiting_input", resumable: true, totals: { planned: 6 } });
  expect([snapshotFiles(store), (await readHistory(paused.id)).at(-1).interrupts.length]).toEqual([before, 1]);

  fs.utimesSync(files[0], new Date(), new Date());
  writeIdleFile(createTwoTurns(), files[1]);
  fs.rmSync(files[2]);
  const unplanned = writeIdleFile(createTwoTurns(), path.join(store, "sessions/new/a.jsonl"));
  const restarted = createServices().runs;
  expect((await restarted.listResumable()).map(({ id }) => id)).toEqual([paused.id]);
  expect(await restarted.resume(paused.id)).toMatchObject({ status: "completed", totals: { done: 3, skipped: 3 } });
  const outcomes = await readOutcomes(restarted.getJournal(paused.id));
  expect(files.slice(0, 3).map(file => outcomes.find(({ path }) => path === file).reason.code)).toEqual([
    "fresh",
    "changed",
    "changed",
  ]);
  expect([fs.readFileSync(unplanned, "utf8"), await restarted.listResumable()]).toEqual([createTwoTurns(), []]);
  await expect(restarted.resume(paused.id)).rejects.toThrow("already ended");
});

test("a paused run does not count the changes of another run", async () => {
  const { runs, request } = openRuns();
  const { id } = await runs.start({ ...request, needsReview: true });
  await runs.start(request);
  expect((await runs.resume(id)).totals).toMatchObject({ done: 0, skipped: 6, shrunkBytes: 0 });
});

test("a run that is cancelled repeatedly keeps its first steps", async () => {
  const { runs, request, readHistory } = openRuns();
  const { id } = await runs.start({ ...request, needsReview: true });
  for (let attempt = 0; attempt < 55; attempt++)
    expect((await runs.resume(id, { signal: AbortSignal.abort() })).status).toBe("interrupted");
  expect((await runs.resume(id)).totals.done).toBe(6);
  const steps = await readHistory(id);
  expect([steps.length, steps[0].step, steps.at(-1).status]).toEqual([50, 0, "completed"]);
});

test("a killed run resumes, and counts the file that it swapped last", async () => {
  const { store, services, runs, runCli } = openRuns();
  const getStoreSize = () =>
    Object.keys(snapshotFiles(store))
      .filter(name => name.endsWith(".jsonl"))
      .reduce((sum, name) => sum + fs.statSync(path.join(store, name)).size, 0);
  const before = getStoreSize();
  await runCli(["strip", "--apply"], {
    fault: { call: "renameSync", on: "\\.jsonl$", nth: 2, after: KILL },
  });
  await services.runMaintenance();
  const [killed] = await runs.listResumable();
  expect(killed).toMatchObject({ status: "interrupted", undoable: true });
  const { totals } = await runs.resume(killed.id);
  const undoBytes = (await runs.undo.measureUsage()).size;
  expect(totals).toMatchObject({ done: 6, skipped: 0, shrunkBytes: before - getStoreSize(), undoBytes });
});

test("two processes never execute one run concurrently", async () => {
  const { runs, request, createServices } = openRuns();
  const { id } = await runs.start({ ...request, needsReview: true });
  const results = await Promise.allSettled([runs.resume(id), createServices().runs.resume(id)]);
  expect(
    results.map(({ value, reason }) => value?.status ?? /already in progress/.exec(reason.message)[0]).sort(),
  ).toEqual(["already in progress", "completed"]);
});

test("a dismissed run is no longer resumable", async () => {
  const { runs, request } = openRuns();
  await runs.dismiss((await runs.start({ ...request, needsReview: true })).id);
  expect(await runs.listResumable()).toEqual([]);
});

test("with no space for undo data, a run fails with that cause and can continue without", async () => {
  const { files, runs, runCli } = openRuns({ sessions: 1 });
  const before = getFingerprint(files[0]);
  const failUndoWrites =
    'if (args[0].includes("undo")) { const openSync = fs.openSync; fs.openSync = (file, ...rest) => { if (String(file).includes(".undo.")) throw Object.assign(new Error(), { code: "ENOSPC" }); return openSync(file, ...rest); }; }';
  const { code, stdout } = await runCli(["strip", "--apply"], {
    fault: { call: "mkdirSync", on: "undo", after: failUndoWrites },
  });
  expect([code, getFingerprint(files[0])]).toEqual([1, before]);
  expect(stdout).toMatch(/data directory is full[\s\S]*--no-undo/);
  const [failed] = await runs.listResumable();
  expect(failed).toMatchObject({ status: "failed", noSpaceCount: 1 });
  expect(await runs.resume(failed.id, { withoutUndo: true })).toMatchObject({
    status: "completed",
    totals: { done: 1, failed: 0, undoBytes: 0 },
  });
});

test("no path or title reaches Redis", async () => {
  const context = openRuns();
  const redis = await useRedis(context);
  fs.writeFileSync(path.join(context.store, "sessions/torn.jsonl.gz"), "junk");
  const run = await context.runs.start(context.request);
  const stored = (await redis.client.hvals(RECORDS_KEY)).join();
  expect([run.totals.failed, stored.includes('"completed"')]).toEqual([1, true]);
  expect(stored).not.toMatch(/\/|jsonl|checkout/);
});

test.each([
  ["down", redis => redis.stop()],
  ["suspended", redis => redis.setSuspended(true)],
  ["full", redis => redis.client.config("SET", "maxmemory", "1")],
  ["password-protected", redis => redis.client.config("SET", "requirepass", "secret")],
])("a Redis that is %s causes a warning, and the run can still be undone", async (_name, breakRedis) => {
  const context = openRuns();
  await breakRedis(await useRedis(context));
  const run = await context.runs.start(context.request);
  expect(run).toMatchObject({
    status: "completed",
    undoable: true,
    totals: { done: 6 },
    warnings: [expect.stringContaining("missing from the Timeline")],
  });
});
