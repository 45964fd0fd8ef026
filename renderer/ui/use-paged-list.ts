import { keepPreviousData, type QueryKey, type UseQueryResult, useQuery } from "@tanstack/react-query";
import { useCallback, useState } from "react";

const PAGE_SIZE = 100;
const WINDOW_SIZE = 3 * PAGE_SIZE;

export type PageRange = { offset: number; limit: number };

interface PageSource<Page> {
  /** Identifies the list: it must include every variable that `fetchPage` depends on. */
  queryKey: QueryKey;
  fetchPage: (range: PageRange) => Promise<Page>;
}

export interface PagedList<Page extends { items: unknown[] }> {
  page: Page | undefined;
  error: Error | null;
  activeIndex: number;
  getItem: (index: number) => Page["items"][number] | undefined;
  refetch: () => void;
  onRange: (firstIndex: number) => void;
}

/** Fetches `limit` items from `offset`. The previous result is retained until the next one arrives. */
export function usePage<Page>(
  { queryKey, fetchPage }: PageSource<Page>,
  { offset = 0, limit = WINDOW_SIZE, enabled = true } = {},
): UseQueryResult<Page & { offset: number }> {
  return useQuery({
    queryKey: [...queryKey, offset, limit],
    queryFn: async () => ({ ...(await fetchPage({ offset, limit })), offset }),
    placeholderData: keepPreviousData,
    enabled,
  });
}

/** Fetches only the items around the visible rows, and the item at `activeIndex`. */
export function usePagedList<Page extends { items: unknown[] }>(
  activeIndex: number,
  source: PageSource<Page>,
): PagedList<Page> {
  const [offset, setOffset] = useState(0);
  const isActiveOutside = activeIndex < offset || activeIndex >= offset + WINDOW_SIZE;
  const visible = usePage(source, { offset });
  const active = usePage(source, { offset: activeIndex, limit: 1, enabled: isActiveOutside });
  const pages = isActiveOutside ? [visible.data, active.data] : [visible.data];
  return {
    page: visible.data,
    activeIndex,
    error: visible.error ?? active.error,
    getItem: index => pages.map(page => page?.items[index - page.offset]).find(Boolean),
    refetch: () => (visible.error ? visible : active).refetch(),
    onRange: useCallback(firstIndex => setOffset(Math.max(0, Math.floor(firstIndex / PAGE_SIZE) - 1) * PAGE_SIZE), []),
  };
}
