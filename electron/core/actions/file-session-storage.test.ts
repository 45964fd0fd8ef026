import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, expect, test, vi } from "vitest";
import { registerOmp } from "../../testing/cli.ts";
import { createTwoTurns, IDLE_MTIME, writeIdleFile } from "../../testing/transcripts.ts";
import { FileSessionStorage } from "./file-session-storage.ts";
import { applyStrip, planStrip } from "./strip/library.ts";

const getLockPath = file => path.join(path.dirname(file), `.${path.basename(file)}.lock`);

async function createPlannedFile() {
  const file = writeIdleFile(createTwoTurns());
  return { file, plan: await planStrip(file, Date.now()) };
}

afterEach(() => vi.restoreAllMocks());

test.each([
  ["grew", file => fs.appendFileSync(file, "\n")],
  ["was touched", file => fs.utimesSync(file, IDLE_MTIME, new Date(IDLE_MTIME.getTime() + 1))],
  ["has another mode", file => fs.chmodSync(file, 0o644)],
  ["has a new link", file => fs.linkSync(file, `${file}.other`)],
  ["was replaced by an identical file", file => fs.renameSync(writeIdleFile(createTwoTurns()), file)],
  [
    "was edited with its size and mtime restored",
    file => writeIdleFile(createTwoTurns("S".repeat(4_999)).replace("go", "go!"), file),
  ],
])("a file that %s since the plan is not replaced", async (_name, change) => {
  const { file, plan } = await createPlannedFile();
  // The ctime advances only with the kernel's clock tick.
  await sleep(20);
  change(file);
  const before = fs.readFileSync(file, "utf8");
  expect(await applyStrip(plan, new FileSessionStorage())).toBe(false);
  expect(fs.readFileSync(file, "utf8")).toBe(before);
  expect(fs.readdirSync(path.dirname(file)).filter(name => name.startsWith("."))).toEqual([]);
});

test("a held publish lock stops the swap, reports its holder, and is not removed", async () => {
  const { file, plan } = await createPlannedFile();
  fs.writeFileSync(getLockPath(file), `${process.ppid}:${Date.now()}\n`);
  await expect(applyStrip(plan, new FileSessionStorage())).rejects.toThrow(`held by process ${process.ppid}`);
  expect(fs.readdirSync(path.dirname(file))).toEqual([".session.jsonl.lock", "session.jsonl"]);
  // With the clock stopped, the lock timeout cannot pass before the timer.
  vi.spyOn(performance, "now").mockReturnValue(performance.now());
  setTimeout(() => fs.rmSync(getLockPath(file)), 50);
  expect(await applyStrip(plan, new FileSessionStorage())).toBe(true);
});

test("a running omp stops the swap", async () => {
  const { file, plan } = await createPlannedFile();
  const unregisterOmp = registerOmp(os.homedir());
  await expect(applyStrip(plan, new FileSessionStorage()).finally(unregisterOmp)).rejects.toThrow(
    `omp is running (pid ${process.pid})`,
  );
  expect(fs.readFileSync(file, "utf8")).toBe(createTwoTurns());
});

test("lines that a writer without a lock appends around the rename are preserved", async () => {
  const { file, plan } = await createPlannedFile();
  const lateWriterFd = fs.openSync(file, "a");
  const rename = fs.renameSync;
  vi.spyOn(fs, "renameSync").mockImplementation((from, to) => {
    expect(fs.readFileSync(getLockPath(file), "utf8")).toMatch(new RegExp(`^${process.pid}:\\d+\\n$`));
    fs.appendFileSync(file, "just before\n");
    rename(from, to);
    setImmediate(() => fs.writeSync(lateWriterFd, "just after\n"));
  });
  expect(await applyStrip(plan, new FileSessionStorage())).toBe(true);
  expect(fs.readFileSync(file, "utf8")).toMatch(/\}\njust before\njust after\n$/);
});

test.each([
  ["takes the publish lock", true],
  ["takes no lock", false],
])("swaps racing a process that %s lose no line", async (_name, usesLock) => {
  const file = writeIdleFile(createTwoTurns());
  // Every turn that it adds makes the one before strippable, so that there is always something to swap.
  // Before turn 200 it waits for the first swap, which a slow disk could otherwise prevent.
  const appender = spawn(process.execPath, [
    "-e",
    `
    const fs = require("fs"), [file, lock] = process.argv.slice(1), sleepSync = ms => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
    for (let n = 0; n < 250; n++) {
      while (n === 200 && fs.readFileSync(file, "latin1").includes("SSSS")) sleepSync(5);
      while (lock) try { fs.writeFileSync(lock, process.pid + ":0\\n", { flag: "wx" }); break; } catch { sleepSync(1); }
      fs.appendFileSync(file, JSON.stringify({ type: "message", id: "n" + n, message: { role: "assistant", content: [{ type: "thinking", thinkingSignature: "s" }] } }) + "\\n");
      if (lock) fs.unlinkSync(lock);
      sleepSync(n % 10 === 0 ? 60 : n % 4);
    }`,
    file,
    usesLock ? getLockPath(file) : "",
  ]);
  const exited = once(appender, "exit");
  let swapCount = 0;
  while (appender.exitCode === null) {
    const plan = await planStrip(file, Number.POSITIVE_INFINITY);
    if (plan && (await applyStrip(plan, new FileSessionStorage()))) swapCount++;
    await new Promise(setImmediate);
  }
  expect(await exited).toEqual([0, null]);
  const ids = fs
    .readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map(line => JSON.parse(line).id);
  expect(ids.slice(6).sort()).toEqual(Array.from({ length: 250 }, (_, n) => `n${n}`).sort());
  expect(swapCount).toBeGreaterThan(0);
});
