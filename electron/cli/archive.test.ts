import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { setPinned } from "../core/sessions/marks.ts";
import { getSessionKey } from "../core/sessions/session.ts";
import { ARCHIVE, getArchivePath, listArchives, snapshotExtracted } from "../testing/archives.ts";
import { createHome, listFiles, NO_RETENTION_FLAGS, registerOmp, snapshotFiles } from "../testing/cli.ts";
import {
  chainEntries,
  createMessage,
  createPrompt,
  createResponse,
  createToolCall,
  createToolResult,
  createTwoTurns,
  HEADER,
  toJsonl,
  writeIdleFile,
} from "../testing/transcripts.ts";

test.each(["omp", "pi"])("archive then restore is exact for %s, and so is tar", async agent => {
  const { store, files, runJson } = createHome({ agent, varied: true });
  fs.chmodSync(files[0], 0o640);
  const before = snapshotFiles(store);
  const dryRun = await runJson("archive", ...NO_RETENTION_FLAGS);
  expect(snapshotFiles(store)).toEqual(before);
  const { archive } = await runJson(...ARCHIVE);
  expect([dryRun.archive.wouldArchive, archive.archived, archive.errors]).toEqual([5, 5, []]);
  expect(listFiles(path.join(store, "sessions"))).toHaveLength(1);
  expect(snapshotExtracted(store)).toEqual(before);
  expect((await runJson("restore", "--apply", ...listArchives(store))).restore.restored).toBe(5);
  expect(snapshotFiles(store)).toEqual(before);
});

test("an undo removes the archive directories that are empty, and no others", async () => {
  const { store, runJson } = createHome({ sessions: 0 });
  const files = ["p", "q"].map(name => writeIdleFile(createTwoTurns(), path.join(store, `sessions/${name}/a.jsonl`)));
  const { run } = await runJson(...ARCHIVE);
  await runJson("restore", files[0], "--apply");
  expect(fs.readdirSync(path.join(store, "archive/sessions"))).toEqual(["q"]);
  expect([(await runJson("undo", run, "--apply")).undo.errors, fs.readdirSync(store)]).toEqual([[], ["sessions"]]);
});

test("a session is archived however it ends, unless it is recently active or pinned", async () => {
  const { home, store, runJson } = createHome({ sessions: 0 });
  const writeSession = (name, ...entries) =>
    writeIdleFile(
      toJsonl([{ ...HEADER, id: name }, ...chainEntries(entries)]),
      path.join(store, `sessions/p/${name}.jsonl`),
    );
  writeSession("pending", createPrompt());
  writeSession("result", createToolResult("c"));
  writeSession("call", createResponse([createToolCall("c")]));
  writeSession("length", createResponse(undefined, { stopReason: "length" }));
  writeSession("none");
  writeSession("bash", createMessage("bashExecution", {}));
  for (const name of ["cold", "pinned", "parent", "fresh-parent"]) writeSession(name, createResponse());
  writeSession("aborted", createResponse([createToolCall("c")], { stopReason: "aborted" }));
  writeSession("parent/child", createPrompt());
  fs.utimesSync(writeSession("fresh-parent/child", createResponse()), new Date(), new Date());
  fs.utimesSync(writeSession("young", createResponse()), new Date(), new Date(Date.now() - 29 * 86_400_000));
  fs.writeFileSync(path.join(store, "session-pins.json"), '["pinned"]');
  const listSelected = async () =>
    (await runJson("archive", ...NO_RETENTION_FLAGS)).files
      .filter(({ status }) => status === "wouldArchive")
      .map(file => path.basename(file.path, ".jsonl"));
  expect(await listSelected()).toEqual([
    "aborted",
    "bash",
    "call",
    "cold",
    "length",
    "none",
    "parent",
    "pending",
    "result",
  ]);
  const unregisterOmp = registerOmp(home);
  expect(await listSelected()).toEqual([]);
  unregisterOmp();
  fs.writeFileSync(path.join(store, "session-pins.json"), '["pin');
  expect(await listSelected()).toEqual([]);
});

test("the newest 20 overall and the newest 10 of each project are retained", async () => {
  const { store, runJson } = createHome({ sessions: 0 });
  for (let age = 0; age < 36; age++) {
    const file = writeIdleFile(createTwoTurns(), path.join(store, `sessions/${age < 24 ? "a" : "b"}/${age}.jsonl`));
    fs.utimesSync(file, 1.6e9, 1.6e9 - age);
  }
  const { files } = await runJson("archive");
  expect(
    files.filter(({ status }) => status === "wouldArchive").map(file => path.basename(file.path, ".jsonl")),
  ).toEqual(["20", "21", "22", "23", "34", "35"]);
});

test("of sessions with one mtime, those with the latest names are the newest", async () => {
  const { store, runJson } = createHome({ sessions: 0 });
  for (let day = 10; day < 32; day++)
    writeIdleFile(createTwoTurns(), path.join(store, `sessions/a/2020-01-${day}.jsonl`));
  const { files } = await runJson("archive");
  expect(files.filter(({ status }) => status === "wouldArchive").map(file => path.basename(file.path))).toEqual([
    "2020-01-10.jsonl",
    "2020-01-11.jsonl",
  ]);
});

test("a directory with no sessions directory is not archived", async () => {
  const { home, runJson } = createHome({ sessions: 0 });
  writeIdleFile(createTwoTurns(), path.join(home, "loose/a.jsonl"));
  expect(
    (await runJson("archive", "--agent-dir", path.join(home, "loose"), ...NO_RETENTION_FLAGS)).files[0].reason,
  ).toContain("has no archive");
});

test("a line appended during the removal of the transcript rolls the archive back", async () => {
  const { store, files, runCli } = createHome({ sessions: 1, varied: true });
  const [before, content] = [snapshotFiles(store), fs.readFileSync(files[0], "utf8")];
  const { json } = await runCli([...ARCHIVE, "--json"], {
    fault: { call: "unlinkSync", on: "\\.jsonl$", before: 'fs.appendFileSync(args[0], "late\\n")' },
  });
  expect([json.files[0].reason, fs.readFileSync(files[0], "utf8")]).toEqual([
    "It changed after it was read.",
    `${content}late\n`,
  ]);
  expect(snapshotFiles(store)).toEqual({ ...before, [path.relative(store, files[0])]: expect.any(String) });
  expect(fs.existsSync(getArchivePath(files[0]))).toBe(false);
});

test("a session that grows while it is copied is skipped, and its copy is removed", async () => {
  const { store, files, runCli } = createHome({ sessions: 1 });
  const after = `fs.appendFileSync(${JSON.stringify(files[0])}, "late\\n")`;
  const { json } = await runCli([...ARCHIVE, "--json"], { fault: { call: "linkSync", on: "\\.zst$", after } });
  expect([json.files[0].reason, listFiles(store)]).toEqual(["It changed after it was read.", files]);
});

test.each(["session-pins.json", "pins.json"])("a run that defers its scan still applies %s", async name => {
  const { store, data, runJson } = createHome({ sessions: 0 });
  const file = writeIdleFile(createTwoTurns(), path.join(store, "sessions/p/a.jsonl"));
  if (name === "pins.json") setPinned(data, [getSessionKey(file, HEADER.id)], true);
  else fs.writeFileSync(path.join(store, name), JSON.stringify([HEADER.id]));
  expect((await runJson(...ARCHIVE)).archive).toMatchObject({ archived: 0, keptPinned: 1 });
});

test("selecting a session overrides the idle days and the newest rule, but not the 5-minute minimum", async () => {
  const { files, runJson } = createHome({ sessions: 2 });
  for (const [index, minutes] of [6, 4].entries()) fs.utimesSync(files[index], 0, Date.now() / 1_000 - minutes * 60);
  await runJson("archive", "--apply", ...files);
  expect(files.map(fs.existsSync)).toEqual([false, true]);
});
