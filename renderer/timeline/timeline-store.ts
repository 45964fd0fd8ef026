import { create } from "zustand";
import type { RedisInput, ThreadEdit } from "../../shared/threads-ipc.ts";
import type { ThreadFilter } from "./list/thread-tree.ts";

type TimelineDialog =
  | ThreadEdit
  | { kind: "fork"; threadId: string; step: number }
  | { kind: "redis"; saved?: RedisInput }
  | { kind: "import" }
  | { kind: "prune" };

interface TimelineState {
  sourceId?: string;
  filter: ThreadFilter;
  /** The thread that is shown. */
  activeId?: string;
  /** The threads that bulk actions apply to. */
  selectedIds: ReadonlySet<string>;
  dialog?: TimelineDialog;
}

const INITIAL_STATE: TimelineState = { filter: { search: "", status: "all", order: "recent" }, selectedIds: new Set() };

export const useTimeline = create<TimelineState>(() => INITIAL_STATE);

/** Resets the selection and the dialog, so that no action applies to the threads of another source. */
export const selectSource = (sourceId: string): void => useTimeline.setState({ ...INITIAL_STATE, sourceId }, true);

export const showThread = (threadId: string): void =>
  useTimeline.setState({ activeId: threadId, selectedIds: new Set([threadId]) });

export const setDialog = (dialog: TimelineDialog | undefined): void => useTimeline.setState({ dialog });

/** Also clears a multiple selection, so that no action applies to a thread that the filter hides. */
export function updateFilter(change: Partial<ThreadFilter>): void {
  const { filter, activeId } = useTimeline.getState();
  useTimeline.setState({ filter: { ...filter, ...change } });
  if (activeId !== undefined) showThread(activeId);
}

export function deselectThreads(threadIds: ReadonlySet<string>): void {
  useTimeline.setState(({ activeId, selectedIds }) => ({
    activeId: activeId !== undefined && threadIds.has(activeId) ? undefined : activeId,
    selectedIds: selectedIds.difference(threadIds),
  }));
}
