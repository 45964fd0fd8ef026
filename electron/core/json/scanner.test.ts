import * as fc from "fast-check";
import { expect, test } from "vitest";
import { STRESS } from "../../testing/cli.ts";
import { SeededRandom } from "../app/samples/seeded-random.ts";
import { Scanner } from "./scanner.ts";
import { createArrayShape, createObjectShape } from "./shape.ts";
import { LINE_FEED, PADDING } from "./tokens.ts";
import { getFingerprint, getRawText, getText } from "./values.ts";

const SHAPE = createObjectShape(["a", "type"], {
  b: createObjectShape(["a"]),
  content: createArrayShape(createObjectShape(["a", "type"])),
});

function scanLine(line) {
  const bytes = Buffer.from(line);
  // Quotes in the padding would close an open string, if the scanner ever looked past the line feed.
  const scanner = new Scanner(Buffer.concat([bytes, Buffer.of(LINE_FEED), Buffer.alloc(PADDING - 1, '"}')]));
  return { scanner, bytes: scanner.bytes, root: scanner.scan(0, SHAPE) };
}

function parseLine(bytes) {
  try {
    return { value: JSON.parse(bytes.toString()) };
  } catch {
    return undefined;
  }
}

const FRAGMENTS = [
  ...'{}[]",:\\ \t\r\0\x1f\x7f-+.eE019u/é',
  "true",
  "false",
  "null",
  "\\u00e9",
  "\\u12",
  '"a":',
  '"\\u0061":',
  '"content":[',
  '"b":{',
  "\ufeff",
]
  .map(piece => Buffer.from(piece))
  .concat([Buffer.of(0xff), Buffer.of(0xc3), Buffer.of(0xa2), Buffer.of(0xdc)]);

function mutateLine(random, bytes) {
  const offset = Math.floor(random.next() * (bytes.length + 1));
  const inserted =
    random.next() < 0.2
      ? Buffer.of(11 + random.next() * 245)
      : random.next() < 0.3
        ? Buffer.alloc(0)
        : random.pick(FRAGMENTS);
  return Buffer.concat([bytes.subarray(0, offset), inserted, bytes.subarray(offset + random.pick([0, 0, 1, 1, 2, 9]))]);
}

const TEXT = [...'\n\t\\"/nu é😀\x01\x7f', "plain words", "\\\\\\", "QUJD".repeat(9)];
/** Long enough to cross several of the blocks in which escaped text is read. */
const escapedText = fc.array(fc.constantFrom(...TEXT), { maxLength: 60, size: "max" }).map(pieces => pieces.join(""));

async function fuzzScanner(seed, counts) {
  const random = new SeededRandom(seed);
  const value = fc.oneof(fc.jsonValue({ maxDepth: 3, stringUnit: "binary" }), escapedText);
  const block = fc.record({ a: value, type: value, other: value }, { requiredKeys: [] });
  const record = fc.record(
    { x: value, a: value, b: block, content: fc.array(fc.oneof(block, value), { maxLength: 3 }) },
    { requiredKeys: [] },
  );
  for (const sample of await fc.sample(fc.oneof(record, record, value), { seed, numRuns: 400 })) {
    for (let round = 0; round < 100; round++) {
      let line = Buffer.from(JSON.stringify(sample));
      for (let mutationCount = round % 4; mutationCount > 0; mutationCount--) line = mutateLine(random, line);
      const [{ bytes, root }, parsed] = [scanLine(line), parseLine(line)];
      const found = root?.get("a");
      const sameValue =
        JSON.stringify(found && JSON.parse(getRawText(bytes, found))) === JSON.stringify(parsed?.value?.a);
      if (!root !== !parsed || !sameValue) expect.fail(`Seed ${seed} differs on ${line.toString("base64")}`);
      counts[parsed ? "valid" : "invalid"]++;
    }
  }
}

test("accepts the same mutated lines as JSON.parse", { timeout: 700_000 }, async () => {
  const counts = { valid: 0, invalid: 0 };
  const deadline = Date.now() + (STRESS ? 610_000 : 0);
  for (let seed = 1; seed <= 2 || Date.now() < deadline; seed++) await fuzzScanner(seed, counts);
  if (STRESS) console.log(counts);
  expect(Math.min(counts.valid, counts.invalid)).toBeGreaterThan(20_000);
});

test("validates every pair of bytes in escaped text as JSON.parse does, at odd and even offsets and across blocks", () => {
  const specialBytes = [...Buffer.from('\0\x1f "/\\abnu0'), 0x7f, 0x80, 0xa2, 0xdc, 0xff];
  const allBytes = Array.from({ length: 256 }, (_, byte) => byte).filter(byte => byte !== LINE_FEED);
  const pairs = specialBytes.flatMap(one => allBytes.flatMap(other => [Buffer.of(one, other), Buffer.of(other, one)]));
  const differing = [0, 1, 14, 15].flatMap(offset =>
    pairs
      .map(pair => Buffer.concat([Buffer.from(`"\\n${"x".repeat(offset)}`), pair, Buffer.from(`${"n".repeat(40)}"`)]))
      .filter(line => !scanLine(line).root !== !parseLine(line)),
  );
  expect(differing).toEqual([]);
});

test("finds the end of a line, valid or not", () => {
  const ends = ['{"a":1} \r', '{"a":"x', "{} {}", ""].map(line => scanLine(`${line}\n{}`).scanner.lineEnd);
  expect(ends).toEqual([9, 7, 5, 0]);
});

test("accepts millions of escapes and any depth without overflowing the stack", () => {
  expect(scanLine(`{"a":"${"\\n".repeat(5e6)}"}`).root).toBeDefined();
  const scanNested = depth => scanLine(`{"x":${"[".repeat(depth - 1)}${"]".repeat(depth - 1)}}`);
  expect([1_000, 1_001, 2e6].map(scanNested).map(({ root, scanner }) => [!!root, scanner.isUnsafeToEdit])).toEqual([
    [true, false],
    [true, true],
    [true, true],
  ]);
});

test("a duplicate key makes a line unsafe to edit only if the shape selects it", () => {
  expect(scanLine('{"x":1,"x":2}').scanner.isUnsafeToEdit).toBe(false);
  expect(scanLine('{"a":1,"\\u0061":2}').scanner.isUnsafeToEdit).toBe(true);
});

test("returns the last of duplicate keys, in any order", () => {
  for (const line of ['{"a":1,"a":2,"type":3}', '{"type":3,"a":1,"a":2}', '{"a":0,"type":3,"a":1,"a":2}']) {
    const { bytes, root } = scanLine(line);
    expect(["a", "type"].map(key => getRawText(bytes, root.get(key)))).toEqual(["2", "3"]);
  }
});

test("an id has one fingerprint however it is escaped", () => {
  const hashId = json => {
    const { bytes, root } = scanLine(`{"a":${json}}`);
    return getFingerprint(bytes, root.get("a"));
  };
  expect(hashId('"\\u0061é"')).toBe(hashId('"a\\u00e9"'));
  expect(new Set(['"1"', "1", '"2"', "null"].map(hashId)).size).toBe(4);
});

test("the prefix of a long string never ends inside an escape", () => {
  const { bytes, root } = scanLine('{"a":"ab\\u00e9\\\\cdefghijklmnop"}');
  expect([4, 8, 9, 10, 11].map(max => getText(bytes, root.get("a"), max))).toEqual(["ab", "ab", "abé", "abé", "abé\\"]);
});

test("getText equals JSON.parse for short strings, whichever ones share a cache slot", async () => {
  const texts = fc.array(fc.string({ unit: fc.constantFrom(...'AaBb0é\\"\n'), maxLength: 45 }), { maxLength: 200 });
  const property = fc.property(texts, values => {
    // "Aa" and "BB" have the same hash.
    for (const value of ["Aa", "BB", "Aa", ...values]) {
      const { bytes, root } = scanLine(JSON.stringify({ a: value }));
      expect(getText(bytes, root.get("a"))).toBe(value);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 50 });
});
