import { expect, test } from "vitest";
import { buildThreadTree, filterThreads } from "./thread-tree.ts";

const subgraphId = "trip|book:1f20b51b-cca2-6e90-8001-b44d2a612458";
const threads = new Map(
  [
    { threadId: "user:1" },
    { threadId: "trip" },
    { threadId: subgraphId, parentThreadId: "trip" },
    { threadId: `${subgraphId}|pay`, parentThreadId: subgraphId, status: "failed", note: "Declined: No funds" },
    { threadId: "trip:hotel", parentThreadId: "trip" },
  ].map((thread, index) => [thread.threadId, { updatedAt: index, size: 9 - index, status: "completed", ...thread }]),
);

function formatTree({ order = "recent", ...filter } = {}, collapsedId?) {
  const matches = filterThreads(threads.values(), { search: "", status: "all", ...filter });
  return buildThreadTree(threads, matches, order, id => id !== collapsedId).map(
    ({ level, name, matches }) => `${level} ${name}${matches ? "" : " (context)"}`,
  );
}

test("subgraphs are listed under their parent", () => {
  expect(formatTree()).toEqual(["1 trip", "2 book 1f20b51b", "3 pay", "2 hotel", "1 user:1"]);
  expect(formatTree({ order: "size" }, "trip")).toEqual(["1 user:1", "1 trip"]);
});

test("a match by status, id or error text keeps its parents in view", () => {
  const failure = ["1 trip (context)", "2 book 1f20b51b (context)", "3 pay"];
  expect(formatTree({ status: "failed" })).toEqual(failure);
  expect(formatTree({ search: "no funds" })).toEqual(failure);
  expect(formatTree({ search: " HOTEL" })).toEqual(["1 trip (context)", "2 hotel"]);
});
