import fs from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { sumBy } from "../../shared/collections.ts";
import { createHome, listFiles, readContent, registerOmp, snapshotFiles, UNPRIVILEGED_PREFIX } from "../testing/cli.ts";
import { stripByParsing } from "../testing/plain-strip.ts";
import { chainEntries, createPrompt, createTwoTurns, HEADER, toJsonl, writeIdleFile } from "../testing/transcripts.ts";

const getReason = (json, file) => json.files.find(({ path }) => path === file).reason;
const setAge = (file, ageMs = 0) => fs.utimesSync(file, new Date(), new Date(Date.now() - ageMs));

test.each([false, true])("the dry run changes nothing and forecasts what --apply removes (gzip: %s)", async gzip => {
  const { store, files, runJson } = createHome({ gzip });
  const [before, contents] = [snapshotFiles(store), files.map(file => readContent(file).toString())];
  const dryRun = await runJson("strip");
  expect(snapshotFiles(store)).toEqual(before);
  const applied = await runJson("strip", "--apply");
  expect(files.map(file => readContent(file).toString())).toEqual(contents.map(stripByParsing));
  const bytes = contents.join("").length - contents.map(stripByParsing).join("").length;
  expect(dryRun).toMatchObject({
    apply: false,
    run: null,
    strip: { scanned: 6, wouldStrip: 6, stripped: 0, bytes, errors: [] },
  });
  expect(applied.strip).toMatchObject({ stripped: 6, bytes });
  expect(dryRun.strip.diskBytes).toBeLessThanOrEqual(applied.strip.diskBytes);
  expect(Object.keys(snapshotFiles(store))).toEqual(Object.keys(before));
  expect((await runJson("strip", "--apply")).strip.stripped).toBe(0);
});

test("idle means 30 days, never under 5 minutes, and a recently active parent protects its subagents", async () => {
  const { files, runJson } = createHome();
  const child = writeIdleFile(createTwoTurns(), files[0].replace(".jsonl", "/Scout/Deep.jsonl"));
  setAge(files[0], 29 * 86_400_000);
  setAge(files[1], 4 * 60_000);
  const byDefault = await runJson("strip");
  expect(byDefault.strip).toMatchObject({ scanned: 7, wouldStrip: 4, skippedLive: 3 });
  expect(getReason(byDefault, child)).toContain("belongs to");
  expect(getReason(await runJson("strip", "--agent-dir", path.dirname(child)), child)).toContain("belongs to");
  const withZeroDays = await runJson("strip", "--strip-after-days", "0");
  expect([withZeroDays.strip.wouldStrip, getReason(withZeroDays, files[1])]).toEqual([
    6,
    "It was active in the last 5 minutes.",
  ]);
});

test("a file that would not free a block is skipped, unless --min-bytes is lower", async () => {
  const { store, runJson } = createHome({ sessions: 0 });
  writeIdleFile(createTwoTurns("short"), path.join(store, "a.jsonl"));
  expect((await runJson("strip")).files[0].reason).toContain("only");
  expect(
    (await runJson("strip", "--min-bytes", "0", "--agent-dir", store, "--agent-dir", store)).strip.wouldStrip,
  ).toBe(1);
});

test("a running omp blocks every session, with its pid and the blocked bytes", async () => {
  const { home, store, runCli } = createHome();
  const before = snapshotFiles(store);
  registerOmp(home);
  const { code, stdout } = await runCli(["strip", "--apply"]);
  expect([code, snapshotFiles(store)]).toEqual([0, before]);
  expect(stdout).toMatch(new RegExp(`omp is running \\(pid ${process.pid}\\).*would free [\\d.]+ kB`));
});

test.each([".", "sessions", "archive", "sessions/p/a"])("a held gc.lock blocks a run on %s", async directory => {
  const { store, runCli } = createHome({ gzip: true });
  for (const name of ["a.jsonl", "a/child.jsonl"])
    writeIdleFile(createTwoTurns(), path.join(store, "sessions/p", name));
  fs.writeFileSync(path.join(store, "gc.lock"), `${process.pid}\n`);
  const before = snapshotFiles(store);
  const { stdout } = await runCli(["strip", "--apply", "--agent-dir", path.join(store, directory)]);
  expect(stdout).toContain(`gc.lock is held by process ${process.pid}`);
  expect(snapshotFiles(store)).toEqual(before);
});

test("a run that is locked out counts only the files that have something to strip", async () => {
  const { store, runJson } = createHome();
  writeIdleFile(createTwoTurns("reasoning"), path.join(store, "sessions/p/clean.jsonl"));
  fs.writeFileSync(path.join(store, "gc.lock"), `${process.pid}\n`);
  expect((await runJson("strip", "--apply")).strip).toMatchObject({ scanned: 7, wouldStrip: 6, stripped: 0 });
});

test("a file that kills its worker and an unreadable directory of profiles stop nothing else", async () => {
  const { home, store, runCli } = createHome();
  writeIdleFile(createTwoTurns(), path.join(store, "sessions/p/fatal.jsonl"));
  fs.mkdirSync(path.join(home, ".omp/profiles"), { mode: 0 });
  const fault = { call: "openSync", on: "fatal", before: "process.exit(9)" };
  const { json } = await runCli(["strip", "--json"], { fault, prefix: UNPRIVILEGED_PREFIX });
  fs.rmdirSync(path.join(home, ".omp/profiles"));
  expect(json.strip).toMatchObject({
    wouldStrip: 6,
    errors: [expect.stringMatching(/profiles.*Permission denied/), expect.stringContaining("fatal.jsonl")],
  });
});

test("a very long name is stripped", async () => {
  const { store, runJson } = createHome({ sessions: 0 });
  writeIdleFile(createTwoTurns(), path.join(store, `${"é".repeat(120)}.jsonl`));
  expect((await runJson("strip", "--apply")).strip).toMatchObject({ stripped: 1, errors: [] });
});

test("unreadable files and directories are skipped with a reason, and the others are stripped", async () => {
  const { home, store, runCli } = createHome();
  const resolvePath = name => path.join(store, "sessions", name);
  const outside = writeIdleFile(createTwoTurns(), path.join(home, "outside/a.jsonl"));
  for (const name of ["closed/a.jsonl", "fixed/a.jsonl", "x/secret.jsonl", "x/hard.jsonl", "x/é \n\x1b[2J.jsonl"])
    writeIdleFile(createTwoTurns(), resolvePath(name));
  writeIdleFile(gzipSync(createTwoTurns()).subarray(0, 60), resolvePath("x/torn\x1b.jsonl.gz"));
  fs.linkSync(resolvePath("x/hard.jsonl"), path.join(home, "twin"));
  fs.symlinkSync(outside, resolvePath("x/soft.jsonl"));
  fs.symlinkSync(path.dirname(outside), resolvePath("linked"));
  const modes = { closed: 0, fixed: 0o500, "x/secret.jsonl": 0 };
  for (const [name, mode] of Object.entries(modes)) fs.chmodSync(resolvePath(name), mode);
  const { code, json } = await runCli(["strip", "--apply", "--json"], { prefix: UNPRIVILEGED_PREFIX });
  const { stdout } = await runCli(["strip"], { prefix: UNPRIVILEGED_PREFIX });
  for (const name of Object.keys(modes)) fs.chmodSync(resolvePath(name), 0o700);

  expect([code, json.strip.stripped, json.strip.errors.length]).toEqual([1, 8, 4]);
  expect(json.strip.errors[0]).toContain(`${resolvePath("closed")}: Permission denied`);
  const reasons = ["fixed/a.jsonl", "x/secret.jsonl", "x/torn\x1b.jsonl.gz", "x/hard.jsonl", "x/soft.jsonl"].map(name =>
    getReason(json, resolvePath(name)),
  );
  expect(reasons).toEqual(
    ["Permission denied", "Permission denied", "truncated", "hard links", "symbolic link"].map(part =>
      expect.stringContaining(part),
    ),
  );
  expect(fs.statSync(outside).size).toBeLessThan(createTwoTurns().length);
  for (const file of [resolvePath("fixed/a.jsonl"), resolvePath("x/hard.jsonl")])
    expect(fs.readFileSync(file, "utf8")).toBe(createTwoTurns());
  expect(stdout).toContain("torn\\u001b.jsonl.gz");
  expect(stdout).not.toContain("\x1b");
});

test("the index is used only for unchanged files, and a corrupt one is ignored", async () => {
  const { data, files, runJson, runCli } = createHome();
  const first = await runJson("strip");
  const neverOpened = { call: "openSync", on: "\\.jsonl$", before: "process.abort()" };
  expect((await runCli(["strip", "--json"], { fault: neverOpened })).json).toEqual(first);
  const [index] = listFiles(path.join(data, "index"));
  fs.writeFileSync(index, fs.readFileSync(index, "utf8").replace(/"bytes":\d/, '"bytes":99'));
  expect(await runJson("strip")).toEqual(first);
  const { mtime } = fs.statSync(files[0]);
  fs.writeFileSync(files[0], fs.readFileSync(files[0], "utf8").replace('"version":3', '"version":9'));
  fs.utimesSync(files[0], mtime, mtime);
  expect(getReason(await runJson("strip"), files[0])).toContain("format 9");
});

test("a strip without an index counts only the files that have something to strip", async () => {
  const { store, runJson } = createHome();
  writeIdleFile(createTwoTurns("reasoning"), path.join(store, "sessions/p/clean.jsonl"));
  expect((await runJson("strip", "--apply")).strip).toMatchObject({ scanned: 7, wouldStrip: 6, stripped: 6 });
});

test("scan's breakdown sums to the size on disk", async () => {
  const { store, runJson, runCli } = createHome({ varied: true });
  writeIdleFile(gzipSync(createTwoTurns()), path.join(store, "archive/sessions/x/a.jsonl.gz"));
  writeIdleFile('{"log":1}\n', path.join(store, "sessions/x/log.jsonl"));
  const { scan, projects } = await runJson("scan");
  const onDisk = sumBy(listFiles(store), file => fs.statSync(file).size);
  expect([scan.size, sumBy(Object.values(scan.breakdown), Number), sumBy(projects, ({ size }) => size)]).toEqual([
    onDisk,
    onDisk,
    onDisk,
  ]);
  expect(Object.keys(scan.breakdown).filter(kind => scan.breakdown[kind] === 0)).toEqual(["compactions", "events"]);
  expect((await runCli(["scan"])).stdout).toMatch(/Replay data[\s\S]*Project[\s\S]*Largest sessions/);
});

test("a session whose name was cleared is titled by its first prompt", async () => {
  const { store, runJson } = createHome({ sessions: 0 });
  const createNameEntry = name => ({ type: "session_info", name });
  const entries = chainEntries([
    createNameEntry("Old name"),
    createPrompt("first"),
    createNameEntry(""),
    createPrompt("second"),
  ]);
  writeIdleFile(toJsonl([HEADER, ...entries]), path.join(store, "sessions/p/a.jsonl"));
  expect((await runJson("scan")).files.map(({ title }) => title)).toEqual(["first"]);
});

test("with no sessions, scan lists the directories that it searched, and can show samples", async () => {
  const { store, runCli } = createHome({ sessions: 0 });
  expect((await runCli(["scan"])).stdout).toContain(store);
  expect((await runCli(["scan", "--or-samples"])).stdout).toMatch(/sample data[\s\S]*storefront/);
});

test.each([
  ["bogus"],
  ["strip", "--nope"],
  ["strip", "--min-bytes", "-1"],
  ["strip", "--strip-after-days", ""],
  ["scan", "--agent-dir", "/no/such"],
  ["restore"],
])("a usage error exits with 2 (%#)", async (...args) => {
  const { code, json } = await createHome({ sessions: 0 }).runCli([...args, "--json"]);
  expect([code, typeof json.error]).toEqual([2, "string"]);
});
