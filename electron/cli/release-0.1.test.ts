// The fixture is a home directory that commit 85e6180 wrote: settings, a strip, an archive and a paused review.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { crc32 } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { readEnvironment } from "../core/agents/environment.ts";
import { Services } from "../core/app/services.ts";
import { encodeLine, readLines } from "../core/files/checked-lines.ts";
import { getIdentity, readStat } from "../core/files/file-state.ts";
import { createHome, listFiles } from "../testing/cli.ts";

const FIXTURE = path.resolve("electron/testing/fixtures/release-0.1/home.tar.gz");

/** Extracts the fixture, and updates the absolute paths and inode numbers in it, with their checksums. */
function extractFixture() {
  const home = createHome({ sessions: 0 });
  execFileSync("tar", ["-xzf", FIXTURE, "--no-same-owner", "-C", home.home]);
  const replaceHomePath = text => text.replaceAll("/home/user", home.home);
  for (const file of listFiles(home.data)) {
    // Journals expire by their mtime.
    fs.utimesSync(path.dirname(file), new Date(), new Date());
    if (file.endsWith(".log")) {
      const lines = [...readLines(file)].map(line => JSON.parse(replaceHomePath(JSON.stringify(line))));
      for (const item of lines.flatMap(line => line.items))
        if (item.identity) item.identity = getIdentity(readStat(item.path));
      fs.writeFileSync(file, Buffer.concat(lines.map(encodeLine)));
    } else if (file.endsWith(".undo")) {
      const bytes = fs.readFileSync(file);
      const offset = bytes.length - 8 - bytes.readUInt32LE(bytes.length - 8);
      const manifest = Buffer.from(replaceHomePath(bytes.toString("utf8", offset, bytes.length - 8)));
      const footer = Buffer.from(new Uint32Array([manifest.length, crc32(manifest)]).buffer);
      fs.writeFileSync(file, Buffer.concat([bytes.subarray(0, offset), manifest, footer]));
    }
  }
  const services = new Services(home.data, { ...readEnvironment(), homeDirectory: home.home });
  onTestFinished(() => services[Symbol.asyncDispose]());
  const getPath = name => path.join(home.store, "sessions/project", name);
  // All three sessions had this content.
  return { ...home, services, getPath, original: fs.readFileSync(getPath("reviewed.jsonl"), "utf8") };
}

test("its settings open", () => {
  const expected = { idleDays: 45, undoDays: 36_500, theme: "dark", directories: ["/home/user/extra"] };
  expect(extractFixture().services.settings.getVerified()).toMatchObject(expected);
});

test("its runs open, and its paused review resumes", async () => {
  const { services, getPath, original } = extractFixture();
  const [review, archive, strip] = await Promise.all(services.runs.listIds().map(id => services.runs.getRun(id)));
  expect(strip).toMatchObject({
    kind: "strip",
    status: "completed",
    undoable: true,
    totals: { done: 1, shrunkBytes: 5_023 },
  });
  expect(archive).toMatchObject({ kind: "archive", status: "completed", undoable: true, totals: { done: 1 } });
  expect(await services.runs.listResumable()).toMatchObject([{ id: review.id, status: "awaiting_input" }]);
  expect(await services.runs.resume(review.id)).toMatchObject({ status: "completed", totals: { done: 1 } });
  expect(original.length - fs.statSync(getPath("reviewed.jsonl")).size).toBe(5_023);
});

test("its archive is restored, and its strip is undone even after an append", async () => {
  const { getPath, original, runJson } = extractFixture();
  fs.appendFileSync(getPath("stripped.jsonl"), "{}\n");
  for (const _run of ["archive", "strip"])
    expect((await runJson("undo", "--apply")).undo).toMatchObject({ undone: 1, errors: [] });
  const contents = ["archived.jsonl", "archived/bash.log", "stripped.jsonl"].map(name =>
    fs.readFileSync(getPath(name), "utf8"),
  );
  expect(contents).toEqual([original, "log\n", `${original}{}\n`]);
});
