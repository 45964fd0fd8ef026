import * as fc from "fast-check";
import { expect, test } from "vitest";
import { selectKeptIds } from "./retention.ts";

/** A chain of checkpoints, one for each character of `ids`. */
const createChain = (ids, overrides = {}, common = {}) =>
  [...ids].map((id, index) => ({
    id,
    parentId: ids[index - 1],
    version: 4,
    valueChannels: new Set(),
    deltaChannels: [],
    writtenChannels: new Set(),
    ...common,
    ...overrides[id],
  }));

const listKept = (namespaces, keepCount) =>
  [...selectKeptIds(new Map(Object.entries(namespaces)), keepCount).values()].map(ids => [...ids].sort().join(""));

test("keeps the last steps of the root and of each subgraph that a kept step started", () => {
  const namespaces = {
    "": createChain("aemw"),
    "old:1": createChain("bcd", {}, { rootParentId: "a" }),
    "current:2": createChain("nop", {}, { rootParentId: "m" }),
    stateful: createChain("fghqr"),
  };
  expect(listKept(namespaces, 2)).toEqual(["mw", "", "op", "hqr"]);
});

test("before version 4, keeps a parent whose writes contain the pending sends", () => {
  const sends = { b: { writtenChannels: new Set(["__pregel_tasks"]) } };
  expect(listKept({ "": createChain("abc", sends, { version: 1 }) }, 1)).toEqual(["bc"]);
  expect(listKept({ "": createChain("abc", sends) }, 1)).toEqual(["c"]);
});

test("a delta channel replays to the same value at each of the last steps, in any tree", async () => {
  const nodeArbitrary = fc.record({
    parentOffset: fc.constantFrom(1, 1, 1, 2, 5),
    hasValue: fc.nat(5),
    hasWrite: fc.boolean(),
  });
  await fc.assert(
    fc.property(
      fc.array(nodeArbitrary, { minLength: 1, maxLength: 25, size: "max" }),
      fc.integer({ min: 1, max: 4 }),
      (nodes, keepCount) => {
        const checkpoints = nodes.map(({ parentOffset, hasValue, hasWrite }, index) => ({
          id: String(100 + index),
          parentId: String(100 + index - parentOffset),
          version: 4,
          // Only the first checkpoint declares the channel.
          deltaChannels: index === 0 ? ["log"] : [],
          valueChannels: new Set(hasValue === 0 ? ["log"] : []),
          writtenChannels: new Set(hasWrite ? ["log"] : []),
        }));
        const replayChannel = (stored, checkpoint) => {
          if (checkpoint.valueChannels.has("log")) return [`value ${checkpoint.id}`];
          const parent = stored.find(({ id }) => id === checkpoint.parentId);
          return parent
            ? [...replayChannel(stored, parent), ...(parent.writtenChannels.has("log") ? [parent.id] : [])]
            : [];
        };
        const keptIds = selectKeptIds(new Map([["", checkpoints]]), keepCount).get("");
        const kept = checkpoints.filter(({ id }) => keptIds.has(id));
        const recent = checkpoints.slice(-keepCount);
        const replayRecent = stored => JSON.stringify(recent.map(checkpoint => replayChannel(stored, checkpoint)));
        expect(replayRecent(kept)).toBe(replayRecent(checkpoints));
        for (const extra of kept.filter(checkpoint => !recent.includes(checkpoint))) {
          expect(replayRecent(kept.filter(other => other !== extra))).not.toBe(replayRecent(checkpoints));
        }
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});
