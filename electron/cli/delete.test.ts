import { createHash, randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { createHome, KILL, listFiles, registerOmp, snapshotFiles } from "../testing/cli.ts";
import { getThreadId, writeRollout } from "../testing/rollouts.ts";
import { createTwoTurns, writeIdleFile } from "../testing/transcripts.ts";

function writeBlob(store) {
  const content = randomBytes(2_000);
  const hash = createHash("sha256").update(content).digest("hex");
  return { file: writeIdleFile(content, path.join(store, "blobs", hash)), reference: `blob:sha256:${hash}` };
}

function createSessionWithAttachments() {
  const home = createHome({ sessions: 2 });
  const blob = writeBlob(home.store);
  const file = writeIdleFile(createTwoTurns(blob.reference), path.join(home.store, "sessions/p/a.jsonl"));
  const attachments = ["a/Scout.jsonl", "a/logs/bash.log", "a.jsonl.1f.bak"].map(name =>
    writeIdleFile(createTwoTurns(), path.join(home.store, "sessions/p", name)),
  );
  fs.chmodSync(attachments[1], 0o640);
  return { ...home, file, attachments, blob, before: snapshotFiles(home.store) };
}

test("delete removes a session with its attachments, and undo restores it with its blobs", async () => {
  const { store, file, files, blob, before, runJson } = createSessionWithAttachments();
  expect([(await runJson("delete", file)).delete.wouldDelete, snapshotFiles(store)]).toEqual([1, before]);
  expect((await runJson("delete", file, "--apply")).delete).toMatchObject({ deleted: 1, errors: [] });
  expect(listFiles(store)).toEqual([blob.file, ...files].sort());
  fs.rmSync(blob.file);
  expect((await runJson("undo", "--apply")).undo).toMatchObject({ undone: 1, errors: [] });
  expect(snapshotFiles(store)).toEqual(before);
});

test.each([
  ["with the undo data saved", { call: "renameSync", on: "\\.undo$", after: KILL }],
  ["after the transcript is removed", { call: "unlinkSync", on: "a\\.jsonl$", after: KILL }],
  ["among the attachments", { call: "renameSync", on: "bash\\.log$", after: KILL }],
])("a deletion that is killed %s can be undone", async (_name, fault) => {
  const { store, file, before, runCli } = createSessionWithAttachments();
  expect((await runCli(["delete", file, "--apply"], { fault })).signal).toBe("SIGKILL");
  await runCli(["undo", "--apply"]);
  expect(snapshotFiles(store)).toEqual(before);
});

test("undo of a deletion overwrites no new file", async () => {
  const { file, runJson } = createSessionWithAttachments();
  await runJson("delete", file, "--apply");
  fs.writeFileSync(file, "new turn\n");
  expect((await runJson("undo", "--apply")).undo.errors).toEqual([expect.stringContaining("already exists")]);
  expect(fs.readFileSync(file, "utf8")).toBe("new turn\n");
});

test("delete skips a session that is in use or pinned, and a file that is no session", async () => {
  const { home, store, file, attachments, blob, runJson } = createSessionWithAttachments();
  const getReason = async target => (await runJson("delete", target, "--apply")).files[0].reason;
  const unregisterOmp = registerOmp(home);
  expect(await getReason(file)).toContain("omp is running");
  unregisterOmp();
  expect(await getReason(attachments[0])).toContain("session that it belongs to");
  expect(await getReason(blob.file)).toContain("does not delete");
  fs.appendFileSync(attachments[1], "x");
  expect(await getReason(file)).toContain("last 5 minutes");
  fs.writeFileSync(path.join(store, "session-pins.json"), '["s1"]');
  expect(await getReason(file)).toContain("pinned");
  expect([file, blob.file, ...attachments].filter(fs.existsSync)).toHaveLength(5);
});

test("a session is selected by its id or a unique prefix of it", async () => {
  const { files, runJson } = createHome({ sessions: 20, sessionBytes: [5_000, 6_000] });
  const ids = files.map(file => /_(\w+)\.jsonl$/.exec(file)[1]);
  expect((await runJson("delete", ids[0], ids[1].slice(0, 8))).files.map(file => file.path)).toEqual(
    files.slice(0, 2).sort(),
  );
  const sharedPrefix = ids.map(id => id[0]).find((first, index, all) => all.indexOf(first) !== index);
  expect((await runJson("delete", sharedPrefix)).error).toMatch(/matches \d+ sessions/);
  expect((await runJson("delete", "")).error).toContain("No session has the id");
});

/** A Codex session, its fork, and a fork of that fork. */
function createForkChain() {
  const home = createHome({ sessions: 0 });
  const store = path.join(home.home, ".codex");
  const createMeta = number => (number > 1 ? { history_base: { thread_id: getThreadId(number - 1) } } : {});
  const files = [1, 2, 3].map(number => writeRollout(store, number, { meta: createMeta(number) }));
  const getStatuses = async (args, options = {}) =>
    (await home.runCli(["delete", ...args, "--json"], options)).json.files.map(file => file.status);
  return { ...home, files, getStatuses, sessionsDirectory: path.join(store, "sessions") };
}

test("one run deletes a Codex session with all of its forks, and one undo restores them", async () => {
  const { files, sessionsDirectory, getStatuses, runJson } = createForkChain();
  const before = snapshotFiles(sessionsDirectory);
  expect(await getStatuses(files.slice(0, 2))).toEqual(["skipped", "skipped"]);
  expect(await getStatuses(files)).toEqual(Array(3).fill("wouldDelete"));
  expect([await getStatuses([...files, "--apply"]), listFiles(sessionsDirectory)]).toEqual([
    Array(3).fill("deleted"),
    [],
  ]);
  await runJson("undo", "--apply");
  expect(snapshotFiles(sessionsDirectory)).toEqual(before);
});

test("a base is not deleted if its selected fork is moved after the plan", async () => {
  const { files, getStatuses } = createForkChain();
  const after = `fs.renameSync(...${JSON.stringify([files[2], files[2].replace("09/01/", "")])})`;
  const fault = { call: "openSync", on: "rollout-maintenance\\.lock$", after };
  expect(await getStatuses([...files, "--apply"], { fault })).toEqual(Array(3).fill("skipped"));
  expect(files.filter(fs.existsSync)).toEqual(files.slice(0, 2));
});

test("--delete-stale deletes only unreferenced idle blobs and copies that are a prefix of their session", async () => {
  const { home, store, runJson } = createHome({ sessions: 0 });
  const [inSession, inUpperCase, external, recent, unreferenced] = Array.from({ length: 5 }, () => writeBlob(store));
  const content = createTwoTurns(`${inSession.reference} ${inUpperCase.reference.toUpperCase()}`);
  const session = path.join(store, "sessions/p/a.jsonl");
  writeIdleFile(content, session);
  fs.utimesSync(session, new Date(), new Date());
  const prefixCopy = writeIdleFile(content.slice(0, 200), `${session}.1f.bak`);
  writeIdleFile(`${content.slice(0, 200)}other`, `${session}.2f.bak`);
  const externalSession = writeIdleFile(createTwoTurns(external.reference), path.join(home, "elsewhere/b.jsonl"));
  writeIdleFile(externalSession, path.join(store, "custom-session-files/1"));
  writeIdleFile("", `${recent.file}.png`);
  fs.utimesSync(`${recent.file}.png`, new Date(), new Date());
  const [before, filesBefore] = [snapshotFiles(store), listFiles(store)];

  expect([(await runJson("clean", "--apply")).clean.changed, snapshotFiles(store)]).toEqual([0, before]);
  await runJson("clean", "--delete-stale", "--apply");
  expect(filesBefore.filter(file => !fs.existsSync(file))).toEqual([unreferenced.file, prefixCopy]);
  await runJson("undo", "--apply");
  expect(snapshotFiles(store)).toEqual(before);

  writeIdleFile("not gzip", path.join(store, "archive/sessions/p/c.jsonl.gz"));
  expect((await runJson("clean", "--delete-stale", "--apply")).clean.errors.join()).toContain(
    "No stale file is deleted",
  );
  expect(fs.existsSync(unreferenced.file)).toBe(true);
});
