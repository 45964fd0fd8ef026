import "./conversation.css";
import { useInfiniteQuery } from "@tanstack/react-query";
import { MessagesSquare } from "lucide-react";
import { type KeyboardEvent, type ReactElement, useEffect, useLayoutEffect, useRef } from "react";
import type { Request } from "../../../shared/ipc.ts";
import { callMain } from "../../bridge.ts";
import { Button } from "../../ui/Button.tsx";
import { Banner, EmptyState, ErrorState, LoadingState } from "../../ui/states.tsx";
import type { ViewProps } from "../use-outline.ts";
import { Row } from "./Row.tsx";

const PAGE_SIZE = 40;
/** Pages beyond these are dropped, which bounds the size of the document. */
const MAX_PAGE_COUNT = 10;
/** The next page loads while this much is still below, or above, the viewport. */
const PRELOAD_PIXELS = 1_500;
/** Less of a row than this is only its padding. */
const MIN_VISIBLE_PIXELS = 8;

export type ConversationStart = Request<"transcript.rows">["start"];

interface Props extends ViewProps {
  start: ConversationStart;
  /** The line of a search hit. */
  markedLine: number | undefined;
  onJump: (start: ConversationStart) => void;
  onTurnChange: (turn: number) => void;
}

function findTopRow(scroller: HTMLElement | null): { element: HTMLElement; top: number } | undefined {
  const edge = scroller?.getBoundingClientRect().top ?? 0;
  const rows = [...(scroller?.querySelectorAll<HTMLElement>("[data-turn]") ?? [])];
  const element = rows.find(row => row.getBoundingClientRect().bottom > edge + MIN_VISIBLE_PIXELS);
  return element && { element, top: element.getBoundingClientRect().top };
}

/** A sliding range of rows in normal flow, which keeps text selection and needs no estimated heights. */
export function Conversation({ id, outline, start, markedLine, onJump, onTurnChange }: Props): ReactElement {
  const scrollerRef = useRef<HTMLElement>(null);
  const query = useInfiniteQuery({
    queryKey: ["rows", id, start],
    queryFn: ({ pageParam }) => callMain("transcript.rows", { id, ...pageParam }),
    initialPageParam: { start, limit: PAGE_SIZE },
    getNextPageParam: ({ offset, rows, hasMore }) =>
      hasMore ? { start: { row: offset + rows.length }, limit: PAGE_SIZE } : null,
    getPreviousPageParam: ({ offset }) =>
      offset > 0 ? { start: { row: Math.max(0, offset - PAGE_SIZE) }, limit: Math.min(offset, PAGE_SIZE) } : null,
    maxPages: MAX_PAGE_COUNT,
  });
  const { data, error, refetch } = query;

  function loadNearbyPage(): void {
    const scroller = scrollerRef.current;
    if (!scroller || query.isFetching || error) return;
    const pixelsBelow = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;
    if (query.hasNextPage && pixelsBelow < PRELOAD_PIXELS) query.fetchNextPage({ cancelRefetch: false });
    else if (query.hasPreviousPage && scroller.scrollTop < PRELOAD_PIXELS)
      query.fetchPreviousPage({ cancelRefetch: false });
  }

  // Chromium's own scroll anchoring is off at the top, which is where a jump prepends its first page.
  const anchor = findTopRow(scrollerRef.current);
  useLayoutEffect(() => {
    if (anchor?.element.isConnected)
      scrollerRef.current?.scrollBy(0, anchor.element.getBoundingClientRect().top - anchor.top);
  });
  useEffect(loadNearbyPage);
  const revisionRef = useRef(outline.revision);
  useEffect(() => {
    if (revisionRef.current !== outline.revision) refetch();
    revisionRef.current = outline.revision;
  }, [refetch, outline.revision]);
  useEffect(() => {
    // After a jump from the chart, the chart keeps the focus.
    if (document.activeElement?.matches("body, .transcript")) scrollerRef.current?.focus();
  }, []);

  const firstTurn = data?.pages.length === 1 ? data.pages[0].rows[0]?.turn : undefined;
  useEffect(() => {
    if (firstTurn !== undefined && "line" in start) onTurnChange(firstTurn);
  }, [firstTurn, start, onTurnChange]);

  function onScroll(): void {
    loadNearbyPage();
    const scroller = scrollerRef.current;
    const topRow = findTopRow(scroller)?.element;
    if (!scroller || !topRow) return;
    const isAtEnd = !query.hasNextPage && scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 2;
    // The last turns cannot reach the top, so a jump to one of them keeps its number.
    const requestedTurn = "turn" in start ? start.turn : outline.turnCount - 1;
    onTurnChange(Math.max(Number(topRow.dataset.turn), isAtEnd ? requestedTurn : 0));
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === "Home" && query.hasPreviousPage) onJump({ line: 0 });
    if (event.key === "End" && query.hasNextPage) onJump({ line: Number.MAX_SAFE_INTEGER });
  }

  const rows = data?.pages.flatMap(page => page.rows);
  const retryButton = <Button onPress={() => refetch()}>Try again</Button>;
  return (
    <>
      <section
        ref={scrollerRef}
        className="conversation"
        aria-label="Conversation"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it.
        tabIndex={0}
        {...{ onScroll, onKeyDown }}
      >
        {rows?.map(row => (
          <Row key={row.index} id={id} row={row} isMarked={row.line === markedLine} />
        ))}
        {rows?.length === 0 && <EmptyState icon={MessagesSquare} title="This session has no messages" />}
        {!rows && error && (
          <ErrorState title="The conversation cannot be read" message={error.message} onRetry={refetch} />
        )}
        {!rows && !error && <LoadingState label="Reading the conversation…" />}
      </section>
      {rows && error && (
        <Banner tone="warning" actions={retryButton}>
          More of the conversation cannot be read. {error.message}
        </Banner>
      )}
    </>
  );
}
