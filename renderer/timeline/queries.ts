import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { createContext, use, useRef } from "react";
import { OWN_GRAPH } from "../../shared/graph-checkpoint.ts";
import type { SourceList, SourceView } from "../../shared/thread-sources.ts";
import type { CheckpointPage, ThreadCursor, ThreadSummary } from "../../shared/threads.ts";
import type { Polled } from "../../shared/threads-ipc.ts";
import { callMain } from "../bridge.ts";
import { reportFailure } from "../state/notices.ts";
import { queryClient } from "../state/query-client.ts";
import { deselectThreads, selectSource } from "./timeline-store.ts";

export const POLL_INTERVAL_MS = 1_000;
/** The delay after a poll is at least this multiple of its duration, which limits the load on a slow store. */
const BACKOFF_FACTOR = 9;
const MAX_POLL_INTERVAL_MS = 10_000;

export type QueryResult<Data> = Pick<UseQueryResult<Data>, "data" | "error" | "isPlaceholderData">;

interface ThreadListData {
  cursor?: ThreadCursor;
  threads: ReadonlyMap<string, ThreadSummary>;
  remainingCount: number;
}

/** The selected source and its threads. */
export const SourceContext = createContext({} as ThreadListData & { source: SourceView });
export const useSource = (): ThreadListData & { source: SourceView } => use(SourceContext);

/** A file that the user opened is never edited. */
export const isEditable = ({ isCheckpointer, kind }: SourceView): boolean => isCheckpointer || kind === "redis";

export const isThreadWritable = (source: SourceView, graph: string | undefined): boolean =>
  source.isWritable || (source.isCheckpointer && graph === OWN_GRAPH);

export const refetchTimeline = (): Promise<void> => queryClient.invalidateQueries({ queryKey: ["timeline"] });

export const setWritable = (sourceId: string, isWritable: boolean): void =>
  reportFailure(callMain("sources.setWritable", { sourceId, isWritable }).then(refetchTimeline));

/** Selects a source that was just opened, once the list has it. */
export async function showSource(sourceId: string | undefined): Promise<void> {
  if (sourceId === undefined) return;
  await refetchTimeline();
  selectSource(sourceId);
}

export async function throwOnOutage<Value extends object>(response: Promise<Polled<Value>>): Promise<Value> {
  const value = await response;
  if ("outage" in value) throw new Error(value.outage);
  return value;
}

/** A query without data clears its `error` during each retry. This keeps it until a retry succeeds. */
export function useLastError<Data>(query: UseQueryResult<Data>): QueryResult<Data> {
  const { data, error, errorUpdatedAt, dataUpdatedAt, isPlaceholderData } = query;
  const lastError = useRef(error);
  lastError.current = error ?? (errorUpdatedAt > dataUpdatedAt ? lastError.current : null);
  return { data, error: lastError.current, isPlaceholderData };
}

/** `fetchNext` receives the previous data. `getInterval` returns 0 while more pages remain. */
function usePollingQuery<Data>(
  key: string[],
  fetchNext: (previous: Data | undefined) => Promise<Data>,
  getInterval: (data: Data | undefined) => number,
): QueryResult<Data> {
  const backoffMs = useRef(0);
  const query = useQuery({
    queryKey: ["timeline", ...key],
    queryFn({ client, queryKey }) {
      const startTime = performance.now();
      return fetchNext(client.getQueryData(queryKey)).finally(() => {
        backoffMs.current = Math.min(MAX_POLL_INTERVAL_MS, (performance.now() - startTime) * BACKOFF_FACTOR);
      });
    },
    refetchInterval({ state }) {
      const intervalMs = state.error ? POLL_INTERVAL_MS : getInterval(state.data);
      return intervalMs === 0 ? 1 : Math.max(intervalMs, backoffMs.current);
    },
    structuralSharing: false,
  });
  return useLastError(query);
}

export function useSourcesQuery(): UseQueryResult<SourceList> {
  const queryFn = (): Promise<SourceList> => callMain("sources.list");
  return useQuery({ queryKey: ["timeline", "sources"], queryFn, refetchInterval: POLL_INTERVAL_MS });
}

export function useThreadsQuery(sourceId: string): QueryResult<ThreadListData> {
  async function fetchNext(previous: ThreadListData | undefined): Promise<ThreadListData> {
    const page = await throwOnOutage(callMain("threads.list", { sourceId, cursor: previous?.cursor }));
    const { cursor, removedIds, remainingCount } = page;
    const base = previous?.cursor?.listId === cursor.listId ? previous : undefined;
    if (base?.cursor?.revision === cursor.revision && base.remainingCount === remainingCount) return base;
    const threads = new Map(base?.threads);
    for (const thread of page.threads) threads.set(thread.threadId, thread);
    for (const threadId of removedIds) threads.delete(threadId);
    if (removedIds.length > 0) deselectThreads(new Set(removedIds));
    return { cursor, threads, remainingCount };
  }
  return usePollingQuery([sourceId], fetchNext, data => (data?.remainingCount ? 0 : POLL_INTERVAL_MS));
}

export function useCheckpointsQuery(threadId: string): QueryResult<CheckpointPage> {
  const sourceId = useSource().source.id;
  async function fetchNext(previous: CheckpointPage | undefined): Promise<CheckpointPage> {
    const knownRevision = previous?.type === "thread" ? previous.thread.revision : undefined;
    const page = await throwOnOutage(callMain("threads.listCheckpoints", { sourceId, threadId, knownRevision }));
    return (page.type === "unchanged" && previous) || page;
  }
  return usePollingQuery([sourceId, threadId], fetchNext, page =>
    page?.type === "thread" && page.thread.remainingCount > 0 ? 0 : POLL_INTERVAL_MS / 2,
  );
}
