import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { expect, test } from "vitest";
import { createHome, listFiles, snapshotFiles } from "../testing/cli.ts";
import { IDLE_MTIME } from "../testing/transcripts.ts";

const STRIP = ["strip", "--apply", "--json"];
const createError = fields => `Object.assign(new Error("injected"), ${JSON.stringify(fields)})`;
/** Runs `script` in each thread before its first temporary file. */
const createPreStagingFault = script => ({ call: "statfsSync", on: "sessions", before: script });

test("a failed listing of undo data is not treated as empty", async () => {
  const { store, runCli, runJson } = createHome();
  const before = snapshotFiles(store);
  await runJson("strip", "--apply");
  for (const nth of [1, 2, 3]) {
    await runCli(["scan"], {
      fault: { call: "readdirSync", on: "undo.strip-", nth, before: `throw ${createError({ code: "EIO" })}` },
    });
  }
  await runJson("undo", "--apply");
  expect(snapshotFiles(store)).toEqual(before);
});

test.each([
  ["EINVAL", 0],
  ["EIO", 1],
])("a directory sync that fails with %s still counts the change", async (code, errorCount) => {
  const { runCli } = createHome({ sessions: 1 });
  const script = `const open = fs.openSync;
    fs.openSync = (file, ...rest) => fs.statSync(file, { throwIfNoEntry: false })?.isDirectory()
      ? ${code === "EINVAL" ? 'open("/dev/null", "r")' : `(() => { throw ${createError({ code })} })()`} : open(file, ...rest)`;
  const { json } = await runCli([...STRIP, "--no-undo"], { fault: createPreStagingFault(script) });
  expect([json.strip.stripped, json.strip.errors.length]).toEqual([1, errorCount]);
});

test("an exceeded quota is reported, and leaves no lock", async () => {
  const { store, runCli } = createHome({ sessions: 1 });
  const before = snapshotFiles(store);
  const error = createError({ code: "UNKNOWN", errno: -os.constants.errno.EDQUOT });
  const script = `for (const name of ["writeSync", "writeFileSync"]) fs[name] = () => { throw ${error} }`;
  const failed = await runCli([...STRIP, "--no-undo"], {
    fault: { call: "openSync", on: "gc\\.lock$|ballast\\.tmp$", after: script },
  });
  expect([failed.json.files[0].reason, snapshotFiles(store)]).toEqual(["The disk quota is exceeded.", before]);
  expect((await runCli(STRIP)).json.strip.stripped).toBe(1);
});

test.runIf(process.platform === "linux")("a failed write to stdout fails the command", async () => {
  const { code, stderr } = await createHome().runCli(["scan", "--json"], {
    prefix: ["sh", "-c", '"$@" >/dev/full', "sh"],
  });
  expect([code, stderr]).toEqual([1, expect.stringContaining("cannot write to stdout")]);
});

test("a terminal that closes stops the run, which leaves no lock or temporary file", async () => {
  const { store, files, runCli } = createHome({ sessions: 100, sessionBytes: [20_000, 30_000] });
  const script = `process.stderr.emit("error", ${createError({ code: "EIO" })});
    process.kill(process.pid, "SIGHUP"); setTimeout(() => process.kill(process.pid, "SIGHUP"), 20)`;
  const { code } = await runCli(STRIP, { fault: { call: "openSync", on: "gc\\.lock$", after: script } });
  expect([code, listFiles(store)]).toEqual([1, files.toSorted()]);
});

test("a sparse transcript is skipped if its rewrite would take more blocks", async () => {
  const { files, runJson } = createHome({ sessions: 1 });
  fs.truncateSync(files[0], 8_000_000);
  fs.utimesSync(files[0], IDLE_MTIME, IDLE_MTIME);
  const { blocks } = fs.statSync(files[0]);
  expect((await runJson("strip", "--apply")).files[0].reason).toContain("sparse");
  expect(fs.statSync(files[0]).blocks).toBe(blocks);
});

test("freedBytes is the decrease in allocated blocks, after the run's own data", async () => {
  const { home, data, runJson } = createHome({ sessions: 200, sessionBytes: [15_000, 25_000] });
  const getAllocatedBytes = () =>
    Number.parseInt(
      execFileSync("du", ["-sk", "--exclude=checkpoints.db*", "--exclude=index", home], { encoding: "utf8" }),
      10,
    ) * 1_024;
  for (const name of ["undo", "runs"]) fs.mkdirSync(path.join(data, name), { recursive: true });
  const before = getAllocatedBytes();
  const { freedBytes } = (await runJson("strip", "--apply", "--min-bytes", "0")).strip;
  expect(Math.abs(before - getAllocatedBytes() - freedBytes)).toBeLessThanOrEqual(65_536);
});
