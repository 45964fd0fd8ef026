import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { zstdCompressSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { writeCodexSampleStore } from "../core/app/samples/codex-sample-store.ts";
import { SeededRandom } from "../core/app/samples/seeded-random.ts";
import { createHome, getFingerprint, KILL, listFiles, readContent, STRESS } from "../testing/cli.ts";
import {
  acquireLock,
  acquireThreadLock,
  createRecord,
  createTurn,
  getThreadId,
  writeRollout,
} from "../testing/rollouts.ts";
import { writeIdleFile } from "../testing/transcripts.ts";

const COMPRESS = ["compress", "--apply", "--json"];

function createCodexHome(sessions = 0) {
  const home = createHome({ sessions: 0 });
  const store = path.join(home.home, ".codex");
  const files = writeCodexSampleStore(store, { sessions, sessionBytes: [40_000, 200_000] });
  const listRollouts = () => listFiles(store).filter(file => /rollout-2/.test(file));
  const readRollouts = () => Object.fromEntries(listRollouts().map(file => [file, getFingerprint(file)]));
  const getReasons = async (args = [], options = {}) =>
    (await home.runCli([...COMPRESS, ...args], options)).json.files.flatMap(file => file.reason ?? []);
  return { ...home, store, files, listRollouts, readRollouts, getReasons };
}

const addExtension = rollouts =>
  Object.fromEntries(Object.entries(rollouts).map(([file, value]) => [`${file}.zst`, value]));

test("compress keeps content, mode and mtime, and both restore and undo reverse it", async () => {
  const { store, files, runCli, runJson, readRollouts } = createCodexHome(3);
  fs.chmodSync(files[0], 0o640);
  writeRollout(store, 1, { tree: "archived_sessions", records: [createRecord("x", "y".repeat(9_000)), "{torn"] });
  const before = readRollouts();
  await runJson("compress");
  expect([readRollouts(), fs.readdirSync(store)]).toEqual([before, ["archived_sessions", "sessions"]]);
  const result = (await runCli(COMPRESS)).json;
  expect(readRollouts()).toEqual(addExtension(before));
  await runJson("restore", files[0], "--apply");
  expect(readRollouts()[files[0]]).toBe(before[files[0]]);
  await runJson("undo", result.run, "--apply");
  expect(readRollouts()).toEqual(before);
});

test("scan forecasts no reclaimable archive bytes for Codex, and undo counts sessions", async () => {
  const { runCli, runJson } = createCodexHome(2);
  expect((await runJson("scan")).scan).toMatchObject({ transcripts: 2, archiveBytes: 0 });
  await runCli(COMPRESS);
  expect((await runCli(["undo"])).stdout).toContain("Would put back 2 sessions");
});

test.each([2_400_000, 6_000_000])("repeats of %d bytes are found, in one frame that records its size", async length => {
  const { store, runCli } = createCodexHome();
  const image = new SeededRandom(1).nextBytes(length, "base64");
  const file = writeRollout(store, 1, { records: Array(2).fill(createRecord("compacted", { image })) });
  const [before, { size }] = [getFingerprint(file), fs.statSync(file)];
  await runCli(COMPRESS);
  const frame = fs.readFileSync(`${file}.zst`);
  // A single segment, whose window is the content size, and a checksum.
  expect([frame[4], frame.readUInt32LE(5), getFingerprint(`${file}.zst`)]).toEqual([0b10100100, size, before]);
  expect(frame.length).toBeLessThan(length * 1.1);
});

test("selecting a session overrides the idle days for all its files, but not the 5-minute minimum", async () => {
  const { store, getReasons, listRollouts } = createCodexHome();
  const files = [
    writeRollout(store, 1),
    writeRollout(store, 1, { revert: 2, meta: { history_base: { thread_id: getThreadId(1) } } }),
  ];
  fs.utimesSync(files[1], 0, Date.now() / 1_000 - 200);
  expect(await getReasons([files[1]])).toEqual([expect.stringContaining("5 minutes")]);
  fs.utimesSync(files[1], 0, Date.now() / 1_000 - 400);
  expect([await getReasons(), listRollouts()]).toEqual([files.map(() => expect.stringContaining("7 days")), files]);
  await getReasons([files[1]]);
  expect(listRollouts()).toEqual(files.map(file => `${file}.zst`));
});

test("show joins a fork of a reverted thread with its compressed bases, without the withdrawn turn", async () => {
  const { store, runCli, runJson } = createCodexHome();
  const createBaseMeta = (number, file) => ({
    history_base: { thread_id: getThreadId(number), end_byte_offset: fs.statSync(file).size },
  });
  const meta = createBaseMeta(1, writeRollout(store, 1, { records: createTurn("first") }));
  writeRollout(store, 1, { records: [...createTurn("first"), ...createTurn("withdrawn")] });
  const reverted = writeRollout(store, 1, { revert: 2, meta, records: createTurn("second") });
  writeRollout(store, 3, { meta: createBaseMeta(2, reverted), records: createTurn("third") });
  await runCli(COMPRESS);
  const readPrompts = async number =>
    (await runJson("show", getThreadId(number))).messages.flatMap(({ role, text }) => (role === "user" ? text : []));
  expect([await readPrompts(1), await readPrompts(3)]).toEqual([
    ["first", "second"],
    ["first", "second", "third"],
  ]);
});

describe("a rollout is skipped", () => {
  test("if it is locked in any known home, open, or hard-linked, but not for a released lock", async () => {
    const { home, store, getReasons, listRollouts } = createCodexHome();
    const files = [1, 2, 3, 4, 5].map(number => writeRollout(store, number));
    const launcherHome = path.join(home, "launcher");
    using _own = acquireThreadLock(store, 1);
    using _other = acquireThreadLock(launcherHome, 2);
    fs.symlinkSync(path.join(store, "sessions"), path.join(launcherHome, "sessions"));
    await using _open = await fs.promises.open(files[2], "a");
    fs.linkSync(files[3], path.join(home, "link"));
    acquireThreadLock(store, 5)[Symbol.dispose]();
    const reasons = await getReasons([], { env: { CODEX_HOME: launcherHome, BALLAST_PROC_DIRECTORY: "" } });
    expect(reasons.join()).toMatch(new RegExp(`(?=.*Codex has)(?=.*Process ${process.pid})(?=.*hard links)`));
    expect(listRollouts()).toEqual([...files.slice(0, 4), `${files[4]}.zst`]);
  });

  test("if a process has it open under another path, but not for an open copy", async () => {
    const { home, store, getReasons, listRollouts } = createCodexHome();
    const files = [1, 2].map(number => writeRollout(store, number));
    // As under a bind mount, the descriptor's path does not resolve to the rollout's by name alone.
    const alias = path.join(home, path.basename(files[0]));
    fs.symlinkSync(files[0], alias);
    const descriptors = path.join(home, "proc/77/fd");
    fs.mkdirSync(descriptors, { recursive: true });
    fs.symlinkSync(alias, path.join(descriptors, "3"));
    fs.symlinkSync(writeRollout(path.join(home, "copy"), 2), path.join(descriptors, "4"));
    const reasons = await getReasons([], { env: { BALLAST_PROC_DIRECTORY: path.join(home, "proc") } });
    expect([reasons, listRollouts()]).toEqual([["Process 77 has this session open."], [files[0], `${files[1]}.zst`]]);
  });

  test.each([".tmp/rollout-maintenance.lock", "thread-writer-locks/.coordination.lock"])(
    "while %s is held",
    async name => {
      const { store, files, getReasons, listRollouts } = createCodexHome(1);
      using _lock = acquireLock(store, name);
      expect([await getReasons(), listRollouts()]).toEqual([[expect.stringContaining(name)], files]);
    },
  );

  test("if Codex loads it just before the coordination lock is taken", async () => {
    const { store, getReasons, listRollouts } = createCodexHome();
    const file = writeRollout(store, 1);
    using _lock = acquireLock(store, "held");
    const lockFile = path.join(store, "thread-writer-locks", `${getThreadId(1)}.lock`);
    const before = `fs.renameSync(${JSON.stringify(path.join(store, "held"))}, ${JSON.stringify(lockFile)})`;
    const reasons = await getReasons([], { fault: { call: "openSync", on: "coordination", before } });
    expect([reasons, listRollouts()]).toEqual([[expect.stringContaining("Codex has")], [file]]);
  });

  test("if it grows as its copy is published", async () => {
    const { files, getReasons, listRollouts } = createCodexHome(1);
    const fault = { call: "linkSync", on: "zst$", after: "fs.appendFileSync(args[1].slice(0, -4), '{}\\n')" };
    expect([await getReasons([], { fault }), listRollouts()]).toEqual([[expect.stringContaining("changed")], files]);
  });

  test.each([
    ["is truncated", "fs.ftruncateSync(fd, fs.fstatSync(fd).size - 4)", "truncated"],
    ["has a changed byte", "fs.writeSync(fd, 'XX', 2000)", "corrupt"],
    ["fills the disk", "throw Object.assign(new Error(), { code: 'ENOSPC' })", "disk is full"],
  ])("if its copy %s", async (_name, script, expected) => {
    const { files, getReasons, listRollouts } = createCodexHome(1);
    const after = `const write = fs.writeFileSync;
      fs.writeFileSync = (fd, bytes, options) => { write(fd, bytes, options); if (bytes[0] === 0x28) { ${script} } };`;
    const reasons = await getReasons([], { fault: { call: "openSync", on: "zst.*tmp$", after } });
    expect([reasons, listRollouts()]).toEqual([[expect.stringContaining(expected)], files]);
  });
});

test("a line that is appended as the source is removed is kept", async () => {
  const { files, runCli } = createCodexHome(1);
  const expected = `${fs.readFileSync(files[0])}{}\n`;
  await runCli(COMPRESS, {
    fault: { call: "unlinkSync", on: "jsonl$", before: "fs.appendFileSync(args[0], '{}\\n')" },
  });
  await runCli(["restore", files[0], "--apply"]);
  expect(fs.readFileSync(files[0], "utf8")).toBe(expected);
});

test.each(["compress", "restore"])(
  "with both forms, %s removes the .zst only if the plain file contains all of it",
  async command => {
    const { files, runCli, listRollouts } = createCodexHome(2);
    const contents = files.map(file => fs.readFileSync(file));
    writeIdleFile(zstdCompressSync(contents[0].subarray(0, 9_000)), `${files[0]}.zst`);
    writeIdleFile(zstdCompressSync(`${contents[1]}{}\n`), `${files[1]}.zst`);
    expect((await runCli([command, ...files, "--apply"])).stdout).toContain("lines that the other lacks");
    const remaining = command === "compress" ? `${files[0]}.zst` : files[0];
    expect(listRollouts()).toEqual([remaining, files[1], `${files[1]}.zst`].sort());
    expect(readContent(remaining).equals(contents[0])).toBe(true);
  },
);

describe("a complete copy exists after a kill, and the next run completes", () => {
  /** Runs `interrupt` on a compress and then on a restore. */
  async function interruptCompressAndRestore({ files, runCli, readRollouts }, interrupt) {
    const plain = readRollouts();
    for (const [args, expected] of [
      [COMPRESS, addExtension(plain)],
      [["restore", ...files, "--apply"], plain],
    ]) {
      await interrupt(args);
      const current = readRollouts();
      for (const file of files) {
        const copies = [current[file], current[`${file}.zst`]].filter(Boolean);
        expect(new Set(copies)).toEqual(new Set([plain[file]]));
      }
      await runCli(args);
      expect(readRollouts()).toEqual(expected);
    }
  }

  test.each([
    { call: "openSync", on: "rollout-2.*tmp$", after: KILL },
    { call: "linkSync", on: "rollout-2", before: KILL },
    { call: "linkSync", on: "rollout-2", after: KILL },
    { call: "unlinkSync", on: "jsonl(\\.zst)?$", before: KILL },
    { call: "unlinkSync", on: "jsonl(\\.zst)?$", after: KILL },
  ])("at $call of $on (%#)", async fault => {
    const home = createCodexHome(3);
    await interruptCompressAndRestore(home, async args =>
      expect((await home.runCli(args, { fault })).signal).toBe("SIGKILL"),
    );
  });

  test("at random times", { timeout: 1_800_000 }, async () => {
    const home = createCodexHome(40);
    const random = new SeededRandom(4);
    let killCount = 0;
    while (killCount < (STRESS ? 120 : 4)) {
      await interruptCompressAndRestore(home, async args => {
        const initial = home.listRollouts().join();
        const { child, exited } = home.startCli(args);
        // The delay starts at the first change, so that no kill is spent on Node's start.
        while (child.exitCode === null && home.listRollouts().join() === initial) await sleep(1);
        await sleep(random.next() * 150);
        child.kill("SIGKILL");
        if ((await exited).signal) killCount++;
      });
    }
  });
});
