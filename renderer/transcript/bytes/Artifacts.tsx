import { FolderOpen } from "lucide-react";
import { type ReactElement, useState } from "react";
import { formatBytes, formatQuantity } from "../../../shared/format.ts";
import type { SortOrder } from "../../../shared/transcript.ts";
import { callMain } from "../../bridge.ts";
import { EmptyState, ErrorState, LoadingState } from "../../ui/states.tsx";
import { usePagedList } from "../../ui/use-paged-list.ts";
import { VirtualList } from "../../ui/VirtualList.tsx";
import type { ViewProps } from "../use-outline.ts";
import { Pane } from "./Pane.tsx";

export function Artifacts({ id, outline, order }: ViewProps & { order: SortOrder }): ReactElement {
  const [activeIndex, setActiveIndex] = useState(0);
  const list = usePagedList(activeIndex, {
    queryKey: ["artifacts", id, outline.revision, order],
    fetchPage: range => callMain("transcript.artifacts", { id, order, ...range }),
  });
  if (list.error)
    return <ErrorState title="The artifacts cannot be listed" message={list.error.message} onRetry={list.refetch} />;
  if (!list.page) return <LoadingState label="Listing the artifacts…" />;
  if (list.page.total === 0) return <EmptyState icon={FolderOpen} title="This session has no artifacts" />;
  return (
    <Pane title={formatQuantity(list.page.total, "file")}>
      <VirtualList label="Artifacts" count={list.page.total} list={list} onActivate={setActiveIndex}>
        {({ path, bytes }) => (
          <>
            <bdi className="truncate grow" title={path}>
              {path}
            </bdi>
            <span className="amount muted">{formatBytes(bytes)}</span>
          </>
        )}
      </VirtualList>
    </Pane>
  );
}
