import type { DisplayStatus, ThreadSummary } from "../../../shared/threads.ts";

import { getRunTitle } from "../run-title.ts";

export interface ThreadFilter {
  search: string;
  status: DisplayStatus | "all";
  order: "recent" | "size";
}

export interface ThreadTreeRow {
  id: string;
  level: number;
  expanded?: boolean;
  /** A subgraph's id without its parent's. */
  name: string;
  /** False for a parent that is shown only because one of its subgraphs matches. */
  matches: boolean;
  thread: ThreadSummary;
}

/** Shortens the task UUIDs in a LangGraph namespace: "trip|book:1f20b51b-…" becomes "trip › book 1f20b51b". */
export const shortenTaskIds = (id: string): string =>
  id.replace(
    /(^|\|)([^|:]+):([\da-f]{8})-[\da-f-]{27}(?=\||$)/g,
    (_match, bar, node, prefix) => `${bar && " › "}${node} ${prefix}`,
  );

export const isFilterActive = ({ search, status }: ThreadFilter): boolean => status !== "all" || search.trim() !== "";

/** The search covers a thread's id, graph, error, questions, and a run's title. */
export function filterThreads(threads: Iterable<ThreadSummary>, { search, status }: ThreadFilter): ThreadSummary[] {
  const query = search.trim().toLowerCase();
  return [...threads].filter(
    thread =>
      (status === "all" || thread.status === status) &&
      (query === "" ||
        [thread.threadId, thread.graph, thread.note, getRunTitle(thread)].some(text =>
          text?.toLowerCase().includes(query),
        )),
  );
}

/** The rows of `matches` and their ancestors. Top-level threads are sorted by `order`, subgraphs oldest first. */
export function buildThreadTree(
  threads: ReadonlyMap<string | undefined, ThreadSummary>,
  matches: ThreadSummary[],
  order: ThreadFilter["order"],
  isExpanded: (threadId: string) => boolean,
): ThreadTreeRow[] {
  const matchSet = new Set(matches);
  const included = new Set(matches);
  for (const { parentThreadId } of included) {
    const parent = threads.get(parentThreadId);
    if (parent) included.add(parent);
  }
  const children = Map.groupBy(included, ({ parentThreadId }) => threads.get(parentThreadId)?.threadId);

  const key = order === "size" ? "size" : "updatedAt";
  const rows: ThreadTreeRow[] = [];
  const appendChildren = (parentId: string | undefined, level: number): void => {
    const siblings = (children.get(parentId) ?? []).sort(
      (a, b) =>
        (parentId === undefined ? b[key] - a[key] : a.updatedAt - b.updatedAt) || (a.threadId < b.threadId ? -1 : 1),
    );
    for (const thread of siblings) {
      const id = thread.threadId;
      const expanded = children.has(id) ? isExpanded(id) : undefined;
      const name = parentId === undefined ? (getRunTitle(thread) ?? id) : shortenTaskIds(id.slice(parentId.length + 1));
      rows.push({ id, level, expanded, name, matches: matchSet.has(thread), thread });
      if (expanded) appendChildren(id, level + 1);
    }
  };
  appendChildren(undefined, 1);
  return rows;
}
