import { expect, test } from "vitest";
import { getIrreversibleWarning, STRIP_WARNING } from "./run-text.ts";

test("only a run that can strip has the strip warning", () => {
  const kinds = ["strip", "clean", "delete", "prune"];
  expect(kinds.filter(kind => getIrreversibleWarning(kind) === STRIP_WARNING)).toEqual(["strip", "clean"]);
});
