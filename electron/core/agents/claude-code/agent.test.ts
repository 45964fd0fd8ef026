import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createSessionId, SESSION_ID, TRANSCRIPT, writeFiles } from "../../../testing/claude-code.ts";
import { createHome, listFiles } from "../../../testing/cli.ts";
import { writeClaudeSampleStore } from "../../app/samples/claude-sample-store.ts";
import { FileWalker } from "../../files/file-walker.ts";
import { readEnvironment } from "../environment.ts";
import { readStatFields } from "../processes.ts";
import { findDirectoryAgent } from "../registry.ts";
import { claudeCode } from "./agent.ts";
import { getRetentionDays } from "./retention.ts";

const environment = readEnvironment();
const SESSION = `projects/-work/${SESSION_ID}`;
const ARCHIVE = `archive/${SESSION}.tar.zst`;
const OTHER_ID = createSessionId(2);

const locateFile = (agentDirectory, name) =>
  ({ agent: "claude-code", agentDirectory, path: path.join(agentDirectory, name) }) as const;

function listDirectory(agentDirectory, walker = new FileWalker()) {
  const files = [...claudeCode.listFiles({ agent: "claude-code", agentDirectory }, walker, environment)].filter(
    Boolean,
  );
  return Object.fromEntries(files.map(file => [path.relative(agentDirectory, file.path), file]));
}

test("an agent directory is recognized under any name, and a user's projects directory is not", () => {
  const findAgent = files => findDirectoryAgent(writeFiles(files), environment);
  expect(findAgent({ [`${SESSION}.jsonl`]: "", "sessions/1.json": "" })).toBe("claude-code");
  expect(findAgent({ [ARCHIVE]: "" })).toBe("claude-code");
  expect(findAgent({ [`projects/shop/${SESSION_ID}.jsonl`]: "", "projects/-old/data.jsonl": "" })).toBeUndefined();
});

test("a session has its attachments and subagents, and every other file has a kind", () => {
  const attachments = [
    SESSION,
    `projects/-worktree/${SESSION_ID}`,
    `file-history/${SESSION_ID}`,
    `debug/${SESSION_ID}.txt`,
  ];
  const others = {
    [`projects/-work/${OTHER_ID}`]: "orphan",
    [`debug/${OTHER_ID}.txt`]: "orphan",
    "projects/-work/memory": "settings",
    "tasks/shared-list": "settings",
    plugins: "program",
    novel: "unknown",
  };
  const directory = writeFiles({
    [`${SESSION}.jsonl`]: TRANSCRIPT,
    [`${SESSION}/subagents/agent-a1.jsonl`]: TRANSCRIPT,
    [`${SESSION}/subagents/workflows/journal.jsonl`]: "1",
    [`${attachments[1]}/tool-results/a.txt`]: "22",
    [`${attachments[2]}/a@v1`]: "4444",
    [attachments[3]]: "88888888",
    [`archive/projects/-work/${createSessionId(3)}.tar.zst`]: "",
    ...Object.fromEntries(
      Object.keys(others).map(name => [name.endsWith(".txt") ? name : `${name}/agent-a.jsonl`, ""]),
    ),
  });
  const listed = listDirectory(directory);
  const session = listed[`${SESSION}.jsonl`];
  expect(session.attachments.toSorted()).toEqual(attachments.map(name => path.join(directory, name)).sort());
  expect(session.artifactBytes).toBe(15);
  expect(listed[`${SESSION}/subagents/agent-a1.jsonl`].parent).toBe(session);
  expect(listed[`archive/projects/-work/${createSessionId(3)}.tar.zst`]).toMatchObject({
    isArchived: true,
    activePath: path.join(directory, `projects/-work/${createSessionId(3)}.jsonl`),
  });
  const kinds = Object.entries(listed).flatMap(([name, { kind }]) => (kind ? [[name, kind]] : []));
  expect(Object.fromEntries(kinds)).toEqual(others);
});

test("the files of a session that another agent directory lists are no orphans", () => {
  const [first, second] = [writeFiles({ [`${SESSION}.jsonl`]: "" }), writeFiles({ [`debug/${SESSION_ID}.txt`]: "" })];
  fs.symlinkSync(path.join(first, "projects"), path.join(second, "projects"));
  const walker = new FileWalker();
  listDirectory(first, walker);
  expect(Object.values(listDirectory(second, walker))).toMatchObject([{ kind: "unknown" }]);
  const [lock, sharedLock] = [first, second].flatMap(directory => claudeCode.getRunLocks(directory, environment));
  using _held = lock.acquire();
  expect(() => sharedLock.acquire()).toThrow("locked");
});

test("a scan counts every byte of the samples, and reads a renamed transcript in any directory", async () => {
  const { home, runJson } = createHome({ sessions: 0 });
  const directory = path.join(home, ".claude");
  const files = writeClaudeSampleStore(directory, { sessions: 3, sessionBytes: [20_000, 40_000], varied: true });
  const sessionFiles = listFiles(directory).filter(file => path.basename(file) !== "settings.json");
  const scan = await runJson("scan");
  expect(scan.files.map(row => row.path).sort()).toEqual(files.toSorted());
  expect(scan.files.reduce((sum, row) => sum + row.size, 0)).toBe(
    sessionFiles.reduce((sum, file) => sum + fs.statSync(file).size, 0),
  );
  const loose = await runJson("scan", "--agent-dir", writeFiles({ "export.jsonl": TRANSCRIPT }));
  expect(loose.files).toMatchObject([{ agent: "claude-code", title: "Hello", project: "/work" }]);
});

async function findOpenFiles(record, procDirectory = environment.procDirectory) {
  const text = typeof record === "string" ? record : JSON.stringify({ sessionId: SESSION_ID, ...record });
  const directory = writeFiles({ "sessions/1.json": text, "sessions/1.key": "secret" });
  const open = await claudeCode.findOpenSessions([directory], { ...environment, procDirectory });
  const names = [`${SESSION}.jsonl`, `${SESSION}/subagents/agent-a1.jsonl`, `projects/-work/${OTHER_ID}.jsonl`];
  return names.map(name => open.getSkipReason(locateFile(directory, name), "archive")?.code === "live");
}

test.runIf(process.platform === "linux")("a session is open while the process in its record runs", async () => {
  const child = spawn("sleep", ["60"]);
  onTestFinished(() => void child.kill());
  const record = { pid: child.pid, procStart: readStatFields(`/proc/${child.pid}`)[19] };
  expect(await findOpenFiles(record, "/proc")).toEqual([true, true, false]);
  expect(await findOpenFiles({ ...record, procStart: "1" }, "/proc")).toEqual([false, false, false]);
  child.kill();
  await once(child, "exit");
  expect(await findOpenFiles(record, "/proc")).toEqual([false, false, false]);
});

test("a record that cannot be checked counts as live, also at the moment of a removal", async () => {
  expect(await findOpenFiles({ pid: 1, pidDomain: "other:machine" })).toEqual([true, true, false]);
  expect(await findOpenFiles('{"pid":')).toEqual([true, true, true]);
  const session = locateFile(writeFiles({ "sessions/1.json": "", [`${SESSION}.jsonl`]: "" }), `${SESSION}.jsonl`);
  await expect(claudeCode.withWriteLock(session, () => fs.rmSync(session.path), environment)).rejects.toThrow("1.json");
  expect(fs.existsSync(session.path)).toBe(true);
});

test("a restore is skipped if another bucket has the session's id", () => {
  const getSkipReason = bucket => {
    const directory = writeFiles({ [ARCHIVE]: "", [`projects/${bucket}/${SESSION_ID}.jsonl`]: "" });
    return claudeCode.createSkipRule([], environment)(locateFile(directory, ARCHIVE), "restore");
  };
  expect(getSkipReason("-work")).toBeUndefined();
  expect(getSkipReason("-moved").message).toContain("-moved");
});

const formatPeriod = days => JSON.stringify({ cleanupPeriodDays: days });

test.each([
  [30, {}],
  [90, { ".claude/settings.json": formatPeriod(90), "shop/.claude/settings.json": "{ invalid" }],
  [7, { ".claude/settings.json": formatPeriod(90), "shop/.claude/settings.local.json": formatPeriod(7) }],
  [30, { "shop/.claude/settings.json": formatPeriod(90) }],
  [60, { ".claude/settings.json": formatPeriod(5), "managed/managed-settings.json": formatPeriod(60) }],
  [9, { "managed/managed-settings.json": formatPeriod(3), "managed/managed-settings.d/a.json": formatPeriod(9) }],
  [1, { ".claude/settings.json": formatPeriod(0) }],
  [1, { ".claude/settings.json": '{"cleanupPeriodDays": 90,' }],
  [1, { ".claude/settings.json": formatPeriod(90), "managed/managed-settings.json/unreadable": "" }],
])("the retention is %i days with %j", (expectedDays, files) => {
  const homeDirectory = writeFiles(files);
  writeFiles(
    { ".claude.json": JSON.stringify({ projects: { [path.join(homeDirectory, "shop")]: {} } }) },
    homeDirectory,
  );
  const [directory, managedDirectory] = [".claude", "managed"].map(name => path.join(homeDirectory, name));
  expect(getRetentionDays(directory, { ...environment, homeDirectory }, managedDirectory)).toBe(expectedDays);
});

test("a resume sets CLAUDE_CONFIG_DIR unless the session is in the default directory", () => {
  const createSession = agentDirectory => ({
    agentDirectory,
    activePath: path.join(agentDirectory, `${SESSION}.jsonl`),
  });
  const session = createSession(path.join(environment.homeDirectory, ".claude"));
  expect(claudeCode.getResumeCommand(session)).toEqual(["claude", `--resume=${SESSION_ID}`]);
  expect(claudeCode.getResumeVariables(session, environment)).toEqual({});
  expect(claudeCode.getResumeVariables(createSession("/copy"), environment)).toEqual({ CLAUDE_CONFIG_DIR: "/copy" });
});
