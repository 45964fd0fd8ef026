import { SearchX } from "lucide-react";
import { type ReactElement, useMemo, useState } from "react";
import { sumBy } from "../../shared/collections.ts";
import { formatBytes, formatQuantity } from "../../shared/format.ts";
import { formatDuration } from "../../shared/thread-text.ts";
import type { CheckpointSummary, ThreadDetail } from "../../shared/threads.ts";
import { Button } from "../ui/Button.tsx";
import { EmptyState, ErrorState, LoadingState } from "../ui/states.tsx";
import { ThreadActions } from "./actions/ThreadActions.tsx";
import { layOutSteps, type StepLayout } from "./graph/layout.ts";
import { StepGraph } from "./graph/StepGraph.tsx";
import { shortenTaskIds } from "./list/thread-tree.ts";
import { isThreadWritable, useCheckpointsQuery, useSource } from "./queries.ts";
import { RunPane } from "./RunPane.tsx";
import { StatusMark } from "./StatusMark.tsx";
import { StepPane, type StepTab } from "./step/StepPane.tsx";
import { UnreadableRecord } from "./step/UnreadableRecord.tsx";
import { showThread } from "./timeline-store.ts";

export function ThreadPane({ threadId }: { threadId: string }): ReactElement {
  const { data: page, error } = useCheckpointsQuery(threadId);
  if (!page && error) return <ErrorState title="This thread cannot be read" message={error.message} />;
  if (!page) return <LoadingState label="Reading the thread…" />;
  if (page.type === "thread") return <Thread thread={page.thread} />;
  if (page.type !== "unreadable") {
    return (
      <EmptyState icon={SearchX} title="No such thread">
        <p>{threadId} is not in this store. It was deleted, or recorded in another.</p>
      </EmptyState>
    );
  }
  return (
    <section className="thread-pane" aria-label="Thread">
      <header className="thread-header cluster">
        <h2 className="truncate selectable">{threadId}</h2>
        <StatusMark status="unreadable" withLabel />
        <span className="grow" />
        <ThreadActions compact canExport={false} canTrim={false} threadIds={[threadId]} />
      </header>
      <UnreadableRecord {...page.problem} />
    </section>
  );
}

function Thread({ thread }: { thread: ThreadDetail }): ReactElement {
  const steps = useMemo(() => layOutSteps(thread.checkpoints), [thread]);
  // Without a selected `id`, the view shows the current head.
  const [selection, setSelection] = useState<{ id?: string; baseId?: string }>({});
  const [tab, setTab] = useState<StepTab>();
  const summary = useSource().threads.get(thread.threadId);
  const findStep = (id: string | undefined): StepLayout | undefined => steps.find(step => step.id === id);
  const head = findStep(thread.headId) ?? steps[steps.length - 1];
  const current = findStep(selection.id) ?? head;
  const selectedBase = selection.baseId === current.id ? undefined : findStep(selection.baseId);

  function selectStep(id: string, isComparison: boolean): void {
    setSelection({
      id: id === head.id ? undefined : id,
      baseId: isComparison ? (selectedBase ?? current).id : undefined,
    });
    if (isComparison) setTab("changes");
  }

  if (summary?.run)
    return <RunPane summary={summary} steps={steps} current={current} onSelect={id => selectStep(id, false)} />;
  return (
    <section className="thread-pane" aria-label="Thread">
      <ThreadHeader thread={thread} head={head} />
      <StepGraph steps={steps} current={current} base={selectedBase} onSelect={selectStep} />
      <StepPane
        threadId={thread.threadId}
        step={current}
        base={selectedBase ?? findStep(current.parentId)}
        selectedTab={tab}
        onTabChange={setTab}
        onShowHead={current === head ? undefined : () => setSelection({})}
      />
    </section>
  );
}

function ThreadHeader({ thread, head }: { thread: ThreadDetail; head: CheckpointSummary }): ReactElement {
  const { threadId, checkpoints, remainingCount, graph, forkedFrom } = thread;
  const isReadOnly = !isThreadWritable(useSource().source, graph);
  const startedAt = checkpoints[0].createdAt;
  const details = [
    graph,
    formatQuantity(checkpoints.length + remainingCount, "step"),
    remainingCount > 0 ? "reading earlier steps…" : formatBytes(sumBy(checkpoints, ({ size }) => size)),
    startedAt && head.createdAt && head.createdAt > startedAt && formatDuration(head.createdAt - startedAt),
  ];
  return (
    <header className="thread-header cluster">
      <div className="grow">
        <div className="cluster">
          <h2 className="truncate selectable" title={threadId}>
            {shortenTaskIds(threadId)}
          </h2>
          <StatusMark status={head.status} withLabel />
          {isReadOnly && <span className="badge">Read-only</span>}
        </div>
        <p className="muted small truncate">
          {details.filter(Boolean).join(" · ")}
          {forkedFrom && (
            <>
              {" · forked from "}
              <Button variant="link" onPress={() => showThread(forkedFrom.threadId)}>
                {forkedFrom.threadId}
              </Button>
              {` at step ${forkedFrom.step}`}
            </>
          )}
        </p>
      </div>
      <ThreadActions compact threadIds={[threadId]} />
    </header>
  );
}
