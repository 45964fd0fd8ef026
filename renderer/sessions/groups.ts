import { sumBy } from "../../shared/collections.ts";
import { addBreakdown, type Breakdown, type SessionRow } from "../../shared/sessions.ts";

/** One table row: a session with its subagents and forks, or a single one of those. */
export interface Group {
  row: SessionRow;
  children: SessionRow[];
  size: number;
  breakdown: Breakdown;
  /** Bytes that the clean-up frees now; `potentialBytes` also counts the sessions that it skips. */
  reclaimableBytes: number;
  potentialBytes: number;
}

const getReclaimableBytes = ({ cleanup }: SessionRow): number => (cleanup && !cleanup.skipReason ? cleanup.bytes : 0);

export const createGroup = (row: SessionRow): Group => ({
  row,
  children: [],
  size: row.size,
  breakdown: row.breakdown,
  reclaimableBytes: getReclaimableBytes(row),
  potentialBytes: row.cleanup?.bytes ?? 0,
});

/** A child whose parent is not in `rows` forms its own group. */
export function groupRows(rows: ReadonlyMap<string, SessionRow>): Group[] {
  const groups = new Map<string, Group>();
  const nested: SessionRow[] = [];
  for (const row of rows.values()) {
    if (row.parentId && rows.has(row.parentId)) nested.push(row);
    else groups.set(row.id, createGroup(row));
  }
  for (const row of nested) {
    const group = groups.get(row.parentId as string) as Group;
    group.children.push(row);
    group.size += row.size;
    group.breakdown = addBreakdown({ ...group.breakdown }, row.breakdown);
    group.potentialBytes += row.cleanup?.bytes ?? 0;
    group.reclaimableBytes += getReclaimableBytes(row);
  }
  return [...groups.values()];
}

/** A fork counts as a session, and a subagent does not. */
export const countSessions = (groups: Group[]): number =>
  sumBy(groups, ({ children }) => 1 + sumBy(children, child => !child.isSubagent));

/** Drops children whose parent is in `groups`, since the parent's totals include them. */
export function deduplicateGroups(groups: Group[]): Group[] {
  const parents = new Set(groups.filter(group => group.children.length > 0).map(group => group.row.id));
  return groups.filter(({ row }) => !row.parentId || !parents.has(row.parentId));
}

export const sumSizes = (groups: Group[]): number => sumBy(groups, group => group.size);

/** `reclaimableBytes`, or `potentialBytes` if the clean-up skips all of it. */
export const getDisplayedBytes = (group: Group): number => group.reclaimableBytes || group.potentialBytes;

export const getProjectName = (project: string): string =>
  /([^\\/]+)[\\/]*$/.exec(project)?.[1] ?? (project || "No project");
