import { type ReactElement, useState } from "react";
import { formatBytes, formatCount, formatQuantity } from "../../../shared/format.ts";
import type { SortOrder } from "../../../shared/transcript.ts";
import { callMain } from "../../bridge.ts";
import { ErrorState, LoadingState } from "../../ui/states.tsx";
import { type PageRange, usePage, usePagedList } from "../../ui/use-paged-list.ts";
import { VirtualList } from "../../ui/VirtualList.tsx";
import type { ViewProps } from "../use-outline.ts";
import { Pane } from "./Pane.tsx";
import { RecordDiff } from "./RecordDiff.tsx";

/** The records of `turn` or of the whole transcript, and a preview of the selected record. */
export function Records({ id, outline, order, turn }: ViewProps & { order: SortOrder; turn?: number }): ReactElement {
  const [selectedIndex, setSelectedIndex] = useState<number>();
  const source = {
    queryKey: ["records", id, outline.revision, order, turn],
    fetchPage: (range: PageRange) => callMain("transcript.records", { id, order, turn, ...range }),
  };
  // In file order, the default selection is the first record that a strip changes.
  const firstChangedIndex = usePage(source).data?.items.findIndex(item => item.reclaimableBytes > 0) ?? 0;
  const activeIndex = selectedIndex ?? (order === "size" ? 0 : Math.max(0, firstChangedIndex));
  const list = usePagedList(activeIndex, source);
  const record = list.getItem(activeIndex);
  const title =
    turn === undefined ? formatQuantity(outline.recordCount, "record") : `Records of turn ${formatCount(turn + 1)}`;
  return (
    <>
      <Pane title={title}>
        <VirtualList label="Records" count={list.page?.total ?? 0} list={list} onActivate={setSelectedIndex}>
          {item => (
            <>
              <span className="truncate grow">
                {item.kind} <bdi className="muted">{item.label}</bdi>
              </span>
              {item.reclaimableBytes > 0 && (
                <span className="badge tone-info">−{formatBytes(item.reclaimableBytes)}</span>
              )}
              {item.isKept && <span className="badge tone-success">Kept</span>}
              <span className="amount muted">{formatBytes(item.bytes)}</span>
            </>
          )}
        </VirtualList>
      </Pane>
      {record && !list.error && <RecordDiff id={id} outline={outline} record={record} />}
      {list.error && (
        <ErrorState title="These records cannot be read" message={list.error.message} onRetry={list.refetch} />
      )}
      {!record && !list.error && <LoadingState label="Reading the records…" />}
    </>
  );
}
