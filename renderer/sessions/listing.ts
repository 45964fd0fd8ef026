import type { AgentId } from "../../shared/agents.ts";
import { memoize } from "../../shared/collections.ts";
import { type ActionKind, RUN_LABELS } from "../../shared/runs.ts";
import { type ByteKind, type SessionRow, SKIP_REASON_LABELS } from "../../shared/sessions.ts";
import { createGroup, type Group, getDisplayedBytes, getProjectName } from "./groups.ts";

const DAY_MS = 86_400_000;

export type Column = "title" | "project" | "agent" | "lastActive" | "size" | "reclaimable" | "status";

export interface Sort {
  column: Column;
  descending: boolean;
}

export const STATUS_FILTERS = {
  all: { label: "Any status", matches: () => true },
  ready: { label: "In the clean-up", matches: ({ reclaimableBytes }) => reclaimableBytes !== 0 },
  skipped: { label: "Held back", matches: ({ row }) => row.cleanup?.skipReason !== undefined },
  strippable: { label: "Ready to strip", matches: ({ row }) => (row.actions.strip?.bytes ?? 0) > 0 },
  pinned: { label: "Pinned", matches: ({ row }) => row.isPinned },
  damaged: { label: "Damaged", matches: ({ row, children }) => [row, ...children].some(({ damage }) => damage) },
  undoable: {
    label: "Can be undone",
    matches: ({ row, children }) => row.undoable || children.some(child => child.undoable),
  },
  archived: { label: "Archived", matches: ({ row }) => row.archived },
  compressed: { label: "Compressed", matches: ({ row }) => row.isCompressed && !row.archived },
} satisfies Record<string, { label: string; matches: (group: Group) => boolean }>;

export interface Filter {
  search: string;
  /** Project paths to match; undefined matches all. */
  projects?: string[];
  agent?: AgentId;
  kind?: ByteKind;
  idleDays: number;
  state: keyof typeof STATUS_FILTERS;
}

export const NO_FILTER: Filter = { search: "", idleDays: 0, state: "all" };

export const isFiltering = ({ search, projects, agent, kind, idleDays, state }: Filter): boolean =>
  Boolean(search || projects || agent || kind || idleDays || state !== "all");

const getPlannedLabel = memoize((kind: ActionKind) => `To ${RUN_LABELS[kind].name.toLowerCase()}`);

export function getStatusLabel({ row }: Group): string {
  const { cleanup, archived, isBackup, isCompressed, isSubagent, actions } = row;
  if (cleanup && !cleanup.skipReason) return getPlannedLabel(cleanup.kind);
  if (actions.restore?.skipReason?.code === "unreadable") return SKIP_REASON_LABELS.unreadable;
  if (isBackup) return "Backup";
  if (archived || isCompressed) return RUN_LABELS[archived ? "archive" : "compress"].doneLabel;
  if (isSubagent) return "With its session";
  return cleanup?.skipReason ? SKIP_REASON_LABELS[cleanup.skipReason.code] : "";
}

const getProjectKey = memoize((project: string) => getProjectName(project).toLowerCase());

const SORT_KEYS: Record<Column, (group: Group, kind?: ByteKind) => string | number> = {
  title: ({ row }) => row.title.toLowerCase(),
  project: ({ row }) => getProjectKey(row.project),
  agent: ({ row }) => row.agent ?? "",
  lastActive: ({ row }) => row.lastActiveMs,
  size: (group, kind) => (kind ? group.breakdown[kind] : group.size),
  reclaimable: getDisplayedBytes,
  status: getStatusLabel,
};

export const sortById = (groups: Group[]): Group[] => groups.toSorted((a, b) => (a.row.id < b.row.id ? -1 : 1));

/** With `kind`, the size column sorts by that kind's bytes. Ties keep their order. */
export function sortGroups(groups: Group[], { column, descending }: Sort, kind?: ByteKind): Group[] {
  const sign = descending ? -1 : 1;
  // Most columns have few distinct keys, so this takes few comparisons.
  const groupsByKey = Map.groupBy(groups, group => SORT_KEYS[column](group, kind));
  const sorted: Group[] = [];
  for (const key of [...groupsByKey.keys()].sort((a, b) => (a < b ? -sign : sign)))
    for (const group of groupsByKey.get(key) ?? []) sorted.push(group);
  return sorted;
}

export function filterGroups(groups: Group[], filter: Filter, nowMs: number): Group[] {
  if (!isFiltering(filter)) return groups;
  const { agent, kind, idleDays, state } = filter;
  const projects = filter.projects && new Set(filter.projects);
  const words = filter.search.match(/\S+/g)?.map(word => new RegExp(RegExp.escape(word), "i"));
  const matches = ({ title, project, path }: SessionRow): boolean =>
    !words || words.every(word => word.test(title) || word.test(project) || word.test(getFileName(path)));
  return groups.filter(
    group =>
      (!projects || projects.has(group.row.project)) &&
      (!agent || group.row.agent === agent) &&
      (!kind || group.breakdown[kind] > 0) &&
      (!idleDays || group.row.lastActiveMs <= nowMs - idleDays * DAY_MS) &&
      STATUS_FILTERS[state].matches(group) &&
      (matches(group.row) || group.children.some(matches)),
  );
}

const getFileName = (path: string): string => path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);

/** Inserts each expanded session's children after it, largest first. */
export function expandGroups(groups: Group[], expanded: ReadonlySet<string>): Group[] {
  if (expanded.size === 0) return groups;
  return groups.flatMap(group =>
    expanded.has(group.row.id) ? [group, ...group.children.map(createGroup).sort((a, b) => b.size - a.size)] : group,
  );
}
