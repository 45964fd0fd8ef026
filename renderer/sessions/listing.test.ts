import { expect, test } from "vitest";
import { createBreakdown } from "../../shared/sessions.ts";
import { estimateActions } from "./estimates.ts";
import { countSessions, deduplicateGroups, groupRows, sumSizes } from "./groups.ts";
import { expandGroups, filterGroups, NO_FILTER, sortById, sortGroups } from "./listing.ts";
import { listProjects } from "./projects.ts";

const DAY_MS = 86_400_000;
const createSkipReason = code => ({ code, message: "" });
const createRow = (id, fields = {}) => ({
  id,
  path: `/store/${id}.jsonl`,
  title: id,
  project: "/code/app",
  lastActiveMs: 0,
  size: 100,
  breakdown: { ...createBreakdown(), replay: 10, conversation: 90 },
  cleanup: { kind: "strip", bytes: 10 },
  actions: { strip: { bytes: 10 }, delete: { bytes: 100 } },
  isPinned: false,
  ...fields,
});
const createGroups = (...rows) => groupRows(new Map(rows.map(row => [row.id, row])));
const getIds = groups => groups.map(group => group.row.id);

test("subagent sizes are summed into their parent, in any arrival order", () => {
  const parent = createRow("parent");
  const child = createRow("child", {
    parentId: "parent",
    cleanup: { bytes: 10, skipReason: createSkipReason("fresh") },
  });
  expect(getIds(createGroups(child))).toEqual(["child"]);
  expect(createGroups(child, parent)).toMatchObject([
    { size: 200, potentialBytes: 20, reclaimableBytes: 10, breakdown: { replay: 20 } },
  ]);
  expect(parent.breakdown.replay).toBe(10);
});

test("a subagent that is selected with its session counts once", () => {
  const visibleGroups = expandGroups(
    createGroups(createRow("parent"), createRow("child", { parentId: "parent", isSubagent: true })),
    new Set(["parent"]),
  );
  expect(getIds(visibleGroups)).toEqual(["parent", "child"]);
  expect(sumSizes(deduplicateGroups(visibleGroups))).toBe(200);
  expect(estimateActions(visibleGroups).strip).toMatchObject({
    ids: ["parent", "child"],
    sessionCount: 1,
    bytes: 20,
  });
});

test("a fork counts as a session, and is deleted only if it is selected itself", () => {
  const groups = createGroups(createRow("parent"), createRow("fork", { parentId: "parent" }));
  expect(countSessions(groups)).toBe(2);
  expect(estimateActions(groups).strip).toMatchObject({ ids: ["parent", "fork"], sessionCount: 2 });
  expect(estimateActions(groups).delete.ids).toEqual(["parent"]);
  expect(estimateActions(expandGroups(groups, new Set(["parent"]))).delete.ids).toEqual(["parent", "fork"]);
});

test("a base that a fork depends on is deleted only together with that fork", () => {
  const skipReason = { ...createSkipReason("unsupported"), dependentPaths: ["/store/fork.jsonl"] };
  const base = createRow("base", { actions: { delete: { bytes: 0, skipReason } } });
  const groups = createGroups(base, createRow("fork", { parentId: "base" }));
  expect(estimateActions(groups).delete).toMatchObject({ ids: [], skipReason });
  expect(estimateActions(expandGroups(groups, new Set(["base"]))).delete.ids).toEqual(["base", "fork"]);
});

test("an action omits the rows that it skips, and reports the first reason", () => {
  const skipReason = createSkipReason("pinned");
  const groups = createGroups(
    createRow("cold", { actions: { archive: { bytes: 70 } } }),
    createRow("pin", { actions: { archive: { bytes: 0, skipReason } } }),
  );
  expect(estimateActions(groups).archive).toMatchObject({
    ids: ["cold"],
    sessionCount: 1,
    bytes: 70,
    skipReason,
  });
});

test("ties sort by id, and a selected kind replaces size as the sort key", () => {
  const groups = createGroups(
    createRow("b"),
    createRow("a"),
    createRow("c", { size: 50, breakdown: { ...createBreakdown(), replay: 50 } }),
  );
  expect(getIds(sortGroups(sortById(groups), { column: "size", descending: true }))).toEqual(["a", "b", "c"]);
  expect(getIds(sortGroups(sortById(groups), { column: "size", descending: true }, "replay"))).toEqual(["c", "a", "b"]);
});

test("search matches words literally and in any order, and finds a session by its subagent", () => {
  const groups = createGroups(
    createRow("a", { title: "Fix a.b in Zoë's code" }),
    createRow("b", { title: "Fix axb" }),
    createRow("scout", { parentId: "b" }),
  );
  const findIds = search => getIds(filterGroups(groups, { ...NO_FILTER, search }, 0));
  expect(["a.b fix", "ZOË", "scout", "store", "["].map(findIds)).toEqual([["a"], ["a"], ["b"], [], []]);
});

test("the age filter keeps what has been idle at least that long", () => {
  const groups = createGroups(createRow("old"), createRow("young", { lastActiveMs: DAY_MS }));
  expect(getIds(filterGroups(groups, { ...NO_FILTER, idleDays: 7 }, 7 * DAY_MS))).toEqual(["old"]);
});

test("projects with the same base name are named by their shortest distinct suffix", () => {
  const paths = ["/a/work/app", "/b/work/app", "/a/play/app", "/app", "C:\\code\\site\\", ""];
  const groups = createGroups(...paths.map(project => createRow(project, { project })));
  expect(listProjects(groups).map(project => project.name)).toEqual([
    "a/work/app",
    "b/work/app",
    "play/app",
    "/app",
    "site",
    "No project",
  ]);
});
