import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { createScratchDirectory } from "../../testing/transcripts.ts";
import { createDirectoryLock } from "./flock.ts";
import { acquirePidLock } from "./pid-lock.ts";

const getDeadPid = () => spawnSync("true").pid;

function writeLock(content, ageMs = 0) {
  const file = path.join(createScratchDirectory(), "gc.lock");
  fs.writeFileSync(file, content);
  fs.utimesSync(file, new Date(), new Date(Date.now() - ageMs));
  return file;
}

test("a pid lock cannot be acquired while its holder is running, or while it is recent and has no pid", () => {
  expect(() => acquirePidLock(writeLock(`${process.ppid}\n`))).toThrow(`process ${process.ppid}`);
  expect(() => acquirePidLock(writeLock(""))).toThrow("another process");
});

test("a stale pid lock is broken, unless another process is breaking it", () => {
  for (const file of [writeLock(`${getDeadPid()}\n`), writeLock("", 301_000), writeLock(`${process.ppid}\n`, 1e11)]) {
    fs.writeFileSync(`${file}.break`, `${process.ppid}\n`);
    expect(() => acquirePidLock(file)).toThrow("is held");
    fs.writeFileSync(`${file}.break`, `${getDeadPid()}\n`);
    {
      using _lock = acquirePidLock(file);
      expect(fs.readFileSync(file, "utf8")).toMatch(new RegExp(`^${process.pid}\\n\\d{4}-.*Z\\n`));
    }
    expect(fs.readdirSync(path.dirname(file))).toEqual([]);
  }
});

test("a pid lock of Ballast's is checked by its flock, whichever process has that pid here", () => {
  const file = writeLock(`${process.pid}\n2027-01-01T00:00:00.000Z\nflock\n`);
  using _lock = acquirePidLock(file);
  fs.writeFileSync(file, `${getDeadPid()}\n2027-01-01T00:00:00.000Z\nflock\n`);
  expect(() => acquirePidLock(file)).toThrow("is held");
});

test("a directory lock excludes another process under any path, and is released when that process exits", async () => {
  const directory = createScratchDirectory();
  const link = path.join(createScratchDirectory(), "link");
  fs.symlinkSync(directory, link);
  const script = `import { createDirectoryLock } from ${JSON.stringify(import.meta.resolve("./flock.ts"))};
    createDirectoryLock(process.argv[1]).acquire(); console.log("locked"); setInterval(() => {}, 1000);`;
  const holder = spawn(process.execPath, ["--input-type=module", "--eval", script, link]);
  await once(holder.stdout, "data");
  expect(() => createDirectoryLock(directory).acquire()).toThrow("locked by another Ballast process");
  holder.kill("SIGKILL");
  await once(holder, "exit");
  using _lock = createDirectoryLock(directory).acquire();
  expect(fs.readdirSync(directory)).toEqual([]);
});
