import { formatBytes, formatCount, formatQuantity } from "../../shared/format.ts";
import { type ActionKind, RUN_LABELS, type RunKind, type RunView } from "../../shared/runs.ts";
import type { DisplayStatus } from "../../shared/threads.ts";
import type { Tone } from "../ui/states.tsx";

type HeadlineInput = Pick<RunView, "kind" | "isStoreRun"> & {
  status: DisplayStatus;
  totals: Pick<RunView["totals"], "planned" | "done" | "superseded" | "plannedSessions" | "doneSessions">;
};

/** Counts sessions. A run that involves none counts its files. */
function getCounts({ totals, isStoreRun }: HeadlineInput): { planned: number; done: number; noun: string } {
  const { planned, done, plannedSessions = 0, doneSessions = 0 } = totals;
  if (plannedSessions === 0 || (done > 0 && doneSessions === 0))
    return { planned, done, noun: isStoreRun ? "store" : "file" };
  return { planned: plannedSessions, done: doneSessions, noun: "session" };
}

export function formatPlannedQuantity(run: HeadlineInput): string {
  const { planned, noun } = getCounts(run);
  return formatQuantity(planned, noun);
}

export function formatHeadline(run: HeadlineInput): string {
  const { kind, status, totals } = run;
  const { name, progressLabel, doneLabel } = RUN_LABELS[kind];
  const { done, noun } = getCounts(run);
  const planned = formatPlannedQuantity(run);
  if (status === "running") return `${progressLabel} ${planned}`;
  if (status === "awaiting_input") return `${name} of ${planned} awaits your review`;
  if (status === "completed" && done === 0 && totals.superseded > 0) return `${name} undone or replaced since`;
  if (status === "completed") return done ? `${doneLabel} ${formatQuantity(done, noun)}` : "Nothing changed";
  return `${name} ${status === "failed" ? "failed" : "stopped"}${done ? ` after ${formatCount(done)} of ${planned}` : ""}`;
}

/** Formats the run's change in disk usage. Undo data never counts as freed. */
export function formatDiskChange({ status, totals: { done, freedBytes, undoBytes } }: RunView): string | undefined {
  if (status === "awaiting_input") return "Nothing has changed yet";
  if (done === 0 && undoBytes <= 0) return undefined;
  const change =
    freedBytes < 0
      ? `${formatBytes(-freedBytes)} more on disk`
      : `${formatBytes(freedBytes)} ${undoBytes > 0 ? "free now" : "freed"}`;
  return undoBytes > 0 ? `${change} · ${formatBytes(undoBytes)} held for undo` : change;
}

export function formatUnchangedCounts({ totals: { skipped, failed, superseded } }: RunView): string[] {
  return Object.entries({ skipped, failed, "undone or replaced": superseded })
    .filter(([, count]) => count > 0)
    .map(([word, count]) => `${formatCount(count)} ${word}`);
}

export function getRunTone({ status, totals, warnings }: RunView): Tone {
  if (status === "failed" || totals.failed > 0) return "danger";
  if (status === "interrupted" || warnings.length > 0) return "warning";
  return status === "completed" && totals.done > 0 ? "success" : "info";
}

export const STRIP_WARNING =
  "Every prompt, answer and tool result stays. If you resume a stripped session, the model no longer sees its own " +
  "hidden reasoning from before the latest turn.";

/** What is lost by each action that only its undo data can reverse. */
export const IRREVERSIBLE_WARNINGS: Partial<Record<ActionKind, string>> = {
  strip: STRIP_WARNING,
  delete: "The files are removed from the disk, and do not go to the trash.",
};

/** A clean-up can include a strip. */
export const getIrreversibleWarning = (kind: RunKind): string | undefined =>
  IRREVERSIBLE_WARNINGS[kind === "clean" ? "strip" : kind];
