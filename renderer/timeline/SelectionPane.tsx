import { Layers } from "lucide-react";
import type { ReactElement } from "react";
import { sumBy } from "../../shared/collections.ts";
import { formatBytes, formatQuantity } from "../../shared/format.ts";
import { EmptyState } from "../ui/states.tsx";
import { ThreadActions } from "./actions/ThreadActions.tsx";
import { useSource } from "./queries.ts";
import { useTimeline } from "./timeline-store.ts";

/** Shown while zero or several threads are selected. */
export function SelectionPane(): ReactElement {
  const { threads } = useSource();
  const threadIds = [...useTimeline(state => state.selectedIds)];
  if (threadIds.length === 0) return <EmptyState icon={Layers} title="No thread selected" />;
  const sumField = (field: "stepCount" | "size"): number => sumBy(threadIds, id => threads.get(id)?.[field]);
  return (
    <EmptyState
      icon={Layers}
      title={`${formatQuantity(threadIds.length, "thread")} selected`}
      actions={<ThreadActions threadIds={threadIds} />}
    >
      <p>
        {formatQuantity(sumField("stepCount"), "step")} · {formatBytes(sumField("size"))}
      </p>
    </EmptyState>
  );
}
