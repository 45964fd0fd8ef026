import { keepPreviousData, queryOptions, type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { SearchHit, SearchResponses } from "../../shared/search-ipc.ts";
import { callMain } from "../bridge.ts";
import { useSessions } from "../state/sessions-store.ts";

const REFETCH_INTERVAL_MS = 400;

export type SearchResult = SearchResponses["search.query"] & { query: string; isPreview: boolean };

const fetchResult = async (query: string, isPreview: boolean): Promise<SearchResult> => ({
  query,
  isPreview,
  ...(await callMain("search.query", { query, isPreview })),
});

/** The previous result is retained until the next one arrives. It is fetched again while the index changes. */
export function useSearch(query: string): UseQueryResult<SearchResult> {
  const isScanning = useSessions(state => state.overview.scanning);
  return useQuery({
    queryKey: ["search", query, isScanning],
    queryFn: async ({ client, queryKey, signal }) => {
      if (!client.getQueryData(queryKey)) {
        const preview = await fetchResult(query, true);
        signal.throwIfAborted();
        client.setQueryData(queryKey, preview);
      }
      return fetchResult(query, false);
    },
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => state.data?.status.isUpdating && REFETCH_INTERVAL_MS,
  });
}

/** `path` is in the key because a session that was moved during the read has no snippet. */
export const getHitOptions = (query: string, hit: SearchHit, path: string | undefined) =>
  queryOptions({
    queryKey: ["search-hit", query, hit, path],
    queryFn: () => callMain("search.hit", { query, ...hit }),
    // Another query cancels the read, even if the user then returns to this one.
    retry: 1,
  });
