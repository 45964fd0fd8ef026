import fs from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { listArchives } from "../testing/archives.ts";
import {
  createHome,
  getFingerprint,
  listFiles,
  NO_RETENTION_FLAGS,
  registerOmp,
  snapshotFiles,
} from "../testing/cli.ts";
import { createTwoTurns, writeIdleFile } from "../testing/transcripts.ts";

const listUndoFiles = data => listFiles(path.join(data, "undo"));

test.each([{}, { agent: "pi" }, { gzip: true }])("undo restores content, mode and mtime: %j", async options => {
  const { store, data, files, runJson } = createHome(options);
  fs.chmodSync(files[0], 0o640);
  const before = snapshotFiles(store);
  const { run, strip } = await runJson("strip", "--apply");
  const after = snapshotFiles(store);
  expect(listUndoFiles(data).reduce((bytes, file) => bytes + fs.statSync(file).size, 0)).toBe(strip.undoBytes);
  expect(strip.undoBytes).toBeLessThan(strip.bytes);
  expect(listFiles(data).filter(file => fs.statSync(file).mode & 0o077)).toEqual([]);
  expect((await runJson("undo")).undo).toMatchObject({ of: run, wouldUndo: 6, undone: 0 });
  expect(snapshotFiles(store)).toEqual(after);
  expect((await runJson("undo", "--apply")).undo).toMatchObject({ undone: 6, errors: [] });
  expect([snapshotFiles(store), listUndoFiles(data)]).toEqual([before, []]);
});

test("one transcript can be undone alone, and one that has changed is skipped", async () => {
  const { files, runJson } = createHome();
  const before = files.map(getFingerprint);
  await runJson("strip", "--apply");
  expect((await runJson("undo", "--apply", "--file", files[0])).undo.undone).toBe(1);
  expect(files.map((file, index) => getFingerprint(file) === before[index])).toEqual([
    true,
    false,
    false,
    false,
    false,
    false,
  ]);
  fs.truncateSync(files[1], 1_000);
  fs.writeFileSync(files[2], fs.readFileSync(files[2], "utf8").replace("The ", "THE "));
  fs.rmSync(files[3]);
  const changed = [files[1], files[2]].map(getFingerprint);
  const result = await runJson("undo", "--apply");
  expect([result.undo.undone, result.undo.errors]).toEqual([2, []]);
  expect(result.files.filter(({ reason }) => reason?.includes("changed since the strip"))).toHaveLength(2);
  expect([files[1], files[2]].map(getFingerprint)).toEqual(changed);
});

test("many files are stripped and undone within 1,024 descriptors", async () => {
  const { runCli } = createHome({ sessions: 1_500, sessionBytes: [8_000, 9_000] });
  const prefix = ["sh", "-c", 'ulimit -n 1024 && exec "$@"', "sh"];
  expect((await runCli(["strip", "--apply", "--min-bytes", "0", "--json"], { prefix })).json.strip.stripped).toBe(
    1_500,
  );
  expect((await runCli(["undo", "--apply", "--json"], { prefix })).json.undo.undone).toBe(1_500);
});

test("undo is skipped while omp is running", async () => {
  const { home, runJson } = createHome();
  await runJson("strip", "--apply");
  const unregisterOmp = registerOmp(home);
  expect((await runJson("undo", "--apply")).files.map(({ reason }) => reason)).toEqual(
    Array(6).fill(expect.stringContaining("omp is running")),
  );
  unregisterOmp();
  expect((await runJson("undo", "--apply")).undo.undone).toBe(6);
});

test.each([true, false])("undo finds an archived session (restored first: %s)", async restoreFirst => {
  const { store, runJson } = createHome({ varied: true });
  const before = snapshotFiles(store);
  const { run } = await runJson("strip", "--apply");
  await runJson("archive", "--apply", ...NO_RETENTION_FLAGS);
  const restoreAll = () => runJson("restore", "--apply", ...listArchives(store));
  if (restoreFirst) await restoreAll();
  expect((await runJson("undo", run, "--apply")).undo.undone).toBeGreaterThan(2);
  // The undo has restored only the sessions that the strip changed.
  if (!restoreFirst) await restoreAll();
  expect(snapshotFiles(store)).toEqual(before);
});

const flipBit = (bytes, index) => bytes.fill(bytes[index] ^ 1, index, index + 1);

test.each([
  ["a flipped bit in a section", bytes => flipBit(bytes, 3_000), 5],
  ["zeros in a section", bytes => bytes.fill(0, 0, 500), 5],
  ["a flipped bit in its manifest", bytes => flipBit(bytes, bytes.length - 30), 2],
  ["a missing end", bytes => bytes.subarray(0, 99), 2],
  ["no content", () => "", 2],
])("an undo file with %s corrupts no transcript, and the rest are undone", async (_name, damage, undoneCount) => {
  const { store, data, runCli, runJson } = createHome();
  const before = snapshotFiles(store);
  await runJson("strip", "--apply");
  const after = snapshotFiles(store);
  // The first batch has four of the six files.
  const [largest] = listUndoFiles(data).sort((a, b) => fs.statSync(b).size - fs.statSync(a).size);
  fs.writeFileSync(largest, damage(fs.readFileSync(largest)));
  const { code, json: result } = await runCli(["undo", "--apply", "--json"]);
  expect([code, result.undo.undone]).toEqual([1, undoneCount]);
  expect(result.undo.errors).toEqual([expect.stringContaining("Its undo data is damaged")]);
  for (const [name, current] of Object.entries(snapshotFiles(store)))
    expect([before[name], after[name]]).toContain(current);
});

test("undo needs no database or journal", async () => {
  const { store, data, runCli, runJson } = createHome();
  const before = snapshotFiles(store);
  await runJson("strip", "--apply");
  for (const file of [...listFiles(path.join(data, "runs")), path.join(data, "checkpoints.db")]) {
    fs.writeFileSync(file, "junk ".repeat(2_000));
  }
  const { code, stderr } = await runCli(["undo", "--apply"]);
  expect([code, snapshotFiles(store)]).toEqual([0, before]);
  expect(stderr).toMatch(/damaged/);
});

test("undo data expires after the set days, when Ballast next runs", async () => {
  const { data, runJson } = createHome();
  await runJson("strip", "--apply");
  const setAge = days => {
    for (const file of listUndoFiles(data)) fs.utimesSync(file, new Date(), new Date(Date.now() - days * 86_400_000));
  };
  setAge(6.9);
  expect((await runJson("scan")).scan.undoBytes).toBeGreaterThan(0);
  setAge(7.1);
  expect([(await runJson("scan")).scan.undoBytes, listUndoFiles(data)]).toEqual([0, []]);
});

test("--no-undo and the setting keep nothing, and undo then reports that", async () => {
  for (const bySetting of [true, false]) {
    const { data, runJson } = createHome();
    fs.mkdirSync(data);
    fs.writeFileSync(path.join(data, "settings.json"), JSON.stringify({ version: 1, settings: { undo: !bySetting } }));
    expect((await runJson("strip", "--apply", ...(bySetting ? [] : ["--no-undo"]))).strip).toMatchObject({
      stripped: 6,
      undoBytes: 0,
    });
    expect([listUndoFiles(data), (await runJson("undo")).error]).toEqual([
      [],
      expect.stringContaining("kept no undo data"),
    ]);
    expect((await runJson("undo", "../..")).error).toContain("no run");
  }
});

test.each([false, true])(
  "a session and its archived copy each have their own undo data (one locked: %s)",
  async locked => {
    const { store, files, runJson } = createHome({ sessions: 1 });
    writeIdleFile(gzipSync(fs.readFileSync(files[0])), `${files[0].replace("/sessions/", "/archive/sessions/")}.gz`);
    if (locked)
      fs.writeFileSync(path.join(path.dirname(files[0]), `.${path.basename(files[0])}.lock`), `${process.pid}:1\n`);
    const before = snapshotFiles(store);
    expect((await runJson("strip", "--apply")).strip.stripped).toBe(locked ? 1 : 2);
    await runJson("undo", "--apply");
    expect(snapshotFiles(store)).toEqual(before);
  },
);

test("a file is found by its usual path when the sessions directory is a link", async () => {
  const { home, store, files, runJson } = createHome();
  fs.renameSync(path.join(store, "sessions"), path.join(home, "elsewhere"));
  fs.symlinkSync(path.join(home, "elsewhere"), path.join(store, "sessions"));
  await runJson("strip", "--apply");
  expect((await runJson("undo", "--file", files[0], "--file", files[1])).undo).toMatchObject({
    scanned: 2,
    wouldUndo: 2,
  });
});

test.each([{}, { agent: "pi" }])("undo keeps the turns that were appended since the strip: %j", async options => {
  const { files, runJson } = createHome({ ...options, sessions: 1, sessionBytes: [200_000, 200_000], seed: 2 });
  const original = fs.readFileSync(files[0], "utf8");
  expect((await runJson("strip", "--apply", "--min-bytes", "0")).strip.stripped).toBe(1);
  fs.appendFileSync(files[0], '{"type":"custom"}\n');
  const { mtimeMs } = fs.statSync(files[0]);
  await runJson("undo", "--apply");
  expect(fs.readFileSync(files[0], "utf8")).toBe(`${original}{"type":"custom"}\n`);
  expect(fs.statSync(files[0]).mtimeMs).toBeCloseTo(mtimeMs, 1);
});

test("undo keeps a title that omp has since overwritten in place", async () => {
  const { files, runJson } = createHome({ sessions: 1 });
  const replaceTitle = content => content.replace(/"title":"./, '"title":"#');
  const original = fs.readFileSync(files[0], "utf8");
  await runJson("strip", "--apply");
  fs.writeFileSync(files[0], replaceTitle(fs.readFileSync(files[0], "utf8")));
  await runJson("undo", "--apply");
  expect(fs.readFileSync(files[0], "utf8")).toBe(replaceTitle(original));
});

test("undo finds a session whose agent directory was renamed", async () => {
  const { home, store, files, runJson } = createHome();
  const original = getFingerprint(files[0]);
  await runJson("strip", "--apply");
  fs.renameSync(store, path.join(home, "renamed"));
  const moved = files[0].replace(store, path.join(home, "renamed"));
  expect([(await runJson("undo", "--apply", "--file", moved)).undo.undone, getFingerprint(moved)]).toEqual([
    1,
    original,
  ]);
});

test("undo restores a blob that only the removed bytes referred to", async () => {
  const { store, runJson } = createHome({ sessions: 0 });
  const hash = "ab".repeat(32);
  const blob = writeIdleFile("history", path.join(store, "blobs", hash));
  writeIdleFile(createTwoTurns(`${"S".repeat(5_000)} blob:sha256:${hash}`), path.join(store, "sessions/p/a.jsonl"));
  await runJson("strip", "--apply");
  fs.rmSync(blob);
  await runJson("undo", "--apply");
  expect(fs.readFileSync(blob, "utf8")).toBe("history");
});

test("a session that was undone or restored counts as active for the idle days", async () => {
  const { files, runJson } = createHome({ keepsActivations: true });
  await runJson("strip", "--apply");
  await runJson("undo", "--apply", "--file", files[0]);
  await runJson("archive", "--apply", files[1]);
  await runJson("restore", "--apply", files[1]);
  const result = await runJson("archive", ...NO_RETENTION_FLAGS);
  const skipped = result.files.filter(file => file.reason?.includes("restored or put back"));
  expect([result.archive.wouldArchive, skipped.map(file => file.path)]).toEqual([4, files.slice(0, 2).sort()]);
  expect((await runJson("archive", files[1], "--cold-archive-after-days", "0")).archive.wouldArchive).toBe(1);
});

test("an undo without arguments selects the latest run that freed space, and --free deletes undo data", async () => {
  const { data, runJson } = createHome();
  const strip = await runJson("strip", "--apply");
  const archive = await runJson("archive", "--apply", ...NO_RETENTION_FLAGS);
  expect((await runJson("undo", "--apply")).undo).toMatchObject({ of: archive.run, undone: 6 });
  expect((await runJson("undo")).undo.of).toBe(strip.run);
  expect([(await runJson("undo", "--free")).undo.undoBytes, listUndoFiles(data).length > 0]).toEqual([
    strip.strip.undoBytes,
    true,
  ]);
  expect([(await runJson("undo", "--free", "--apply")).undo.freedBytes > 0, listUndoFiles(data)]).toEqual([true, []]);
});
