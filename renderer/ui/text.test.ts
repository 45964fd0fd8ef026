import { expect, test } from "vitest";
import { removeMarkdownMarkers } from "./text.ts";

test.each([
  ["…### Result: **one** `call` ```ts run()", "…Result: one call  run()"],
  // The text after a match of the "C" in "C#".
  ["# and a * b # comment", "# and a * b # comment"],
])("the excerpt %j is shown as %j", (text, expected) => expect(removeMarkdownMarkers(text)).toBe(expected));
