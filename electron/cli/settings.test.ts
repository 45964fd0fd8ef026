import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { SettingsStore } from "../core/app/settings-store.ts";
import { createHome, listFiles, snapshotFiles } from "../testing/cli.ts";
import { createScratchDirectory, IDLE_MTIME, writeIdleFile } from "../testing/transcripts.ts";

const writeSettings = (data, content) => writeIdleFile(content, path.join(data, "settings.json"));

test.each([
  ["a newer version", '{"version":2,"settings":{}}'],
  ["a trailing comma", '{"version":1,"settings":{"idleDays":365,}}'],
  ["an invalid value", '{"version":1,"settings":{"idleDays":"365"}}'],
  ["no content", ""],
])("settings with %s stop every change and every expiry", async (_name, content) => {
  const { store, data, files, runCli, runJson } = createHome();
  await runJson("strip", files[0], "--apply");
  const undoFiles = listFiles(path.join(data, "undo"));
  for (const file of undoFiles) fs.utimesSync(file, IDLE_MTIME, IDLE_MTIME);
  const settingsFile = writeSettings(data, content);
  const before = snapshotFiles(store);
  for (const args of [["strip"], ["clean"], ["delete", files[1]], ["undo"], ["undo", "--free"]]) {
    const { code, stderr } = await runCli([...args, "--apply"]);
    expect([code, stderr]).toEqual([1, expect.stringContaining("settings file cannot be read")]);
  }
  expect((await runJson("scan")).scan).toMatchObject({
    transcripts: 6,
    stripBytes: 0,
    errors: [expect.stringContaining(settingsFile)],
  });
  expect(() => new SettingsStore(data).update({ theme: "dark" })).toThrow("cannot be read");
  expect([snapshotFiles(store), listFiles(path.join(data, "undo")), fs.readFileSync(settingsFile, "utf8")]).toEqual([
    before,
    undoFiles,
    content,
  ]);
});

test("unknown keys are kept at every depth, and the known ones apply", () => {
  const data = createScratchDirectory();
  const stored = {
    version: 1,
    note: 1,
    settings: { undoDays: 90, future: [2], checkpointer: { kind: "memory", future: 3 } },
  };
  const file = writeSettings(data, `\ufeff${JSON.stringify(stored)}`);
  expect(new SettingsStore(data).update({ theme: "dark", directories: ["/x"] }).undoDays).toBe(90);
  expect(JSON.parse(fs.readFileSync(file, "utf8"))).toMatchObject({
    ...stored,
    settings: { ...stored.settings, theme: "dark", folders: ["/x"] },
  });
});

test("an update preserves another process's changes", () => {
  const data = createScratchDirectory();
  const [first, second] = [new SettingsStore(data), new SettingsStore(data)];
  first.get();
  second.update({ idleDays: 365 });
  expect(first.update({ theme: "dark" })).toMatchObject({ idleDays: 365, theme: "dark" });
});
