import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseExactJson } from "./exact-json.ts";

test("every JSON number is written back with the same digits", async () => {
  const number = fc.stringMatching(/^-?(0|[1-9]\d{0,24})(\.\d{1,20})?([eE][+-]?\d{1,3})?$/);
  const template = fc.constantFrom("N", "[N]", '{"a":N}', '["1.0",N,2]', '{ "a" :\n N\n}');
  await fc.assert(
    fc.property(number, template, (source, text) => {
      const json = text.replace("N", source);
      expect(JSON.stringify(parseExactJson(json))).toBe(json.replace(/\s/g, ""));
    }),
    { numRuns: 2000, seed: 1 },
  );
});

test("numbers that a double represents stay numbers", () => {
  expect(parseExactJson("[1,0.5,1.0]").slice(0, 2)).toEqual([1, 0.5]);
});
