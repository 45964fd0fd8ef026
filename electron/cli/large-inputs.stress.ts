// The largest inputs that users report, each under a limit on memory and on time. Needs about 12 GB of disk.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { ARCHIVE } from "../testing/archives.ts";
import { createHome } from "../testing/cli.ts";
import { createTwoTurns, writeIdleFile } from "../testing/transcripts.ts";

const REPORT_PEAK =
  "--import=data:text/javascript,process.on('exit',()=>console.error(process.resourceUsage().maxRSS))";
const hashFile = file => execFileSync("sha1sum", [file]).toString();

async function runWithMemoryLimit({ runCli }, name, args, maxMegabytes) {
  const startMs = Date.now();
  const { json, stderr } = await runCli([...args, "--json"], { env: { NODE_OPTIONS: REPORT_PEAK } });
  const megabytes = Math.round((Number(stderr.trim().split("\n").at(-1)) * 1024) / 1e6);
  console.log(`${name}, ${args[0]}: ${Date.now() - startMs} ms, ${megabytes} MB`);
  expect(megabytes).toBeLessThan(maxMegabytes);
  return json;
}

async function stripAndUndo(home, name, file, maxMegabytes) {
  const before = hashFile(file);
  expect((await runWithMemoryLimit(home, name, ["strip", "--apply"], maxMegabytes)).strip.stripped).toBe(1);
  expect((await runWithMemoryLimit(home, name, ["undo", "--apply"], maxMegabytes)).undo.undone).toBe(1);
  expect(hashFile(file)).toBe(before);
  fs.rmSync(file);
}

test.each([
  ["plain", "S"],
  ["all escapes", "\n"],
])("a 200 MB line (%s)", { timeout: 120_000 }, async (name, character) => {
  const home = createHome({ sessions: 0 });
  const signature = character.repeat(200e6 / (JSON.stringify(character).length - 2));
  await stripAndUndo(
    home,
    `200 MB line, ${name}`,
    writeIdleFile(createTwoTurns(signature), path.join(home.store, "a.jsonl")),
    600,
  );
});

test("a 5 GB file", { timeout: 900_000 }, async () => {
  const home = createHome({ sessions: 1, sessionBytes: [5e9, 5e9] });
  const before = hashFile(home.files[0]);
  expect((await runWithMemoryLimit(home, "5 GB file", ARCHIVE, 500)).archive.archived).toBe(1);
  expect(
    (await runWithMemoryLimit(home, "5 GB file", ["restore", "--apply", home.files[0]], 500)).restore.restored,
  ).toBe(1);
  expect(hashFile(home.files[0])).toBe(before);
  await stripAndUndo(home, "5 GB file", home.files[0], 600);
});

test("a gzip that expands past the line limit is skipped quickly", { timeout: 60_000 }, async () => {
  const home = createHome({ sessions: 0 });
  const member = gzipSync(Buffer.alloc(100e6, "a"));
  writeIdleFile(
    Buffer.concat([gzipSync(createTwoTurns()), ...Array(200).fill(member)]),
    path.join(home.store, "a.jsonl.gz"),
  );
  expect((await runWithMemoryLimit(home, "20 GB line in a gzip", ["strip", "--apply"], 800)).files[0].reason).toContain(
    "longer than 400 MB",
  );
});
