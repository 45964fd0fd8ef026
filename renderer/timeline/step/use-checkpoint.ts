import { keepPreviousData, skipToken, useQuery } from "@tanstack/react-query";
import { Mutex } from "async-mutex";
import { parseExactJson } from "../../../shared/exact-json.ts";
import type { CheckpointSummary, CheckpointView } from "../../../shared/threads.ts";
import { callMain } from "../../bridge.ts";
import { queryClient } from "../../state/query-client.ts";
import { POLL_INTERVAL_MS, type QueryResult, throwOnOutage, useLastError, useSource } from "../queries.ts";

export interface ParsedCheckpoint extends CheckpointView {
  state: Record<string, unknown>;
}

const LARGE_JSON_LENGTH = 200_000;
/** One request runs at a time, so that the requests of a repeating key are cancelled before they are sent. */
const requestMutex = new Mutex();

const yieldToPaint = (): Promise<void> => new Promise(resolve => setTimeout(resolve));

/** Reuses the parsed value of a channel that a cached checkpoint also has, so the diff can compare by identity. */
async function parseCheckpoint(view: CheckpointView): Promise<ParsedCheckpoint> {
  const cached = queryClient.getQueriesData<ParsedCheckpoint>({ queryKey: ["checkpoint"] }).map(([, data]) => data);
  const entries: [string, unknown][] = [];
  for (const [index, { name, json }] of view.channels.entries()) {
    const match = cached.find(other => other?.channels[index]?.name === name && other.channels[index].json === json);
    if (!match && json.length > LARGE_JSON_LENGTH) await yieldToPaint();
    entries.push([name, match ? match.state[name] : parseExactJson(json)]);
  }
  if (view.size > LARGE_JSON_LENGTH) await yieldToPaint();
  return { ...view, state: Object.fromEntries(entries) };
}

/** The previous checkpoint remains in `data` until the requested one arrives. */
export function useCheckpoint(threadId: string, summary?: CheckpointSummary): QueryResult<ParsedCheckpoint> {
  const sourceId = useSource().source.id;
  const query = useQuery({
    queryKey: ["checkpoint", sourceId, threadId, summary?.id, summary?.revision],
    queryFn: summary
      ? ({ signal }) =>
          requestMutex.runExclusive(async () => {
            signal.throwIfAborted();
            const request = { sourceId, threadId, id: summary.id };
            return parseCheckpoint(await throwOnOutage(callMain("threads.getCheckpoint", request)));
          })
      : skipToken,
    placeholderData: summary && keepPreviousData,
    refetchInterval: ({ state }) => state.status === "error" && POLL_INTERVAL_MS,
    structuralSharing: false,
    staleTime: Infinity,
    gcTime: 1_000,
  });
  return useLastError(query);
}
