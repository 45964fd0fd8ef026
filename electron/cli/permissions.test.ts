import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { createHome, getFingerprint, snapshotFiles, UNPRIVILEGED_PREFIX } from "../testing/cli.ts";
import { writeIdleFile } from "../testing/transcripts.ts";

const IS_ROOT = process.getuid?.() === 0;
const getMode = file => (fs.statSync(file).mode & 0o777).toString(8);
const readAcl = file => execFileSync("getfacl", ["--omit-header", "--absolute-names", file], { encoding: "utf8" });

test.runIf(process.platform === "linux")("a strip and its undo keep an ACL, and inherit none", async () => {
  const { files, runJson } = createHome({ sessions: 2 });
  execFileSync("setfacl", ["-m", "u:4003:rw", files[0]]);
  fs.chmodSync(files[1], 0o640);
  execFileSync("setfacl", ["-d", "-m", "u:4004:rw", path.dirname(files[1])]);
  const acls = files.map(readAcl);
  expect([(await runJson("strip", "--apply")).strip.stripped, files.map(readAcl)]).toEqual([2, acls]);
  expect([(await runJson("undo", "--apply")).undo.undone, files.map(readAcl)]).toEqual([2, acls]);
});

test.runIf(process.platform === "linux")(
  "an undone deletion does not turn an ACL's mask into group access",
  async () => {
    const { files, runJson } = createHome({ sessions: 1 });
    execFileSync("setfacl", ["-m", "u:4003:rw", files[0]]);
    await runJson("delete", files[0], "--apply");
    await runJson("undo", "--apply");
    expect(getMode(files[0])).toBe("600");
  },
);

test("undo keeps a mode that was made stricter after the strip", async () => {
  const { files, runJson } = createHome({ sessions: 1 });
  fs.chmodSync(files[0], 0o644);
  await runJson("strip", "--apply");
  fs.chmodSync(files[0], 0o600);
  expect([(await runJson("undo", "--apply")).undo.undone, getMode(files[0])]).toEqual([1, "600"]);
});

test("a gc.lock that cannot be read is stale after its timeout", async () => {
  const { store, runCli } = createHome();
  fs.chmodSync(writeIdleFile("1\n", path.join(store, "gc.lock")), 0);
  expect((await runCli(["strip", "--apply", "--json"], { prefix: UNPRIVILEGED_PREFIX })).json.strip.stripped).toBe(6);
});

// Only root can change a file's owner or group, so the reporter lists these as skipped for anyone else.
test.runIf(IS_ROOT)(
  "a file of a group that the user is not in is stripped, and the user's group gains nothing",
  async () => {
    const { files, runCli } = createHome({ sessions: 1 });
    fs.chownSync(files[0], 0, 4005);
    fs.chmodSync(files[0], 0o660);
    const { json } = await runCli(["strip", "--apply", "--json"], { prefix: ["setpriv", "--bounding-set=-chown"] });
    expect([json.strip.stripped, getMode(files[0])]).toEqual([1, "600"]);
  },
);

test.runIf(IS_ROOT)("root keeps a file's owner, and rejects another user's data directory", async () => {
  const { home, store, data, files, runJson } = createHome({ sessions: 1 });
  fs.chownSync(files[0], 4001, 4001);
  const original = getFingerprint(files[0]);
  await runJson("strip", "--apply");
  expect([getFingerprint(files[0]) === original, fs.statSync(files[0]).uid]).toEqual([false, 4001]);
  fs.rmSync(data, { recursive: true });
  fs.chownSync(home, 4001, 4001);
  const before = snapshotFiles(store);
  expect((await runJson("clean", "--apply")).error).toContain("belongs to user 4001");
  expect([fs.existsSync(data), snapshotFiles(store)]).toEqual([false, before]);
});
