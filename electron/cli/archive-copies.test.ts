// A session that exists both at its active path and in the archive.
import fs from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { writeClaudeSampleStore } from "../core/app/samples/claude-sample-store.ts";
import { ARCHIVE, getArchivePath, listArchives } from "../testing/archives.ts";
import { createHome, listFiles, readContent, snapshotFiles } from "../testing/cli.ts";
import { chainEntries, createPrompt, HEADER, toJsonl, writeIdleFile } from "../testing/transcripts.ts";

const LINES = [HEADER, ...chainEntries(["a", "b", "c", "d"].map(text => createPrompt(text)))].map(line =>
  toJsonl([line]),
);
const joinLines = (...indexes) => indexes.map(index => LINES[index]).join("");
const OTHER_LINE = LINES[3].replace('"c"', '"other"');

/** By name: the archived transcript, the live one, and the one that remains. */
const CASES = {
  equal: [joinLines(0, 1, 2), joinLines(0, 1, 2), joinLines(0, 1, 2)],
  longer: [joinLines(0, 1, 2), joinLines(0, 1, 2, 3), joinLines(0, 1, 2, 3)],
  shorter: [joinLines(0, 1, 2), joinLines(0, 1), joinLines(0, 1, 2)],
  continued: [joinLines(0, 1, 2), joinLines(3, 4), joinLines(0, 1, 2, 3, 4)],
  torn: [`${joinLines(0, 1, 2)}{"ty`, joinLines(3), `${joinLines(0, 1, 2)}{"ty\n${joinLines(3)}`],
  diverged: [joinLines(0, 1, 2, 3), joinLines(0, 1, 2) + OTHER_LINE],
  unrelated: [joinLines(0, 1), joinLines(4)],
};

test.each([
  ["restore", "tar.zst"],
  ["archive", "tar.zst"],
  ["restore", "jsonl.gz"],
  ["archive", "jsonl.gz"],
])("%s merges a session with its %s, and loses no line or attachment", async (command, format) => {
  const { store, runJson } = createHome({ sessions: 0 });
  const getPath = (name, tree = "sessions") => path.join(store, tree, "p", name);
  const isLegacy = format === "jsonl.gz";
  const tree = isLegacy ? "archive/sessions" : "sessions";
  for (const [name, [archived]] of Object.entries(CASES)) {
    writeIdleFile(isLegacy ? gzipSync(archived) : archived, getPath(`${name}.${isLegacy ? format : "jsonl"}`, tree));
    for (const log of ["old.log", "both.log"]) writeIdleFile("archived", getPath(`${name}/${log}`, tree));
  }
  if (!isLegacy) await runJson(...ARCHIVE);
  for (const [name, [, live]] of Object.entries(CASES)) {
    fs.utimesSync(writeIdleFile(live, getPath(`${name}.jsonl`)), 1.7e9, 1.7e9);
    for (const log of ["new.log", "both.log"]) writeIdleFile("live", getPath(`${name}/${log}`));
  }
  const transcripts = Object.keys(CASES).map(name => getPath(`${name}.jsonl`));
  if (command === "archive") {
    const { archive } = await runJson(...ARCHIVE);
    expect([archive.archived, archive.errors.length]).toEqual([5, 2]);
  }
  const { restore } = await runJson("restore", "--apply", ...transcripts);
  expect(restore.errors).toEqual(
    ["diverged", "unrelated"].map(name => expect.stringContaining(`The newer one is ${getPath(`${name}.jsonl`)}`)),
  );
  for (const [name, [, live, expected]] of Object.entries(CASES)) {
    expect(fs.readFileSync(getPath(`${name}.jsonl`), "utf8"), name).toBe(expected ?? live);
    expect(fs.existsSync(getPath(`${name}.${format}`, "archive/sessions")), name).toBe(!expected);
    // both.log, its archived version, new.log and old.log.
    const logs = listFiles(getPath(name)).map(file => readContent(file).toString());
    expect(logs, name).toEqual(expected ? ["live", "archived", "live", "archived"] : ["live", "live"]);
  }
});

test("a transcript that is recreated during its removal is merged with its archive", async () => {
  const { store, runCli } = createHome({ sessions: 0 });
  const file = writeIdleFile(joinLines(0, 1, 2), path.join(store, "sessions/p/a.jsonl"));
  const log = writeIdleFile("log", path.join(store, "sessions/p/a/bash.log"));
  const after = `fs.appendFileSync(args[0], ${JSON.stringify(LINES[3])})`;
  await runCli(ARCHIVE, { fault: { call: "unlinkSync", on: "a\\.jsonl$", after } });
  expect([fs.readFileSync(file, "utf8"), listFiles(store)]).toEqual([joinLines(0, 1, 2, 3), [file, log]]);
});

test("an attachment that grows during its removal rolls the archive back", async () => {
  const { store, runCli } = createHome({ sessions: 0 });
  const file = writeIdleFile(joinLines(0, 1), path.join(store, "sessions/p/a.jsonl"));
  const logs = ["a", "b", "c"].map(name => writeIdleFile(name, path.join(store, `sessions/p/a/${name}.log`)));
  await runCli(ARCHIVE, { fault: { call: "unlinkSync", on: "b\\.log$", before: 'fs.appendFileSync(args[0], "+")' } });
  expect(listFiles(store)).toEqual([file, ...logs]);
  expect(logs.map(log => fs.readFileSync(log, "utf8"))).toEqual(["a", "b+", "c"]);
});

function createClaudeHome(idleDays) {
  const home = createHome({ sessions: 0 });
  const store = path.join(home.home, ".claude");
  const [file] = writeClaudeSampleStore(store, { sessions: 1, sessionBytes: [30_000, 30_000] });
  const history = writeIdleFile("v1", path.join(store, "file-history", path.basename(file, ".jsonl"), "a@v1"));
  const mtime = new Date(Date.now() - idleDays * 86_400_000);
  fs.utimesSync(file, mtime, mtime);
  return { ...home, store, file, history };
}

test("a restored Claude Code session has new mtimes, and keeps its archive", async () => {
  const { store, file, history, runJson } = createClaudeHome(40);
  const content = fs.readFileSync(file);
  await runJson(...ARCHIVE);
  expect(listFiles(store)).toEqual([getArchivePath(file)]);
  const { files } = await runJson("restore", "--apply", file);
  expect(files[0].note).toContain(new Date(Date.now() + 30 * 86_400_000).toISOString().slice(0, 7));
  expect([fs.readFileSync(file).equals(content), listArchives(store).length]).toEqual([true, 1]);
  for (const entry of [file, history, path.dirname(history)])
    expect(Date.now() - fs.statSync(entry).mtimeMs).toBeLessThan(60_000);
});

test("a backup keeps the source, is created once, and is undone only while the source contains all of it", async () => {
  const { store, file, history, runJson } = createClaudeHome(25);
  const before = snapshotFiles(store);
  const backUp = () => runJson("clean", "--back-up-expiring", "--apply");
  expect((await backUp()).files).toMatchObject([{ action: "backup", path: file }]);
  const withBackup = snapshotFiles(store);
  expect([withBackup, listArchives(store)]).toEqual([expect.objectContaining(before), [getArchivePath(file)]]);
  const { ino } = fs.statSync(getArchivePath(file));
  await backUp();
  expect(fs.statSync(getArchivePath(file)).ino).toBe(ino);
  await runJson("undo", "--apply");
  expect(snapshotFiles(store)).toEqual(before);

  await backUp();
  fs.rmSync(history);
  expect((await runJson("undo", "--apply")).files[0].reason).toContain("The backup stays");
  expect(listArchives(store)).toHaveLength(1);
});

test("a session that is more than 7 days from its deletion is not backed up", async () => {
  const { store, runJson } = createClaudeHome(22);
  await runJson("clean", "--back-up-expiring", "--apply");
  expect(listArchives(store)).toEqual([]);
});
