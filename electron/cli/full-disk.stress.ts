// Real full disks: small tmpfs mounts, so this needs Linux and root.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { afterEach, expect, test } from "vitest";
import { writeCodexSampleStore } from "../core/app/samples/codex-sample-store.ts";
import { listArchives } from "../testing/archives.ts";
import { createHome, NO_RETENTION_FLAGS, snapshotFiles } from "../testing/cli.ts";

const mounts = [];
afterEach(() => {
  for (const directory of mounts.splice(0)) execFileSync("umount", [directory]);
});

/** Moves a directory to a new tmpfs, and returns a function that fills it until `freeBytes` remain. */
function mountTmpfs(directory) {
  fs.mkdirSync(directory, { recursive: true });
  fs.renameSync(directory, `${directory}.old`);
  fs.mkdirSync(directory);
  execFileSync("mount", ["-t", "tmpfs", "-o", "size=40m,mode=700", "tmpfs", directory]);
  mounts.push(directory);
  execFileSync("cp", ["-a", `${directory}.old/.`, directory]);
  const filler = path.join(directory, "filler");
  return freeBytes => {
    fs.rmSync(filler, { force: true });
    const { bavail, bsize } = fs.statfsSync(directory);
    fs.writeFileSync(filler, Buffer.alloc(Math.max(0, bavail * bsize - freeBytes)));
  };
}

const STORE_OPTIONS = { sessions: 40, sessionBytes: [30_000, 1_500_000] };

test("with free space for the smallest file only, a strip processes all files, smallest first", async () => {
  const { home, runJson } = createHome(STORE_OPTIONS);
  mountTmpfs(path.join(home, ".omp"))(100_000);
  expect((await runJson("strip", "--apply")).strip).toMatchObject({ stripped: 40, errors: [] });
});

test("with no free space at all, nothing changes and the cause is reported", async () => {
  const { home, store, runCli } = createHome(STORE_OPTIONS);
  mountTmpfs(path.join(home, ".omp"))(0);
  const before = snapshotFiles(store);
  for (const args of [["strip"], ["archive", ...NO_RETENTION_FLAGS]]) {
    const { code, stdout } = await runCli([...args, "--apply"]);
    expect([code, stdout, snapshotFiles(store)]).toEqual([1, expect.stringContaining("disk is full"), before]);
  }
});

test("a killed run's temporary file that filled the disk is removed first", async () => {
  const { home, files, runJson } = createHome(STORE_OPTIONS);
  mountTmpfs(path.join(home, ".omp"))(0);
  fs.renameSync(path.join(home, ".omp/filler"), path.join(path.dirname(files[0]), ".a.jsonl.1f.ballast.tmp"));
  expect((await runJson("strip", "--apply")).strip).toMatchObject({ stripped: 40, errors: [] });
});

test.each([0, 150_000, 1_000_000])(
  "with %i bytes free under the data directory, all that is swapped can be undone",
  async freeBytes => {
    const { store, data, runCli, runJson } = createHome(STORE_OPTIONS);
    const setFreeBytes = mountTmpfs(data);
    setFreeBytes(freeBytes);
    const before = snapshotFiles(store);
    const { code, stdout } = await runCli(["strip", "--apply"]);
    expect([code, stdout]).toEqual([1, expect.stringMatching(/data directory is full[\s\S]*--no-undo/)]);
    await runCli(["undo", "--apply"]);
    expect(snapshotFiles(store)).toEqual(before);
    setFreeBytes(0);
    expect((await runJson("strip", "--apply", "--no-undo")).strip).toMatchObject({ stripped: 40, errors: [] });
  },
);

test("archive frees a nearly full disk, and a restore that runs out of free space leaves complete copies", async () => {
  const { home, store, runJson } = createHome({ ...STORE_OPTIONS, varied: true });
  const setFreeBytes = mountTmpfs(path.join(home, ".omp"));
  const before = snapshotFiles(store);
  setFreeBytes(1_000_000);
  expect((await runJson("archive", "--apply", ...NO_RETENTION_FLAGS)).archive).toMatchObject({
    archived: 34,
    errors: [],
  });
  const restoreAll = () => runJson("restore", "--apply", ...listArchives(store));
  setFreeBytes(1_500_000);
  const { restored, errors } = (await restoreAll()).restore;
  expect([restored > 0, errors.length > 0]).toEqual([true, true]);
  setFreeBytes(40e6);
  expect([(await restoreAll()).restore.errors, snapshotFiles(store)]).toEqual([[], before]);
});

test("a disk that fills during the write, after the check for free space, loses no data", async () => {
  const { home, store, runCli } = createHome({ sessions: 1, sessionBytes: [3e6, 3e6] });
  const setFreeBytes = mountTmpfs(path.join(home, ".omp"));
  const before = snapshotFiles(store);
  const mockFreeSpace =
    "const real = fs.statfsSync; fs.statfsSync = directory => ({ ...real(directory), bavail: 1e9 })";
  for (const args of [["strip"], ["archive", ...NO_RETENTION_FLAGS]]) {
    setFreeBytes(200_000);
    const { code, stdout } = await runCli([...args, "--apply"], {
      fault: { call: "openSync", on: "\\.jsonl$", after: mockFreeSpace },
    });
    expect([code, stdout, snapshotFiles(store)]).toEqual([1, expect.stringContaining("The disk is full."), before]);
  }
});

test("compress starts with the smallest file, and a restore without free space leaves the compressed rollout", async () => {
  const { home, runCli, runJson } = createHome({ sessions: 0 });
  const store = path.join(home, ".codex");
  const files = writeCodexSampleStore(store, STORE_OPTIONS);
  const setFreeBytes = mountTmpfs(store);
  setFreeBytes(0);
  const before = snapshotFiles(path.join(store, "sessions"));
  expect((await runCli(["compress", "--apply"])).stdout).toContain("disk is full");
  expect(snapshotFiles(path.join(store, "sessions"))).toEqual(before);
  setFreeBytes(100_000);
  expect((await runJson("compress", "--apply")).compress).toMatchObject({ compressed: 40, errors: [] });
  setFreeBytes(0);
  expect((await runCli(["restore", ...files, "--apply"])).stdout).toContain("disk is full");
  expect(Object.values(snapshotFiles(path.join(store, "sessions")))).toEqual(Object.values(before));
});
