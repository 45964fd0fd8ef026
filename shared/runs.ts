import { formatQuantity } from "./format.ts";
import type { SkipReason } from "./sessions.ts";

export type ActionKind = "strip" | "compress" | "undo" | "archive" | "backup" | "restore" | "delete" | "prune";
/** A clean-up mixes actions. Any other run has the one that it is named after. */
export type RunKind = ActionKind | "clean";

interface RunLabels {
  name: string;
  progressLabel: string;
  doneLabel: string;
  /** For a line of the clean-up plan, what it means for the user. */
  consequence?: string;
}

export const RUN_LABELS: Record<RunKind, RunLabels> = {
  clean: { name: "Clean-up", progressLabel: "Cleaning up", doneLabel: "Cleaned up" },
  delete: {
    name: "Delete",
    progressLabel: "Deleting",
    doneLabel: "Deleted",
    consequence: "No session needs these files.",
  },
  strip: {
    name: "Strip",
    progressLabel: "Stripping",
    doneLabel: "Stripped",
    consequence: "They stay in the picker. The model loses its hidden reasoning from earlier turns.",
  },
  compress: {
    name: "Compress",
    progressLabel: "Compressing",
    doneLabel: "Compressed",
    consequence: "Nothing is lost. They stay in the picker, and resume as before.",
  },
  undo: { name: "Undo", progressLabel: "Undoing", doneLabel: "Put back" },
  archive: {
    name: "Archive",
    progressLabel: "Archiving",
    doneLabel: "Archived",
    consequence: "Nothing is lost. They leave the agent's picker until you restore them.",
  },
  backup: {
    name: "Back up",
    progressLabel: "Backing up",
    doneLabel: "Backed up",
    consequence:
      "Their agent is about to delete them. They stay in place, and each gets an archive, which takes space.",
  },
  prune: { name: "Prune", progressLabel: "Pruning", doneLabel: "Pruned" },
  restore: { name: "Restore", progressLabel: "Restoring", doneLabel: "Restored" },
};

export type RunStatus = "running" | "awaiting_input" | "completed" | "failed" | "interrupted";

/** All that a run's checkpoints store: numbers, and no path or title. */
export interface RunTotals {
  /** Transcripts scanned. */
  scanned: number;
  /**
   * Files in the plan, their size, and the disk bytes that the plan expects to free (below 0 for undo and restore).
   * A file that was planned without a scan adds nothing to the forecast.
   */
  planned: number;
  plannedBytes: number;
  forecastBytes: number;
  /** Bytes of the planned files that have been processed. */
  processedBytes: number;
  done: number;
  skipped: number;
  failed: number;
  /** Files that the run changed, and that were undone or replaced since. No other total counts them. */
  superseded: number;
  /** The sessions that `planned` and `done` belong to. Absent in a run of release 0.1. */
  plannedSessions?: number;
  doneSessions?: number;
  /** The decrease in file lengths (below 0 when they grew). */
  shrunkBytes: number;
  /** The undo data that the run has now (below 0 when it released some). */
  undoBytes: number;
  /** The decrease in allocated blocks, after its undo data and its journal (below 0 when disk usage grew). */
  freedBytes: number;
}

export interface RunView {
  /** Also the id of its thread. */
  id: string;
  kind: RunKind;
  status: RunStatus;
  startedAt: string;
  totals: RunTotals;
  /** Paused, cancelled, killed or failed, and no process is executing it. */
  resumable: boolean;
  /** It has undo data, or some of its changes can be reversed without any. */
  undoable: boolean;
  /** Files that failed for lack of disk space while undo was on: offer to continue without undo. */
  noSpaceCount: number;
  /** It changes a checkpoint store instead of sessions: a prune, or its undo. */
  isStoreRun?: boolean;
  /** Why the whole run failed. */
  error?: string;
  /** Failures that did not affect the jobs, such as a checkpointer that could not be reached. */
  warnings: string[];
}

/** What a run did with one file. */
export interface FileOutcome {
  kind: ActionKind;
  path: string;
  title: string;
  status: "done" | "skipped" | "failed" | "superseded";
  /** With `done`, what failed after the change. */
  reason?: SkipReason;
  /** With `done`, a message for the user, such as the expiry date of a restored session. */
  note?: string;
  shrunkBytes: number;
  freedBytes: number;
  /** The step of the run's thread that first counts it. */
  step: number;
}

export interface PlanFigures {
  sessionCount: number;
  /** The files that are no session. */
  fileCount: number;
  /** Their current size, and its expected decrease. */
  size: number;
  bytes: number;
  /** The part of `bytes` that undo data occupies until it expires. */
  undoBytes: number;
}

interface PlanLine extends PlanFigures {
  kind: ActionKind;
}

export interface PlanSummary extends PlanFigures {
  /** Names this exact plan in `runs.start`. */
  id: number;
  /** Largest first. */
  lines: PlanLine[];
  /** For each rule, what the sessions that it excludes would free without loss. The message is that of one of them. */
  exclusions: (PlanFigures & SkipReason)[];
  /** How much more these lower idle days would free. */
  suggestion?: { bytes: number; archiveDays: number; compressDays: number };
}

export const formatPlanQuantity = ({ sessionCount, fileCount }: PlanFigures): string =>
  sessionCount === 0 && fileCount > 0 ? formatQuantity(fileCount, "file") : formatQuantity(sessionCount, "session");

/** From 0 to 1, by bytes. */
export const getProgress = ({ totals }: RunView): number =>
  totals.plannedBytes > 0 ? Math.min(1, totals.processedBytes / totals.plannedBytes) : 0;
