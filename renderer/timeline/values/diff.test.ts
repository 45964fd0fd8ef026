import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseExactJson } from "../../../shared/exact-json.ts";
import { diffObjects, splitTexts } from "./diff.ts";
import { createValueNode, flattenNodes, formatPreview } from "./value-nodes.ts";

const formatDiff = (before, after) =>
  flattenNodes(diffObjects(before, after), new Map()).map(({ node, level }) => `${level} ${node.change} ${node.label}`);

function applyChanges(before, nodes) {
  const getNewValue = (node, old) => ("value" in node ? node.value : applyChanges(old, node.children()));
  const removedLabels = nodes.filter(({ change }) => change === "removed").map(({ label }) => label);
  const others = nodes.filter(({ change }) => change !== "removed");
  if (!Array.isArray(before)) {
    const kept = Object.entries(before).filter(([key]) => !removedLabels.includes(key));
    return Object.fromEntries([...kept, ...others.map(node => [node.label, getNewValue(node, before[node.label])])]);
  }
  const list = before.filter((_, index) => !removedLabels.includes(String(index)));
  for (const node of others)
    list.splice(+node.label, node.change === "added" ? 0 : 1, getNewValue(node, list[node.label]));
  return list;
}

test("the changes turn the first value into the second", async () => {
  const { value } = fc.letrec(tie => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(0, 1, "a", null),
      fc.array(tie("value"), { maxLength: 6 }),
      fc.dictionary(fc.constantFrom("x", "y", "constructor"), tie("value"), { noNullPrototype: true }),
    ),
  }));
  await fc.assert(
    fc.property(value, value, (a, b) => {
      expect(applyChanges({ v: a }, diffObjects({ v: a }, { v: b }))).toEqual({ v: b });
    }),
    { numRuns: 2000 },
  );
});

test("a sliding window of messages is one removal and one addition", () => {
  const messages = Array.from({ length: 5001 }, (_, n) => ({ n }));
  expect(formatDiff({ log: messages.slice(0, -1) }, { log: messages.slice(1) })).toEqual([
    "1 changed log",
    "2 removed 0",
    "2 added 4999",
  ]);
});

test("numbers that differ only past 2^53 are a change, and are shown with their digits", () => {
  const [before, after] = ["8", "9"].map(digit => parseExactJson(`{"same":1.0,"id":123456789012345678${digit}}`));
  expect(
    diffObjects(before, after).map(({ oldValue, value }) => [formatPreview(oldValue), formatPreview(value)]),
  ).toEqual([["1234567890123456788", "1234567890123456789"]]);
});

test("the order of keys is no change", () => {
  expect(formatDiff({ a: { x: 1, y: 2 } }, { a: { y: 2, x: 1 } })).toEqual([]);
});

test("long lists are grouped into ranges, and previews are bounded", () => {
  const list = Array.from({ length: 25_000 }, (_, n) => n);
  const ranges = createValueNode("list", list).children();
  expect(ranges.map(({ label }) => label)).toEqual(["0 … 9999", "10000 … 19999", "20000 … 24999"]);
  expect(ranges[2].children().at(-1).children().at(-1).value).toBe(24_999);
  const deep = JSON.parse(`${"[".repeat(50_000)}${"]".repeat(50_000)}`);
  for (const value of [list, deep, "x".repeat(1e6)]) expect(formatPreview(value).length).toBeLessThan(300);
});

test("texts are split at whole words", () => {
  expect(splitTexts("a red cart here", "a red card here")).toEqual({
    start: "a red ",
    oldText: "cart",
    newText: "card",
    end: " here",
  });
});
