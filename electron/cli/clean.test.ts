import { createHash, randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { SeededRandom } from "../core/app/samples/seeded-random.ts";
import { listArchives, snapshotExtracted } from "../testing/archives.ts";
import { createHome, listFiles, STRESS, snapshotFiles } from "../testing/cli.ts";
import { AGENT_ROOTS, countZstdFiles, writeFourAgentHome } from "../testing/four-agents.ts";
import { writeRollout } from "../testing/rollouts.ts";
import { createTwoTurns, writeIdleFile } from "../testing/transcripts.ts";

const AGENT_DIRECTORIES = [".omp/agent", ".pi/agent", ".codex", ".claude"];

function createFourAgentHome() {
  const home = createHome({ sessions: 0 });
  writeFourAgentHome(home.home);
  const listAgentFiles = () => AGENT_ROOTS.flatMap(root => listFiles(path.join(home.home, root)));
  // Omits lock files, and the two things that a restore changes for Claude Code: it renews mtimes and keeps the archive.
  const snapshotAgents = (takeSnapshot = snapshotFiles) =>
    AGENT_DIRECTORIES.map(directory => {
      const entries = Object.entries(takeSnapshot(path.join(home.home, directory))).filter(
        ([name]) => !name.endsWith(".lock"),
      );
      if (directory !== ".claude") return Object.fromEntries(entries);
      return Object.fromEntries(
        entries
          .filter(([name]) => !name.startsWith("archive"))
          .map(([name, value]) => [name, value.replace(/ \d+$/, "")]),
      );
    });
  return { ...home, listAgentFiles, snapshotAgents, before: snapshotAgents() };
}

const sumAllocatedBytes = files => files.reduce((sum, file) => sum + fs.statSync(file).blocks * 512, 0);

/** Maps a compressed rollout to its plain name, and extracts archives. */
const snapshotLogical = directory =>
  Object.fromEntries(
    Object.entries(snapshotExtracted(directory)).map(([name, value]) => [
      name.replace(/\.jsonl\.zst$/, ".jsonl"),
      value,
    ]),
  );

test("clean frees what it forecast in all four agents, with no undo data, and one undo reverts it", async () => {
  const { home, before, runJson, listAgentFiles, snapshotAgents } = createFourAgentHome();
  const allocatedBytes = sumAllocatedBytes(listAgentFiles());
  const { forecastBytes } = (await runJson("clean")).clean;
  expect(snapshotAgents()).toEqual(before);

  const { clean } = await runJson("clean", "--apply");
  expect([clean.errors, clean.undoBytes]).toEqual([[], 0]);
  expect(countZstdFiles(home)).not.toContain(0);
  const freedBytes = allocatedBytes - sumAllocatedBytes(listAgentFiles());
  expect(Math.abs(forecastBytes / freedBytes - 1)).toBeLessThan(0.1);
  expect(clean.freedBytes).toBeLessThanOrEqual(freedBytes);
  expect(clean.freedBytes).toBeGreaterThan(freedBytes * 0.9);
  expect(snapshotAgents(snapshotLogical)).toEqual(before);

  expect((await runJson("undo", "--apply")).undo).toMatchObject({ undone: clean.changed, errors: [] });
  expect(snapshotAgents()).toEqual(before);
});

test("the dry run and the run both count a session with several files once", async () => {
  const { home, runCli } = createHome({ sessions: 0 });
  for (const revert of [0, 2]) writeRollout(path.join(home, ".codex"), 1, { revert });
  expect((await runCli(["clean"])).stdout).toMatch(/Compress +1 session /);
  expect((await runCli(["clean", "--apply"])).stdout).toMatch(/Compressed +1 session /);
});

test("the newest session of a project is retained until it is idle for 90 days", async () => {
  const { store, runJson } = createHome({ sessions: 0 });
  const writeSession = (name, idleDays) => {
    const file = writeIdleFile(createTwoTurns("text ".repeat(9_000)), path.join(store, "sessions", name));
    const mtime = new Date(Date.now() - idleDays * 86_400_000);
    fs.utimesSync(file, mtime, mtime);
    return file;
  };
  const newest = writeSession("a/newest.jsonl", 89);
  writeSession("a/older.jsonl", 89.5);
  writeSession("b/newest.jsonl", 91);
  await runJson("clean", "--apply");
  expect([listFiles(path.join(store, "sessions")), listArchives(store).length]).toEqual([[newest], 2]);
});

test("a session is skipped if its archive would free nothing", async () => {
  const { store, runJson } = createHome({ sessions: 0 });
  const image = randomBytes(300_000);
  const hash = createHash("sha256").update(image).digest("hex");
  writeIdleFile(image, path.join(store, "blobs", hash));
  for (const [name, text] of Object.entries({ tiny: "", image: `${"text ".repeat(9_000)} blob:sha256:${hash}` })) {
    const file = writeIdleFile(createTwoTurns(text), path.join(store, `sessions/${name}/a.jsonl`));
    fs.utimesSync(file, 1e9, 1e9);
  }
  const before = snapshotFiles(store);
  // Only a dry run samples the files, so the first run detects it by writing the archive.
  for (const args of [["--apply"], []]) {
    const { files } = await runJson("clean", ...args);
    expect(files.map(file => file.reason)).toEqual(Array(2).fill(expect.stringContaining("no smaller")));
  }
  expect(snapshotFiles(store)).toEqual(before);
});

test.each(["clean", "delete"])(
  "%s and its undo lose no data after SIGKILL at random times",
  { timeout: 1_800_000 },
  async command => {
    const { data, before, startCli, runCli, runJson, snapshotAgents } = createFourAgentHome();
    const sessions = (await runJson("scan")).files.filter(file => !file.parentId).map(file => file.path);
    const args = [command, ...(command === "delete" ? sessions : []), "--apply"];
    const random = new SeededRandom(7);
    const countJournals = () => listFiles(path.join(data, "runs")).length;
    let killCount = 0;
    while (killCount < (STRESS ? 120 : 4)) {
      for (const step of [args, ["undo", "--apply"]]) {
        const journalCount = countJournals();
        const { child, exited } = startCli(step);
        // The delay starts with the run's journal, so that no kill is spent on Node's start.
        while (child.exitCode === null && countJournals() === journalCount) await sleep(1);
        await sleep(random.next() * 120);
        child.kill("SIGKILL");
        if ((await exited).signal) killCount++;
        if (command === "clean") expect(snapshotAgents(snapshotLogical)).toMatchObject(before);
      }
      // A publish lock whose owner was killed before it wrote its pid is stale after this delay.
      await sleep(500);
      while ((await runJson("undo", "--apply")).undo.undone > 0);
      // Finishes any job that was killed between its last change and its journal record.
      if (command === "clean") await runCli(args).then(() => runCli(["undo", "--apply"]));
      expect(snapshotAgents(snapshotLogical)).toEqual(before);
    }
  },
);
