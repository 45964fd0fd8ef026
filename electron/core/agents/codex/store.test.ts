import fs from "node:fs";
import path from "node:path";
import { zstdCompressSync } from "node:zlib";
import { expect, test } from "vitest";
import { createTurn, getThreadId, writeRollout } from "../../../testing/rollouts.ts";
import { createScratchDirectory, toJsonl, writeIdleFile } from "../../../testing/transcripts.ts";
import { createThreadState } from "../../actions/thread-state.ts";
import { scanStore } from "../../sessions/scan.ts";
import { scanFiles } from "../../sessions/scan-files.ts";
import { readEnvironment } from "../environment.ts";
import { codex } from "./agent.ts";

const worker = { ...createThreadState(), onProgress() {} };
const pool = { capacity: 1, run: (_name, input) => scanFiles(input, worker), warmUp() {} };
const dataDirectory = createScratchDirectory();

async function scanDirectory(directory) {
  const store = await scanStore([directory], { dataDirectory, environment: readEnvironment(), pool });
  const findSession = file => store.sessions.find(session => session.path === file);
  const rule = codex.createSkipRule(store.sessions, readEnvironment());
  return { ...store, findSession, getReason: (file, action) => rule(findSession(file), action)?.message };
}

const createBaseMeta = number => ({ history_base: { thread_id: getThreadId(number) } });

test("a home lists each file once, and a large tree as one entry", async () => {
  const home = createScratchDirectory();
  const rollouts = [writeRollout(home, 1), writeRollout(home, 2, { tree: "archived_sessions" })];
  for (const name of ["state_5.sqlite-wal", ".tmp/a/b", "packages/a/codex", "config.toml", "sessions/2026/a.seek.zst"])
    writeIdleFile("x", path.join(home, name));
  const { sessions, otherFiles } = await scanDirectory(home);
  expect(sessions.map(session => session.path).sort()).toEqual(rollouts.sort());
  expect(Object.fromEntries(otherFiles.map(file => [path.relative(home, file.path), file.kind]))).toEqual({
    "state_5.sqlite-wal": "database",
    ".tmp": "cache",
    packages: "program",
    "config.toml": "settings",
    "sessions/2026/a.seek.zst": "unknown",
  });
  expect((await scanDirectory(path.join(home, "archived_sessions"))).sessions).toMatchObject([
    { agentDirectory: home },
  ]);
});

test("a renamed thread has its new title although its rollout is indexed", async () => {
  const home = createScratchDirectory();
  const file = writeRollout(home, 1);
  for (const names of [["first"], ["first", "second"], []]) {
    const entries = names.map(name => ({ id: getThreadId(1), thread_name: name }));
    fs.writeFileSync(path.join(home, "session_index.jsonl"), `torn\n${toJsonl(entries)}`);
    expect((await scanDirectory(home)).findSession(file).summary.title).toBe(names.at(-1) ?? "go");
  }
});

test("a reverted thread is one session, and no rollout that another needs can be deleted", async () => {
  const home = createScratchDirectory();
  const first = writeRollout(home, 1, { records: createTurn("original") });
  const current = writeRollout(home, 1, { revert: 2, meta: createBaseMeta(1), tree: "sessions/2026/09/02" });
  const before = await scanDirectory(home);
  expect(before.findSession(first).parent).toBe(before.findSession(current));
  expect(before.findSession(current)).toMatchObject({ attachments: [first], summary: { title: "original" } });
  expect([first, current].map(file => before.getReason(file, "delete"))).toEqual([expect.any(String), undefined]);
  for (const baseNumber of [1, 2]) {
    const fork = writeRollout(home, 3, { meta: createBaseMeta(baseNumber), tree: "archived_sessions" });
    const { getReason } = await scanDirectory(home);
    expect([getReason(current, "delete"), getReason(fork, "delete")]).toEqual([
      expect.stringContaining(getThreadId(3)),
      undefined,
    ]);
  }
});

test("a missing base is damage, and an unreadable later rollout may be a fork", async () => {
  const home = createScratchDirectory();
  const file = writeRollout(home, 2, { meta: createBaseMeta(1) });
  expect((await scanDirectory(home)).findSession(file).summary.damage).toContain("cannot resume");
  const unreadable = `${writeRollout(home, 3)}.zst`;
  fs.renameSync(unreadable.slice(0, -4), unreadable);
  expect((await scanDirectory(home)).getReason(file, "delete")).toContain(unreadable);
  writeRollout(home, 1, { tree: "archived_sessions" });
  expect((await scanDirectory(path.dirname(file))).findSession(file).summary.damage).toBeUndefined();
});

test.each([
  [true, ["cli", "0.152.1", 0]],
  [true, ["cli", "1.0.0-alpha.1", 0]],
  [false, ["cli", "0.152.1-alpha.2", 0]],
  [false, ["cli", "0.99.0", 0]],
  [false, ["cli", "", 0]],
  [true, ["cli", "0.140.0", 5], ["cli", "0.160.0", 0]],
  [false, ["cli", "0.160.0", 5], ["cli", "0.140.0", 0]],
  [false, ["app", "0.150.0", 29], ["cli", "0.160.0", 0]],
  [true, ["app", "0.150.0", 31], ["cli", "0.160.0", 0]],
])("compressing is allowed: %s, after %j and %j", async (isAllowed, ...rollouts) => {
  const home = createScratchDirectory();
  const [file] = rollouts.map(([originator, version, ageDays], index) => {
    const rollout = writeRollout(home, index + 1, { meta: { originator, cli_version: version } });
    fs.utimesSync(rollout, 0, 1.7e9 - ageDays * 86_400);
    return rollout;
  });
  expect((await scanDirectory(home)).getReason(file, "compress")).toEqual(
    isAllowed ? undefined : expect.stringContaining("0.152.1"),
  );
});

test("rollouts in any directory are read as Codex's, and not changed", async () => {
  const directory = createScratchDirectory();
  const [plain, other] = [1, 2].map(number => writeRollout(directory, number, { tree: "backup" }));
  fs.writeFileSync(`${other}.zst`, zstdCompressSync(fs.readFileSync(other)));
  fs.rmSync(other);
  const expected = { agent: "codex", summary: { title: "go" }, moveSkipReason: { code: "unsupported" } };
  expect((await scanDirectory(directory)).sessions).toMatchObject([expected, expected]);
  expect((await scanDirectory(plain)).sessions).toMatchObject([expected]);
});

test("databases that sqlite_home moved are counted, without the other files in their directory", () => {
  const homeDirectory = createScratchDirectory();
  const [database] = ["state_5.sqlite", "notes.txt"].map(name =>
    writeIdleFile("x", path.join(homeDirectory, "db", name)),
  );
  writeIdleFile('sqlite_home = "~/db"\n', path.join(homeDirectory, ".codex/config.toml"));
  expect(codex.getExtraDirectories({ homeDirectory, variables: {} })).toEqual([{ path: database, kind: "database" }]);
});
