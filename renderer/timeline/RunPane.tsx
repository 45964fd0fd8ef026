import type { ReactElement } from "react";
import { RUN_LABELS } from "../../shared/runs.ts";
import type { ThreadSummary } from "../../shared/threads.ts";
import { RunPanel } from "../runs/RunPanel.tsx";
import { TIME_FORMAT } from "../ui/time.ts";
import { ThreadActions } from "./actions/ThreadActions.tsx";
import type { StepLayout } from "./graph/layout.ts";
import { StepGraph } from "./graph/StepGraph.tsx";
import { StatusMark } from "./StatusMark.tsx";

interface Props {
  summary: ThreadSummary;
  steps: StepLayout[];
  current: StepLayout;
  onSelect(id: string): void;
}

/** One of Ballast's runs: its totals are read from the local journal, so they reflect an undo. */
export function RunPane({
  summary: { threadId, status, run, updatedAt },
  steps,
  current,
  onSelect,
}: Props): ReactElement {
  return (
    <section className="thread-pane" aria-label="Thread">
      <header className="thread-header cluster">
        <div className="grow">
          <div className="cluster">
            <h2>{run && RUN_LABELS[run.kind].name}</h2>
            <StatusMark status={status} withLabel />
          </div>
          <p className="muted small truncate selectable">
            {TIME_FORMAT.format(steps[0].createdAt ?? updatedAt)} · {threadId}
          </p>
        </div>
        <ThreadActions compact canTrim={false} threadIds={[threadId]} />
      </header>
      <StepGraph steps={steps} current={current} hasSizes={false} onSelect={onSelect} />
      <div className="run-pane-body">
        {/* A step at which the run stopped shows the whole run. */}
        <RunPanel runId={threadId} step={current.status === "running" ? current.step : undefined} />
      </div>
    </section>
  );
}
