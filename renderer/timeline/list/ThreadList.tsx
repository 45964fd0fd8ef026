import { type KeyboardEvent, type MouseEvent, type ReactNode, useEffect, useMemo, useRef, useState } from "react";
import { sumBy } from "../../../shared/collections.ts";
import { formatBytes, formatCount, formatQuantity } from "../../../shared/format.ts";
import { formatAge, TIME_FORMAT } from "../../ui/time.ts";
import { isEditable, useSource } from "../queries.ts";
import { StatusMark } from "../StatusMark.tsx";
import { SourceActions } from "../sources/SourceActions.tsx";
import { setDialog, showThread, useTimeline } from "../timeline-store.ts";
import { VirtualTree } from "../VirtualTree.tsx";
import { ThreadFilters } from "./ThreadFilters.tsx";
import { buildThreadTree, filterThreads, isFilterActive, type ThreadTreeRow } from "./thread-tree.ts";
import "./list.css";

const getMatchingIds = (rows: ThreadTreeRow[]): Set<string> =>
  new Set(rows.filter(row => row.matches).map(({ id }) => id));

export function ThreadList(): ReactNode {
  const { filter, activeId, selectedIds } = useTimeline();
  const { threads, remainingCount, source } = useSource();
  const [expansions, setExpansions] = useState<ReadonlyMap<string, boolean>>(new Map());
  // A LangGraph thread has a namespace for every subgraph call, so expanded threads would fill the list.
  const isExpandedByDefault = source.kind !== "langgraph" || isFilterActive(filter);
  const matches = useMemo(() => filterThreads(threads.values(), filter), [threads, filter]);
  const rows = useMemo(
    () => buildThreadTree(threads, matches, filter.order, id => expansions.get(id) ?? isExpandedByDefault),
    [threads, matches, filter.order, expansions, isExpandedByDefault],
  );
  const activeParentId = threads.get(activeId ?? "")?.parentThreadId;
  useEffect(() => {
    if (activeParentId !== undefined) setExpansions(previous => new Map(previous).set(activeParentId, true));
  }, [activeParentId]);
  const anchor = useRef(activeId);
  if (selectedIds.size <= 1) anchor.current = activeId;

  useEffect(() => {
    if (activeId === undefined && rows.length > 0) showThread(rows[0].id);
  }, [activeId, rows]);

  function activateRow({ id }: ThreadTreeRow, event: KeyboardEvent | MouseEvent): void {
    if (event.shiftKey) {
      const ends = [anchor.current, id].map(end => rows.findIndex(row => row.id === end)).filter(index => index >= 0);
      selectThreads(getMatchingIds(rows.slice(Math.min(...ends), Math.max(...ends) + 1)).add(id), id);
    } else if (event.type === "click" && (event.ctrlKey || event.metaKey)) {
      selectThreads(selectedIds.symmetricDifference(new Set([id])), id);
    } else showThread(id);
  }

  function handleKey(event: KeyboardEvent): void {
    if (event.key === "a" && (event.ctrlKey || event.metaKey))
      selectThreads(getMatchingIds(rows), activeId ?? rows[0].id);
    else if (event.key === "Escape" && activeId !== undefined) showThread(activeId);
    else if (["Delete", "Backspace"].includes(event.key) && selectedIds.size > 0 && isEditable(source))
      setDialog({ kind: "delete", threadIds: [...selectedIds] });
    else return;
    event.preventDefault();
  }

  const summary = useMemo(() => {
    if (threads.size === 0) return "";
    const totalCount = sumBy(threads.values(), ({ parentThreadId }) => parentThreadId === undefined);
    const total = formatQuantity(totalCount, "thread");
    const size = remainingCount > 0 ? "loading…" : formatBytes(sumBy(matches, ({ size }) => size));
    return `${matches.length < threads.size ? `${formatCount(rows.filter(({ level }) => level === 1).length)} of ${total}` : total} · ${size}`;
  }, [threads, matches, rows, remainingCount]);
  return (
    <section className="thread-list" aria-label="Thread list">
      {threads.size > 0 && <ThreadFilters />}
      {rows.length === 0 ? (
        <p className="state muted">{threads.size > 0 && "No thread matches."}</p>
      ) : (
        <VirtualTree
          label="Threads"
          rows={rows}
          rowHeight={44}
          activeId={activeId}
          selectedIds={selectedIds}
          onActivate={activateRow}
          onExpand={({ id }, expanded) => setExpansions(new Map(expansions).set(id, expanded))}
          onKeyDown={handleKey}
        >
          {row => <ThreadLine {...row} />}
        </VirtualTree>
      )}
      <footer className="cluster">
        <span className="small muted truncate grow">{summary}</span>
        <SourceActions />
      </footer>
    </section>
  );
}

/** One selected thread is always the one that is shown. */
function selectThreads(ids: Set<string>, activeId: string): void {
  if (ids.size > 1) useTimeline.setState({ selectedIds: ids, activeId });
  else showThread([...ids][0] ?? activeId);
}

function ThreadLine({ name, thread }: ThreadTreeRow): ReactNode {
  const details = thread.run
    ? [TIME_FORMAT.format(thread.updatedAt)]
    : [formatQuantity(thread.stepCount, "step"), formatBytes(thread.size), thread.note ?? thread.graph];
  return (
    <span className="thread-line">
      <StatusMark status={thread.status} />
      <span className="name" title={thread.threadId}>
        {name}
      </span>
      <span className="age">{thread.updatedAt > 0 && formatAge(thread.updatedAt)}</span>
      <span className="details">
        {thread.stepCount === 0 ? "Unreadable record" : details.filter(Boolean).join(" · ")}
      </span>
    </span>
  );
}
