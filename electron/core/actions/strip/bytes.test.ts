import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { STRESS } from "../../../testing/cli.ts";
import { stripByParsing } from "../../../testing/plain-strip.ts";
import { randomTranscript } from "../../../testing/random-trees.ts";
import {
  chainEntries,
  createPrompt,
  createResponse,
  createScratchDirectory,
  createText,
  createThinking,
  createTwoTurns,
  HEADER,
  IDLE_MTIME,
  stripContent,
  TITLE_SLOT,
  toJsonl,
  writeIdleFile,
} from "../../../testing/transcripts.ts";
import { parseRecord } from "../../agents/pi-format/record.ts";
import { stripRecord } from "../../agents/pi-format/strip-record.ts";
import { SeededRandom } from "../../app/samples/seeded-random.ts";
import { FileSessionStorage } from "../file-session-storage.ts";
import { applyStrip, explainStrip, planStrip } from "./library.ts";

const BEFORE = createTwoTurns("SECRET");
const AFTER = BEFORE.replace(',"thinkingSignature":"SECRET"', "");
const addSpaces = content =>
  content.replace(/^\{.*\}$/gm, line =>
    isJson(line) ? JSON.stringify(JSON.parse(line), null, "\t").replaceAll("\n", " ") : line,
  );

function isJson(line) {
  try {
    return JSON.parse(line) !== undefined;
  } catch {
    return false;
  }
}

test("cutting spans equals parsing and deleting, on random entry trees", { timeout: 600_000 }, async () => {
  let changedCount = 0;
  await fc.assert(
    fc.asyncProperty(randomTranscript, fc.boolean(), async (content, withSpaces) => {
      const expected = stripByParsing(content);
      if (expected !== content) changedCount++;
      const after = (await stripContent(withSpaces ? addSpaces(content) : content)).toString();
      expect(withSpaces ? addSpaces(after) : after).toBe(withSpaces ? addSpaces(expected) : expected);
    }),
    { seed: 7, numRuns: STRESS ? 8_000 : 400 },
  );
  expect(changedCount).toBeGreaterThan(200);
});

describe("all other bytes are preserved", () => {
  test.each([
    ["a BOM", content => `\ufeff${content}`],
    ["CRLF", content => content.replaceAll("\n", "\r\n")],
    ["no final newline", content => content.trimEnd()],
    ["blank lines and trailing spaces", content => `\n${content.replaceAll("\n", " \t\n\n")}`],
    ["a truncated last line", content => `${content}{"type":"message","id":"e9","parentId":"e0","message":{"ro`],
    ["NUL runs and null lines", content => `${content.replace("\n", "\nnull\n")}${"\0".repeat(700_000)}`],
    [
      "escapes and huge numbers",
      content => content.replaceAll('"hm"', '"\\u0068\\/m","n":12345678901234567890123,"f":1.50e+2'),
    ],
    [
      "escaped keys and values",
      content => content.replaceAll('"content"', '"c\\u006fntent"').replaceAll('"assistant"', '"\\u0061ssistant"'),
    ],
    ["a line longer than a buffer", content => content.replaceAll('"hm"', `"${"é\\n".repeat(700_000)}"`)],
  ])("%s", async (_name, transform) =>
    expect((await stripContent(transform(BEFORE))).equals(Buffer.from(transform(AFTER)))).toBe(true),
  );

  test("invalid UTF-8", async () => {
    const transform = content => Buffer.from(content.replaceAll("hm", "\xff\xc3"), "latin1");
    expect(await stripContent(transform(BEFORE))).toEqual(transform(AFTER));
  });
});

test.each([
  ["is not valid JSON", line => `${line},`],
  ["has a raw control character", line => line.replace("hm", "h\tm")],
  ["repeats a key that the rules read", line => line.replace('"thinking":', '"type":"thinking","thinking":')],
  ["nests deeper than 1,000", line => line.replace('"hm"', `"hm","x":${"[".repeat(1_000)}${"]".repeat(1_000)}`)],
])("a line that %s is not edited", async (_name, transform) => {
  const content = BEFORE.replace(/.*SECRET.*/, transform);
  expect((await stripContent(content)).toString()).toBe(content);
});

test.each([
  ["", "empty"],
  ['{"level":"info"}\n', "not a transcript"],
  [toJsonl([TITLE_SLOT, createPrompt(), HEADER]), "header on line 2 is missing"],
  [BEFORE.replace('"version":3', '"version":4'), "format 4"],
  [BEFORE + JSON.stringify(createPrompt(), null, 2), "several lines"],
  [Buffer.from(`\ufeff${BEFORE}`, "utf16le"), "UTF-16"],
  [toJsonl([HEADER, createResponse(Array(100_001).fill(0))]), "content blocks"],
  [BEFORE.replaceAll("\n", "\r"), "carriage return"],
  [BEFORE.replace('"version":3', '"version":"3"'), "not a number"],
  [BEFORE.replace('"SECRET"', "NaN"), "Line 4 is not a valid record"],
  [`${AFTER}NaN\n`, "not valid records"],
  [AFTER, "no replay data"],
])("file %# is skipped with its reason", async (content, reason) => {
  expect((await explainStrip(writeIdleFile(content), Date.now())).message).toContain(reason);
});

test("there is no plan for a recently modified file, a link, a pipe or a directory", async () => {
  const file = writeIdleFile(BEFORE);
  const getSiblingPath = name => path.join(path.dirname(file), name);
  expect(await planStrip(file, IDLE_MTIME.getTime())).toMatchObject({
    file,
    strip: new Set([3]),
    records: 1,
    bytes: BEFORE.length - AFTER.length,
  });
  expect(await planStrip(file, IDLE_MTIME.getTime() - 1)).toBeUndefined();
  fs.symlinkSync(file, getSiblingPath("soft.jsonl"));
  execFileSync("mkfifo", [getSiblingPath("pipe.jsonl")]);
  for (const other of [
    getSiblingPath("soft.jsonl"),
    getSiblingPath("pipe.jsonl"),
    getSiblingPath("gone.jsonl"),
    createScratchDirectory(),
  ]) {
    expect(await planStrip(other, Date.now() + 1_000)).toBeUndefined();
  }
  fs.linkSync(file, getSiblingPath("hard.jsonl"));
  expect(await planStrip(file, Date.now())).toBeUndefined();
});

test("mode, owner, atime and mtime are preserved, to the microsecond", async () => {
  for (const microseconds of [1, 123_457, 999_999]) {
    const file = writeIdleFile(BEFORE, path.join(createScratchDirectory(), "é \n.jsonl"));
    fs.chmodSync(file, 0o440);
    if (process.getuid() === 0) fs.chownSync(file, 1234, 4321);
    fs.utimesSync(file, 1.6e9 + (microseconds + 0.5) / 1e6, 1.7e9 + (microseconds + 0.5) / 1e6);
    const readAttributes = () => {
      const { mode, uid, gid, atimeNs, mtimeNs } = fs.statSync(file, { bigint: true });
      return [mode, uid, gid, atimeNs / 1000n, mtimeNs / 1000n];
    };
    const before = readAttributes();
    expect(await applyStrip(await planStrip(file, Date.now()), new FileSessionStorage())).toBe(true);
    expect(readAttributes()).toEqual(before);
  }
});

describe("gzip", () => {
  const writeGzip = bytes => writeIdleFile(bytes, path.join(createScratchDirectory(), "a.jsonl.gz"));

  test("is stripped and compressed again, also from several members", async () => {
    const content = createTwoTurns(Array.from({ length: 900 }, (_, index) => (index * 7919).toString(36)).join(""));
    const file = writeGzip(Buffer.concat([gzipSync(content.slice(0, 300)), gzipSync(content.slice(300))]));
    const plan = await planStrip(file, Date.now());
    expect(plan.bytes).toBe(content.length - AFTER.length);
    expect(await applyStrip(plan, new FileSessionStorage())).toBe(true);
    expect(gunzipSync(fs.readFileSync(file)).toString()).toBe(AFTER);
  });

  test("is skipped if it would not shrink", async () => {
    // Level 9 searches further than level 6, which shows on text of few letters.
    const random = new SeededRandom(1);
    const prose = Array.from({ length: 200_000 }, () => random.pick(["a", "b"])).join("");
    const entries = [
      createPrompt(),
      createResponse([createThinking({ thinkingSignature: "" }), createText(prose)]),
      createPrompt(),
      createResponse(),
    ];
    const compressed = gzipSync(toJsonl([TITLE_SLOT, HEADER, ...chainEntries(entries)]), { level: 9 });
    const file = writeGzip(compressed);
    expect(await applyStrip(await planStrip(file, Date.now()), new FileSessionStorage())).toBe(false);
    expect(fs.readFileSync(file).equals(compressed)).toBe(true);
  });

  test("that is truncated, or has data after its end, is rejected", async () => {
    await expect(planStrip(writeGzip(gzipSync(BEFORE).subarray(0, -6)), Date.now())).rejects.toThrow("unexpected end");
    const padded = Buffer.concat([gzipSync(BEFORE), Buffer.from("\0more turns")]);
    await expect(planStrip(writeGzip(padded), Date.now())).rejects.toThrow("after its end");
  });
});

test("stripRecord returns the ranges to cut from one line", () => {
  const line = Buffer.from(JSON.stringify(createResponse()));
  const { edits } = stripRecord(parseRecord(line), "omp");
  expect(edits.map(({ start, end }) => line.toString("utf8", start, end))).toEqual([',"thinkingSignature":"SIGNED"']);
});
