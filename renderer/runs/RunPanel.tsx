import { useMutation, useQuery } from "@tanstack/react-query";
import { type ReactElement, useRef, useState } from "react";
import { formatBytes } from "../../shared/format.ts";
import { type FileOutcome, RUN_LABELS, type RunView } from "../../shared/runs.ts";
import { SKIP_REASON_LABELS } from "../../shared/sessions.ts";
import { callMain } from "../bridge.ts";
import { Button } from "../ui/Button.tsx";
import { PathText } from "../ui/PathText.tsx";
import { Banner, LoadingState } from "../ui/states.tsx";
import { usePagedList } from "../ui/use-paged-list.ts";
import { VirtualList } from "../ui/VirtualList.tsx";
import { RunActions } from "./RunActions.tsx";
import { undoTranscript, useRunActive } from "./run-store.ts";
import { formatDiskChange, formatHeadline, formatUnchangedCounts, getRunTone } from "./run-text.ts";
import { useFirstOutcome } from "./use-first-outcome.ts";
import { useFocusFallback } from "./use-focus-fallback.ts";

const OUTCOME_TONES = { done: "tone-success", skipped: "", superseded: "", failed: "tone-danger" };

function OutcomeRow({ outcome }: { outcome: FileOutcome }): ReactElement {
  const { kind, title, status, reason, shrunkBytes } = outcome;
  return (
    <>
      <span className="truncate">{title}</span>
      <span className="grow" />
      <span className={`badge ${OUTCOME_TONES[status]}`}>
        {status === "superseded"
          ? "Undone or replaced"
          : reason
            ? SKIP_REASON_LABELS[reason.code]
            : RUN_LABELS[kind].doneLabel}
      </span>
      <span className="amount muted">
        {shrunkBytes !== 0 && `${shrunkBytes > 0 ? "−" : "+"}${formatBytes(Math.abs(shrunkBytes))}`}
      </span>
    </>
  );
}

/** The result of undoing one transcript, with the reason if it was skipped or failed. */
function UndoResult({ run }: { run: RunView }): ReactElement {
  const { data: outcome } = useFirstOutcome(run);
  return (
    <Banner tone={getRunTone(run)}>
      {formatHeadline(run)}. {run.error ?? outcome?.reason?.message}
    </Banner>
  );
}

function Outcomes({ run, step }: { run: RunView; step: number | undefined }): ReactElement {
  const [activeIndex, setActiveIndex] = useState(0);
  const isRunActive = useRunActive();
  const list = usePagedList(activeIndex, {
    queryKey: ["runs", run.id, "outcomes", step],
    fetchPage: range => callMain("runs.outcomes", { id: run.id, step, ...range }),
  });
  const undo = useMutation({ mutationFn: (id: string) => undoTranscript(run.id, id) });
  const listRef = useRef<HTMLDivElement>(null);
  useFocusFallback(listRef);
  const selected = list.getItem(activeIndex);
  if (list.error) return <Banner tone="danger">{list.error.message}</Banner>;
  if (!list.page) return <LoadingState label="Reading the journal…" />;
  if (list.page.total === 0)
    return <p className="muted">No file was processed in this {step === undefined ? "run" : "step"}.</p>;
  return (
    <>
      <div className="file-list">
        <VirtualList label="Files" count={list.page.total} ref={listRef} list={list} onActivate={setActiveIndex}>
          {outcome => <OutcomeRow outcome={outcome} />}
        </VirtualList>
        <div className="file-detail cluster">
          <div className="grow small selectable">
            <p>{selected?.reason?.message ?? selected?.note}</p>
            <p className="muted cluster">{selected && <PathText path={selected.path} />}</p>
          </div>
          {run.undoable && !run.isStoreRun && selected?.status === "done" && (
            <Button isDisabled={isRunActive} onPress={() => undo.mutate(selected.id)}>
              Undo this one
            </Button>
          )}
        </div>
      </div>
      {undo.error && <Banner tone="danger">{undo.error.message}</Banner>}
      {undo.data && <UndoResult run={undo.data} />}
    </>
  );
}

/** A run's totals and files, from the local journal. With `step`, only the files that the step counts. */
export function RunPanel({ runId, step }: { runId: string; step?: number }): ReactElement {
  const { data: run, error } = useQuery({
    queryKey: ["runs", runId, step],
    // A query cannot resolve to undefined.
    queryFn: async () => (await callMain("runs.get", { id: runId })) ?? null,
    placeholderData: previous => (previous?.id === runId ? previous : undefined),
  });
  if (error) return <Banner tone="danger">{error.message}</Banner>;
  if (run === undefined) return <LoadingState label="Reading the journal…" />;
  if (!run) return <p className="muted">The files of this run are listed only on the computer that made it.</p>;
  return (
    <section className="run-panel stack" aria-label="Files of the run">
      <div className="cluster">
        <div className="grow">
          <strong>{formatHeadline(run)}</strong>
          <p className="muted small">
            {[formatDiskChange(run), ...formatUnchangedCounts(run)].filter(Boolean).join(" · ")}
          </p>
        </div>
        <RunActions run={run} />
      </div>
      {run.error && <Banner tone="danger">{run.error}</Banner>}
      {run.warnings.map(warning => (
        <Banner key={warning} tone="warning">
          {warning}
        </Banner>
      ))}
      <Outcomes key={`${runId} ${step}`} run={run} step={step} />
    </section>
  );
}
