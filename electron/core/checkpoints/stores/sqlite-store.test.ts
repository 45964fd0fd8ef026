import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { openDatabase } from "../../files/sqlite.ts";
import { OperationStoreCheckpointer, SqliteOperationStore } from "../index.ts";
import { createCheckpoint, createRange, createScratchDirectory } from "../testing/fixtures.ts";

function openStore(file = path.join(createScratchDirectory(), "data", "threads.db")) {
  const store = new SqliteOperationStore(file);
  onTestFinished(() => store.close());
  return { file, directory: path.dirname(file), store, threads: new OperationStoreCheckpointer(store) };
}

const runInChildProcess = (file, code) =>
  promisify(execFile)(process.execPath, [
    "--input-type=module",
    "--eval",
    `import * as api from ${JSON.stringify(new URL("../index.ts", import.meta.url).href)};
     const threads = new api.OperationStoreCheckpointer(new api.SqliteOperationStore(${JSON.stringify(file)}));
     const put = (threadId, step) => threads.put({ threadId, step, state: { text: "x".repeat(2000) } });
     ${code}`,
  ]);

test.skipIf(process.platform === "win32")("its files are private to the user", async () => {
  const { directory, threads } = openStore();
  await threads.put(createCheckpoint("a", 0));
  const modes = [".", ...fs.readdirSync(directory)].map(name => fs.statSync(path.join(directory, name)).mode & 0o777);
  expect(modes).toEqual([0o700, 0o600, 0o600, 0o600]);
});

test("several processes create and write one database at once", async () => {
  const { file, threads } = openStore();
  const ids = ["a", "b", "c"];
  await Promise.all(ids.map(id => runInChildProcess(file, `for (let n = 0; n < 150; n++) await put("${id}", n);`)));
  for (const id of ids)
    expect((await threads.history(id, 99)).map(({ step }) => step)).toEqual(createRange(150).slice(100).reverse());
});

test("a file that is no database is renamed, and the next put records again", async () => {
  const { directory, file, threads } = openStore(path.join(createScratchDirectory(), "threads.db"));
  const invalidContent = "not a database ".repeat(100);
  fs.writeFileSync(file, invalidContent);
  await expect(threads.put(createCheckpoint("a", 0))).rejects.toThrow(/damaged \(file is not a database\).*renamed/);
  await threads.put(createCheckpoint("a", 1));
  expect(await threads.history("a")).toEqual([createCheckpoint("a", 1)]);
  const backupName = fs.readdirSync(directory).find(name => /damaged-\d+$/.test(name));
  expect(fs.readFileSync(path.join(directory, backupName), "utf8")).toBe(invalidContent);
});

test("corruption in the middle of the file is detected, not read as an empty store", async () => {
  const { file, store, threads } = openStore();
  await runInChildProcess(file, `for (let n = 0; n < 50; n++) await put("a", n);`);
  fs.writeFileSync(file, fs.readFileSync(file).fill(0xff, 8192));
  await expect(threads.threadIds()).rejects.toThrow(/damaged.*malformed/);
  expect(store.damage).toMatch("renamed");
  expect(await threads.threadIds()).toEqual([]);
});

test("opens the new file after another process has renamed the old one", async () => {
  const { file, directory, threads } = openStore();
  await threads.put(createCheckpoint("old", 0));
  for (const name of fs.readdirSync(directory))
    fs.renameSync(path.join(directory, name), path.join(directory, `old-${name}`));
  await runInChildProcess(file, `await put("new", 0);`);
  expect(await threads.threadIds()).toEqual(["new"]);
});

test("a database from a newer version is rejected and not modified", async () => {
  const { file, directory, threads } = openStore(path.join(createScratchDirectory(), "threads.db"));
  openDatabase(file).exec("CREATE TABLE future (x); PRAGMA user_version = 2");
  const before = fs.readFileSync(file);
  await expect(threads.put(createCheckpoint("a", 0))).rejects.toThrow("newer Ballast");
  expect(fs.readFileSync(file).equals(before)).toBe(true);
  expect(fs.readdirSync(directory)).toEqual(["threads.db"]);
});

test("times out on a lock that is never released, and works again once it is", async () => {
  const { file, threads } = openStore();
  await threads.put(createCheckpoint("a", 0));
  const lockOwner = openDatabase(file);
  lockOwner.exec("BEGIN IMMEDIATE");
  await expect(threads.put(createCheckpoint("a", 1))).rejects.toThrow("database is locked");
  lockOwner.exec("ROLLBACK");
  await threads.put(createCheckpoint("a", 1));
});
