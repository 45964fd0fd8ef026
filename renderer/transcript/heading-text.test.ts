import { expect, test } from "vitest";
import { formatSize } from "./heading-text.ts";

test("a session's size counts linked sessions separately from subagents", () => {
  const childRows = [true, false, true].map(isSubagent => ({ isSubagent, size: 100 }));
  expect(formatSize({ size: 50 }, childRows)).toBe(
    "350 B on disk: 50 B here, 300 B in 2 subagents and 1 linked session",
  );
});
