import "./runs.css";
import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { X } from "lucide-react";
import type { ReactElement, ReactNode } from "react";
import { ProgressBar } from "react-aria-components";
import { formatBytes } from "../../shared/format.ts";
import { getProgress, type RunView } from "../../shared/runs.ts";
import { callMain } from "../bridge.ts";
import { openThread } from "../state/navigation.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { Banner, Spinner, TONE_ICONS } from "../ui/states.tsx";
import { RunActions } from "./RunActions.tsx";
import { cancelRun, discardRun, dismissResult, showDialog, useRunActive, useRuns } from "./run-store.ts";
import { formatDiskChange, formatHeadline, formatUnchangedCounts, getRunTone } from "./run-text.ts";
import { useFirstOutcome } from "./use-first-outcome.ts";

function Progress({ run }: { run: RunView | undefined }): ReactElement {
  const isCancelling = useRuns(state => state.isCancelling);
  const planned = run && run.totals.planned > 0 ? run : undefined;
  const share = planned ? getProgress(planned) : 0;
  return (
    <>
      <Spinner />
      <strong role="status">{planned ? formatHeadline(planned) : "Checking what can be done…"}</strong>
      <ProgressBar aria-label="Progress" className="progress grow" value={share * 100} isIndeterminate={!planned}>
        <div style={{ scale: `${share} 1` }} />
      </ProgressBar>
      <span className="muted run-bytes">
        {planned && `${formatBytes(planned.totals.processedBytes)} of ${formatBytes(planned.totals.plannedBytes)}`}
      </span>
      <Button isDisabled={isCancelling} onPress={cancelRun}>
        {isCancelling ? "Stopping…" : "Cancel"}
      </Button>
    </>
  );
}

function Result({ run }: { run: RunView }): ReactElement {
  const tone = getRunTone(run);
  const Icon = TONE_ICONS[tone];
  const { data: outcome } = useFirstOutcome(run);
  const firstProblem = run.error ?? run.warnings[0] ?? outcome?.reason?.message ?? outcome?.note;
  const details = [formatDiskChange(run), ...formatUnchangedCounts(run), firstProblem].filter(Boolean).join(" · ");
  return (
    <>
      <Icon aria-hidden className={`toned tone-${tone}`} />
      <div className="grow" role="status">
        <strong>{formatHeadline(run)}</strong>
        <p className="muted small truncate" title={details}>
          {details}
        </p>
      </div>
      <Button variant="quiet" onPress={() => openThread(run.id)}>
        Show in Timeline
      </Button>
      <Button variant="quiet" onPress={() => showDialog({ type: "details", run })}>
        Details
      </Button>
      <RunActions run={run} />
      {run.resumable ? (
        <IconButton icon={X} label="Give up the rest of this run" onPress={() => discardRun(run.id)} />
      ) : (
        <IconButton icon={X} label="Dismiss" onPress={dismissResult} />
      )}
    </>
  );
}

const useUnfinishedRuns = (): UseQueryResult<RunView[]> =>
  useQuery({ queryKey: ["runs", "unfinished"], queryFn: () => callMain("runs.unfinished") });

/** The active run, else its result, else the newest resumable run. */
function useRunBar(): { isVisible: boolean; run: RunView | undefined; error: Error | null } {
  const { data, error } = useUnfinishedRuns();
  const run = useRuns(state => state.run ?? (state.pending ? undefined : data?.[0]));
  const isCovered = useRuns(state => state.isResultCovered);
  return { isVisible: useRunActive() || (run !== undefined && !isCovered), run, error };
}

export function RunBar(): ReactElement | undefined {
  const { isVisible, run, error } = useRunBar();
  const isRunActive = useRunActive();
  if (!isVisible) return error ? <Banner tone="danger">{error.message}</Banner> : undefined;
  return (
    <section className="bottom-bar run-bar cluster" aria-label="Run">
      {run && !isRunActive ? <Result run={run} /> : <Progress run={run} />}
    </section>
  );
}

/** A screen's own bottom bar. It renders only while `RunBar` does not. */
export function ScreenBar({ label, children }: { label: string; children: ReactNode }): ReactElement | undefined {
  if (useRunBar().isVisible) return undefined;
  return (
    <section className="bottom-bar cluster" aria-label={label}>
      {children}
    </section>
  );
}
