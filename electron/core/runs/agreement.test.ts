// What the user agreed to is what runs, and a run's totals equal what is on disk.
import fs from "node:fs";
import path from "node:path";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { sumBy } from "../../../shared/collections.ts";
import { createHome, KILL, listFiles, registerOmp, STRESS, snapshotFiles } from "../../testing/cli.ts";
import { createTwoTurns, writeIdleFile } from "../../testing/transcripts.ts";
import { readEnvironment } from "../agents/environment.ts";
import { Services } from "../app/services.ts";

function openHome(options = {}) {
  const home = createHome(options);
  const services = new Services(home.data, { ...readEnvironment(), homeDirectory: home.home });
  onTestFinished(() => services[Symbol.asyncDispose]());
  const startReview = (runOptions = {}) =>
    services.runs.start(services.createRequest("strip", { needsReview: true }), runOptions);
  return { ...home, services, runs: services.runs, settings: services.settings, startReview };
}

test("a review that is cancelled while it plans resumes as a review", async () => {
  const { store, runs, settings, startReview } = openHome();
  settings.update({ undo: false });
  const before = snapshotFiles(store);
  const { id, status } = await startReview({ signal: AbortSignal.abort() });
  expect([status, (await runs.resume(id)).status, snapshotFiles(store)]).toEqual([
    "interrupted",
    "awaiting_input",
    before,
  ]);
  expect((await runs.resume(id)).totals.done).toBe(6);
});

test("a run does nothing that was not in the plan that the user saw", async () => {
  const { store, runs, services } = openHome();
  const request = services.createRequest("strip");
  const agreedPlan = await runs.plan(request);
  const unseen = writeIdleFile(createTwoTurns(), path.join(store, "sessions/p/unseen.jsonl"));
  expect((await runs.start(request, { agreedPlan })).totals).toMatchObject({ planned: 6, done: 6 });
  expect(fs.readFileSync(unseen, "utf8")).toBe(createTwoTurns());
});

test("a clean-up of selected sessions never deletes one that it cannot archive", async () => {
  const { files, runs, services, runJson } = openHome({ sessions: 1 });
  await runJson("archive", files[0], "--apply");
  const request = services.createRequest("clean", { selection: files, optionalLines: { cleanDeletesStale: true } });
  expect((await runs.plan(request)).entries).toMatchObject([{ skipReason: { code: "archived" } }]);
});

test.each([
  ["more idle days", { idleDays: 36_500 }, { done: 0, undoBytes: 0 }],
  ["fewer idle days", { idleDays: 0 }, { done: 7, undoBytes: 0 }],
  ["a removed directory", { directories: [] }, { done: 6, undoBytes: 0 }],
  ["undo turned on", { undo: true }, { done: 7, undoBytes: expect.toSatisfy(bytes => bytes > 0) }],
])("a resume follows the stricter settings: %s", async (_name, change, expected) => {
  const { home, runs, settings, startReview } = openHome();
  const added = path.dirname(writeIdleFile(createTwoTurns(), path.join(home, "added/a.jsonl")));
  fs.utimesSync(
    writeIdleFile(createTwoTurns(), path.join(added, "recent.jsonl")),
    new Date(),
    new Date(Date.now() - 86_400_000),
  );
  settings.update({ undo: false, directories: [added] });
  const { id } = await startReview();
  settings.update(change);
  expect((await runs.resume(id)).totals).toMatchObject(expected);
});

test("there is one review, which is kept until it can run", async () => {
  const { home, runs, startReview } = openHome();
  await startReview();
  const { id } = await startReview();
  expect((await runs.listResumable()).map(run => run.id)).toEqual([id]);
  const unregisterOmp = registerOmp(home);
  expect(await runs.resume(id)).toMatchObject({
    status: "awaiting_input",
    warnings: [expect.stringContaining("omp is running")],
  });
  unregisterOmp();
  expect(await runs.resume(id)).toMatchObject({ status: "completed", totals: { done: 6, skipped: 0 } });
});

test("a run that changes nothing leaves no journal or thread, and old journals expire", async () => {
  const { data, runs, services, runJson } = openHome();
  const { run } = await runJson("strip", "--apply", "--no-undo");
  await runJson("strip", "--apply");
  expect([runs.listIds(), (await runJson("threads")).threads.map(thread => thread.threadId)]).toEqual([[run], [run]]);
  fs.utimesSync(path.join(data, "runs", run), 1, 1);
  await services.runMaintenance();
  expect(runs.listIds()).toEqual([]);
});

const operation = fc.constantFrom("resume", "cancel", "undo", "undo one", "free", "dismiss");

test("totals equal what is on disk after any mix of kill, cancel, undo, freeing and resume", {
  timeout: 900_000,
}, async () => {
  const property = fc.asyncProperty(
    fc.integer({ min: 1, max: 8 }),
    fc.constantFrom("before", "after"),
    fc.array(operation, { minLength: 2, maxLength: 5 }),
    async (nth, hookName, operations) => {
      const { store, data, files, runCli, runs, services } = openHome({ sessions: 40, sessionBytes: [30_000, 40_000] });
      const sizes = new Map(files.map(file => [file, fs.statSync(file).size]));
      const getShrunkBytes = file => sizes.get(file) - fs.statSync(file).size;
      const fault = {
        call: "renameSync",
        on: "\\.jsonl$",
        nth,
        [hookName]: KILL,
      };
      expect((await runCli(["strip", "--apply", "--min-bytes", "0"], { fault })).signal).toBe("SIGKILL");
      // A publish lock that was killed before it had a pid is stale after 500 ms.
      for (const lock of listFiles(store).filter(file => file.endsWith(".jsonl.lock"))) fs.utimesSync(lock, 1, 1);
      await services.runMaintenance();
      const [id] = runs.listIds();
      const undoSelection = selection => runs.start(services.createRequest("undo", { undoRun: id, selection }));
      const resumeRun = async shouldCancel => {
        const controller = new AbortController();
        const onReport = () => shouldCancel && controller.abort();
        if ((await runs.getRun(id)).resumable) await runs.resume(id, { signal: controller.signal, onReport });
      };
      const operationsByName = {
        resume: () => resumeRun(false),
        cancel: () => resumeRun(true),
        undo: () => undoSelection(undefined),
        "undo one": () => undoSelection(files.filter(getShrunkBytes).slice(0, 1)),
        free: () => runs.expireUndoData(Number.POSITIVE_INFINITY),
        dismiss: async () => (await runs.getRun(id)).resumable && runs.dismiss(id),
        kill: () => {},
      };
      for (const name of ["kill", ...operations]) {
        await operationsByName[name]();
        const undoBytes = sumBy(listFiles(path.join(data, "undo")), file => fs.statSync(file).size);
        const totals = {
          done: files.filter(getShrunkBytes).length,
          shrunkBytes: sumBy(files, getShrunkBytes),
          undoBytes,
        };
        expect(await runs.getRun(id), name).toMatchObject({ totals, undoable: undoBytes > 0 });
        expect(listFiles(store), name).toEqual(files.toSorted());
      }
    },
  );
  await fc.assert(property, { seed: 7, numRuns: STRESS ? 100 : 6, endOnFailure: true });
});
