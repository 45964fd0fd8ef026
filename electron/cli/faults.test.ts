import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { SeededRandom } from "../core/app/samples/seeded-random.ts";
import { ARCHIVE, listArchives, snapshotExtracted } from "../testing/archives.ts";
import { createHome, getFingerprint, KILL, listFiles, registerOmp, STRESS, snapshotFiles } from "../testing/cli.ts";

const STRIP = ["strip", "--apply"];
const UNDO = ["undo", "--apply"];

/** A home, with snapshots of its store as it is and as `args` would leave it. */
async function createHomeWithSnapshots(args, options = {}) {
  const home = createHome({ varied: true, sessions: 8, ...options });
  const before = snapshotFiles(home.store);
  await home.runCli(args);
  const after = snapshotFiles(home.store);
  const inverseArgs = args === STRIP ? UNDO : ["restore", "--apply", ...listArchives(home.store)];
  await home.runCli(inverseArgs);
  expect(after).not.toEqual(before);
  return { ...home, before, after, inverseArgs };
}

/** Every file of the store is intact, at its original path or in an archive. */
function expectIntact({ store, before, after }) {
  const files = snapshotExtracted(store);
  for (const name of Object.keys(before)) expect([before[name], after[name] ?? before[name]]).toContain(files[name]);
}

async function undoAll({ runCli, data }) {
  while (listFiles(path.join(data, "undo")).length > 0) expect((await runCli(UNDO)).code).toBe(0);
}

describe("SIGKILL", () => {
  test.each([
    ["while staging", { call: "openSync", on: "jsonl.*ballast\\.tmp$", nth: 2, after: KILL }],
    ["with the undo data saved", { call: "renameSync", on: "\\.undo$", after: KILL }],
    ["with the lock held", { call: "renameSync", on: "\\.jsonl$", nth: 2, before: KILL }],
    ["just after a rename", { call: "renameSync", on: "\\.jsonl$", nth: 2, after: KILL }],
  ])("%s: a strip can be undone up to the kill, and the next run finishes", async (_name, fault) => {
    const home = await createHomeWithSnapshots(STRIP);
    for (const shouldUndoFirst of [true, false]) {
      expect((await home.runCli(STRIP, { fault })).signal).toBe("SIGKILL");
      expectIntact(home);
      if (shouldUndoFirst) {
        await undoAll(home);
        expect(Object.keys(home.before).map(name => getFingerprint(path.join(home.store, name)))).toEqual(
          Object.values(home.before),
        );
      }
      expect([(await home.runCli(STRIP)).code, snapshotFiles(home.store)]).toEqual([0, home.after]);
      await undoAll(home);
      expect(snapshotFiles(home.store)).toEqual(home.before);
    }
    expect((await home.runJson("threads")).threads.map(({ status }) => status)).not.toContain("running");
  });

  test("during an undo: the next undo finishes", async () => {
    const home = await createHomeWithSnapshots(STRIP);
    await home.runCli(STRIP);
    expect(
      (await home.runCli(UNDO, { fault: { call: "renameSync", on: "\\.jsonl$", nth: 2, after: KILL } })).signal,
    ).toBe("SIGKILL");
    expectIntact(home);
    await undoAll(home);
    expect(snapshotFiles(home.store)).toEqual(home.before);
  });

  test.each([
    ["while a copy is staged", { call: "openSync", on: "(jsonl|zst).*ballast\\.tmp$", nth: 2, after: KILL }],
    ["before a copy is published", { call: "linkSync", on: "\\.(jsonl|zst)$", nth: 2, before: KILL }],
    ["after a copy is published", { call: "linkSync", on: "\\.(jsonl|zst)$", nth: 2, after: KILL }],
    ["after a source is removed", { call: "unlinkSync", on: "Z_[0-9a-f]+\\.(jsonl|tar\\.zst)$", after: KILL }],
    ["among the attachments", { call: "unlinkSync", on: "test-run\\.log", after: KILL }],
  ])("%s: archive and restore each leave a complete copy, and the next run completes", async (_name, fault) => {
    const home = await createHomeWithSnapshots(ARCHIVE);
    for (const [args, expected] of [
      [ARCHIVE, home.after],
      [home.inverseArgs, home.before],
    ]) {
      expect((await home.runCli(args, { fault })).signal).toBe("SIGKILL");
      expectIntact(home);
      expect([(await home.runCli(args)).code, snapshotFiles(home.store)]).toEqual([0, expected]);
    }
  });

  test.each([
    ["strip and undo", STRIP],
    ["archive and restore", ARCHIVE],
  ])("at random times during %s", { timeout: 1_800_000 }, async (name, args) => {
    const home = await createHomeWithSnapshots(args, { sessions: STRESS ? 120 : 40 });
    const random = new SeededRandom(4);
    const expectedKillCount = STRESS ? 120 : 4;
    let killCount = 0;
    while (killCount < expectedKillCount) {
      for (const [step, expected] of [
        [args, home.after],
        [home.inverseArgs, home.before],
      ]) {
        const { child, exited } = home.startCli(step);
        // The delay starts when the run acquires the store's lock, so that no kill is spent on Node's start.
        while (
          child.exitCode === null &&
          !fs.statSync(path.join(home.store, "gc.lock"), { throwIfNoEntry: false })?.size
        )
          await sleep(1);
        await sleep(random.next() * (STRESS ? 500 : 150));
        child.kill("SIGKILL");
        if ((await exited).signal) killCount++;
        expectIntact(home);
        // A publish lock that was killed before it wrote its pid is stale after this delay.
        if (listFiles(home.store).some(file => file.endsWith(".jsonl.lock"))) await sleep(500);
        if (step === UNDO) await undoAll(home);
        await home.runCli(step === UNDO ? ["archive", "--apply", "--retain-newest-global", "999"] : step);
        expect(snapshotFiles(home.store)).toEqual(expected);
      }
    }
    if (STRESS) console.log(`${name}: ${killCount} kills`);
  });
});

describe("during a run", () => {
  const createStagingFault = script => ({ call: "openSync", on: "jsonl.*ballast\\.tmp$", after: script });

  test.each([
    ["is deleted", "fs.rmSync(file)", []],
    ["moves", "fs.renameSync(file, file + '.moved')", ["moved"]],
    ["grows", "fs.appendFileSync(file, 'x')", ["jsonl"]],
    [
      "becomes a link",
      "fs.renameSync(file, file + '.moved'); fs.symlinkSync(file + '.moved', file)",
      ["jsonl", "moved"],
    ],
  ])("a file that %s is not replaced, and leaves no undo data", async (_name, script, expectedExtensions) => {
    const { store, data, files, runCli } = createHome({ sessions: 1 });
    const content = fs.readFileSync(files[0], "utf8");
    const { code, json } = await runCli([...STRIP, "--json"], {
      fault: createStagingFault(`const file = ${JSON.stringify(files[0])}; ${script}`),
    });
    expect([code, json.files[0].reason]).toEqual([0, "It changed after it was read."]);
    expect(listFiles(store).map(file => file.split(".").at(-1))).toEqual(expectedExtensions);
    for (const file of listFiles(store)) expect(fs.readFileSync(file, "utf8").startsWith(content)).toBe(true);
    expect(listFiles(path.join(data, "undo"))).toEqual([]);
  });

  test("an omp that starts stops the swaps", async () => {
    const { home, store, runCli } = createHome();
    const before = snapshotFiles(store);
    registerOmp(path.join(home, "later"));
    // Each thread runs this. A link is created atomically; a second copy would hide the first while it is written.
    const link = JSON.stringify([path.join(home, "later/.omp/run"), path.join(home, ".omp/run")]);
    const script = `try { fs.symlinkSync(...${link}) } catch (error) { if (error.code !== "EEXIST") throw error }`;
    const { json } = await runCli([...STRIP, "--json"], { fault: createStagingFault(script) });
    expect([json.strip.wouldStrip, json.strip.skippedLive, snapshotFiles(store)]).toEqual([6, 6, before]);
  });

  test("Ctrl-C ends the run as interrupted, and leaves no temporary file", async () => {
    const home = await createHomeWithSnapshots(STRIP, { sessions: 400, sessionBytes: [30_000, 40_000] });
    const { code } = await home.runCli(STRIP, {
      fault: { call: "openSync", on: "gc\\.lock$", after: 'process.kill(process.pid, "SIGINT")' },
    });
    expect([code, Object.keys(snapshotFiles(home.store))]).toEqual([1, Object.keys(home.before)]);
    expect((await home.runJson("threads")).threads.map(({ status }) => status)).toContain("interrupted");
  });
});

test("a command whose promise never settles fails with an error message", async () => {
  const { runCli } = createHome({ sessions: 1 });
  const neverSaveIndex = "fs.promises.writeFile = () => new Promise(() => {})";
  const { code, json } = await runCli(["scan", "--json"], {
    fault: { call: "mkdirSync", on: "index$", after: neverSaveIndex },
  });
  expect([code, json]).toEqual([1, { error: "The command stopped before it was done." }]);
});

test("two concurrent runs never both change a file", async () => {
  const home = await createHomeWithSnapshots(STRIP, { sessions: 60 });
  const { wouldStrip } = (await home.runJson("strip")).strip;
  const results = await Promise.all([home.runJson(...STRIP), home.runJson(...STRIP)]);
  expect(results.flatMap(({ strip }) => strip.errors)).toEqual([]);
  expect([results[0].strip.stripped + results[1].strip.stripped, snapshotFiles(home.store)]).toEqual([
    wouldStrip,
    home.after,
  ]);
  await undoAll(home);
  expect(snapshotFiles(home.store)).toEqual(home.before);
});

test("the removal of stale files skips other programs' files and held locks", async () => {
  const { files, runCli } = createHome({ sessions: 1 });
  const directory = path.dirname(files[0]);
  const foreignFiles = {
    ".a.jsonl.lock": `${process.pid}:1\n`,
    ".a.jsonl.lock.os": "",
    "a.jsonl.lock": "",
    ".a.jsonl.1f.tmp": "",
  };
  for (const [name, content] of Object.entries({
    ...foreignFiles,
    ".b.jsonl.lock": "",
    ".a.jsonl.1f.ballast.tmp": "",
  })) {
    fs.writeFileSync(path.join(directory, name), content);
    fs.utimesSync(path.join(directory, name), new Date(), new Date(Date.now() - 1_000));
  }
  await runCli(STRIP);
  expect(fs.readdirSync(directory).sort()).toEqual([...Object.keys(foreignFiles), path.basename(files[0])].sort());
});

test("a data directory that cannot be created stops only a strip that needs undo", async () => {
  const { store, data, runCli } = createHome();
  fs.writeFileSync(data, "");
  const before = snapshotFiles(store);
  const refused = await runCli(STRIP);
  expect([refused.code, snapshotFiles(store)]).toEqual([1, before]);
  expect(refused.stdout).toContain("undo data could not be saved");
  const { code, stdout, stderr } = await runCli([...STRIP, "--no-undo"]);
  expect([code, stdout, stderr]).toEqual([
    0,
    expect.stringContaining("Stripped 6"),
    expect.stringContaining("journal could not be saved"),
  ]);
});
