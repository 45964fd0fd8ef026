import { type ReactElement, useEffect, useRef, useState } from "react";
import type { SearchHit } from "../../shared/search-ipc.ts";
import type { SessionRow } from "../../shared/sessions.ts";
import { openTranscript, useNavigation } from "../state/navigation.ts";
import { reportFailure } from "../state/notices.ts";
import { queryClient } from "../state/query-client.ts";
import { VirtualList } from "../ui/VirtualList.tsx";
import { HitRow } from "./HitRow.tsx";
import { getHitOptions } from "./queries.ts";

const HIT_HEIGHT = 54;

interface HitListProps {
  query: string;
  matches: { hit: SearchHit; row: SessionRow }[];
  getProjectName: (project: string) => string;
}

/** Render it even without `matches`, so that it keeps the focus while a restored session is indexed again. */
export function HitList({ query, matches, getProjectName }: HitListProps): ReactElement {
  const listRef = useRef<HTMLDivElement>(null);
  const [activeIndex, setActiveIndex] = useState(0);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new `query` starts at the first hit.
  useEffect(() => {
    setActiveIndex(0);
    listRef.current?.scrollTo(0, 0);
  }, [query]);

  const isCovered = useNavigation(state => state.sessionId !== undefined);
  const shouldRestoreFocus = useRef(false);
  useEffect(() => {
    if (isCovered || !shouldRestoreFocus.current) return;
    shouldRestoreFocus.current = false;
    // After the screen's own effect, which focuses the table.
    queueMicrotask(() => document.activeElement instanceof HTMLInputElement || listRef.current?.focus());
  }, [isCovered]);

  function openHit(index: number): void {
    const { hit, row } = matches[index];
    shouldRestoreFocus.current = true;
    const details = queryClient.ensureQueryData(getHitOptions(query, hit, row.path));
    reportFailure(details.then(({ line }) => openTranscript(hit.id, line)));
  }

  return (
    <VirtualList
      ref={listRef}
      label="Hits"
      count={matches.length}
      rowHeight={HIT_HEIGHT}
      list={{ activeIndex, getItem: index => matches[index] }}
      onActivate={setActiveIndex}
      onOpen={openHit}
    >
      {({ hit, row }) => <HitRow key={hit.id} {...{ query, hit, row }} projectName={getProjectName(row.project)} />}
    </VirtualList>
  );
}
