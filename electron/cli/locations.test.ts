import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { createHome, NO_RETENTION_FLAGS, registerOmp, snapshotFiles, UNPRIVILEGED_PREFIX } from "../testing/cli.ts";
import { createTwoTurns, writeIdleFile } from "../testing/transcripts.ts";

const acquireGcLock = directory => fs.writeFileSync(path.join(directory, "gc.lock"), `${process.pid}\n`);

test.each([
  ["omp's", ".omp/agent", []],
  ["pi's", ".pi/agent", []],
  ["omp's", ".omp/agent", [".pi/agent"]],
])("%s gc.lock covers a sessions directory that both agents reach (%s, named: %j)", async (_name, locked, named) => {
  const { home, store, runJson } = createHome();
  fs.mkdirSync(path.join(home, ".pi/agent"), { recursive: true });
  fs.symlinkSync(path.join(store, "sessions"), path.join(home, ".pi/agent/sessions"));
  acquireGcLock(path.join(home, locked));
  const before = snapshotFiles(store);
  const directories = named.flatMap(name => ["--agent-dir", path.join(home, name)]);
  const { files } = await runJson("archive", "--apply", ...NO_RETENTION_FLAGS, ...directories);
  expect(files.map(file => file.reason)).toEqual(Array(6).fill(expect.stringContaining("gc.lock is held")));
  expect(snapshotFiles(store)).toEqual(before);
});

test("a running omp blocks the sessions that pi's directory links to", async () => {
  const { home, store, runJson } = createHome({ agent: "pi" });
  fs.mkdirSync(path.join(home, ".omp/agent"), { recursive: true });
  fs.renameSync(path.join(store, "sessions"), path.join(home, ".omp/agent/sessions"));
  fs.symlinkSync(path.join(home, ".omp/agent/sessions"), path.join(store, "sessions"));
  registerOmp(home);
  expect((await runJson("strip", "--apply", "--min-bytes", "0")).strip.stripped).toBe(0);
});

test("omp's XDG directory is found without its variable, and locked in ~/.omp/agent", async () => {
  const { home, store, runJson } = createHome();
  fs.mkdirSync(path.join(home, ".local/share/omp"), { recursive: true });
  fs.renameSync(path.join(store, "sessions"), path.join(home, ".local/share/omp/sessions"));
  acquireGcLock(store);
  expect((await runJson("strip", "--apply")).strip).toMatchObject({ wouldStrip: 6, stripped: 0 });
  fs.rmSync(path.join(store, "gc.lock"));
  expect((await runJson("strip", "--apply")).strip.stripped).toBe(6);
});

test.each([
  [".openclaw/agents/main", undefined],
  ["copy", "sessions/sessions.json"],
  ["copy", "agent/openclaw-agent.sqlite"],
])("OpenClaw's directory %s (index: %s) is never changed", async (name, index) => {
  const { home, runJson } = createHome({ sessions: 0 });
  const directory = path.join(home, name);
  const file = writeIdleFile(createTwoTurns(), path.join(directory, "sessions/a.jsonl"));
  if (index) writeIdleFile("{}", path.join(directory, index));
  const [before, { mtimeMs }] = [snapshotFiles(directory), fs.statSync(directory)];
  for (const args of [
    ["strip"],
    ["archive", ...NO_RETENTION_FLAGS],
    ["clean", "--strip", "--delete-stale"],
    ["delete", file],
  ]) {
    expect((await runJson(...args, "--apply", "--agent-dir", directory)).files[0].reason).toContain("OpenClaw");
  }
  expect([snapshotFiles(directory), fs.statSync(directory).mtimeMs]).toEqual([before, mtimeMs]);
});

test("passing a sessions directory is equivalent to passing its agent directory", async () => {
  const { store, runJson } = createHome();
  const directory = ["--agent-dir", path.join(store, "sessions")];
  expect((await runJson("archive", "--apply", ...NO_RETENTION_FLAGS, ...directory)).archive.archived).toBe(6);
  expect((await runJson("scan", ...directory)).files.filter(file => file.archived)).toHaveLength(6);
});

test("a session whose artifacts cannot be listed is not archived", async () => {
  const { files, runCli } = createHome({ sessions: 1 });
  const artifacts = files[0].replace(".jsonl", "");
  fs.mkdirSync(artifacts, { mode: 0 });
  const { json } = await runCli(["archive", "--apply", "--json", ...NO_RETENTION_FLAGS], {
    prefix: UNPRIVILEGED_PREFIX,
  });
  fs.rmdirSync(artifacts);
  expect([json.files[0].reason, fs.existsSync(files[0])]).toEqual([expect.stringContaining("cannot be read"), true]);
});
