// The stored form of a journal's items, and the migration from version 1.

import path from "node:path";
import { pickFields } from "../../../shared/collections.ts";
import type { ActionKind, FileOutcome, RunKind, RunStatus, RunTotals } from "../../../shared/runs.ts";
import type { Job, JobResult } from "../model/job.ts";
import type { Policy, RunRequest } from "../model/plan.ts";
import { createPolicy } from "./policy.ts";

export const JOURNAL_VERSION = 2;

export interface RunState {
  step: number;
  status: RunStatus;
  startedAt: string;
  totals: RunTotals;
  /** The journal has the whole plan. */
  isPlanned: boolean;
  /** The user has confirmed the review. */
  isApproved: boolean;
  isDismissed: boolean;
  isStoreRun?: boolean;
  /** The number of jobs that failed because their undo data did not fit. */
  noSpaceCount: number;
  error?: string;
  warnings: string[];
}

export type PlannedJob = Pick<Job, "kind" | "path" | "title" | "sessionKey" | "size" | "identity" | "forecastBytes"> &
  Pick<Job, "agentDirectory">;

/** One from version 1 has no evidence. */
export type Outcome = FileOutcome & Pick<Job, "sessionKey"> & Partial<Pick<JobResult, "outputPath" | "outputId">>;

export interface JournalItems {
  request: RunRequest;
  steps: RunState;
  plan: PlannedJob;
  /** Written by the workers just before each change, and valid only where the disk confirms them. */
  intents: Outcome;
  outcomes: Outcome;
}

export type LogName = keyof JournalItems;

export const serializeTotals = (totals: RunTotals): RunTotals => ({
  ...pickFields(totals, ["scanned", "planned", "plannedBytes", "forecastBytes", "processedBytes"]),
  ...pickFields(totals, ["done", "skipped", "failed", "superseded", "plannedSessions", "doneSessions"]),
  ...pickFields(totals, ["shrunkBytes", "undoBytes", "freedBytes"]),
});

const serializePolicy = (policy: Policy): Policy => ({
  ...pickFields(policy, ["actions", "stripIdleDays", "stripMinBytes", "compressIdleDays", "archiveIdleDays"]),
  ...pickFields(policy, ["archiveMinBytes", "retainNewestOverall", "retainNewestPerProject", "retainNewestDays"]),
  keepsUndoData: policy.keepsUndoData,
});

const serializeOutcome = (outcome: Outcome): Outcome => ({
  ...pickFields(outcome, ["kind", "path", "title", "sessionKey", "status"]),
  reason: outcome.reason && pickFields(outcome.reason, ["code", "message"]),
  ...pickFields(outcome, ["shrunkBytes", "freedBytes", "step", "outputPath", "outputId", "note"]),
});

/** Each names its fields, so that renaming one in memory cannot change the stored format unnoticed. */
export const SERIALIZERS: { [Log in LogName]: (item: JournalItems[Log]) => JournalItems[Log] } = {
  request: request => ({
    ...pickFields(request, ["kind", "directories", "settingsDirectories", "selection", "undoRun", "needsReview"]),
    policy: serializePolicy(request.policy),
    pruneRules: request.pruneRules && pickFields(request.pruneRules, ["keepCount", "idleDays"]),
  }),
  steps: state => ({
    ...pickFields(state, ["step", "status", "startedAt", "isPlanned", "isApproved", "isDismissed", "isStoreRun"]),
    ...pickFields(state, ["noSpaceCount", "error"]),
    totals: serializeTotals(state.totals),
    warnings: [...state.warnings],
  }),
  plan: job =>
    pickFields(job, ["kind", "path", "agentDirectory", "title", "sessionKey", "size", "identity", "forecastBytes"]),
  intents: serializeOutcome,
  outcomes: serializeOutcome,
};

// biome-ignore lint/suspicious/noExplicitAny: parsed JSON that passed its checksum
type ItemV1 = any;

const migrateOutcome = (item: ItemV1, kind: RunKind): Outcome => ({
  ...item,
  kind: kind as ActionKind,
  title: path.basename(item.path),
  freedBytes: item.shrunkBytes,
});

/** In version 1, every job has its run's `kind`. */
export const MIGRATIONS: { [Log in LogName]: (item: ItemV1, kind: RunKind) => JournalItems[Log] } = {
  request: (item, kind) => ({
    kind,
    policy: createPolicy([kind as ActionKind], {
      stripIdleDays: item.idleDays,
      stripMinBytes: item.minBytes,
      archiveIdleDays: item.coldDays,
      retainNewestOverall: item.newestOverall,
      retainNewestPerProject: item.newestPerBucket,
      keepsUndoData: item.undo,
    }),
    directories: item.folders ?? [],
    settingsDirectories: [],
    selection: item.only ?? item.files,
    undoRun: item.run,
    // Version 1 did not record it. A run that has started its work counts as approved.
    needsReview: true,
  }),
  steps: ({ planned, dismissed, needsSpace, totals, ...item }) => ({
    ...item,
    totals: { ...totals, superseded: 0, freedBytes: totals.shrunkBytes - totals.undoBytes },
    isPlanned: planned,
    isApproved: planned && item.status === "running",
    isDismissed: dismissed === true,
    noSpaceCount: needsSpace,
  }),
  plan: (item, kind) => ({ ...item, kind, title: path.basename(item.path) }),
  intents: migrateOutcome,
  outcomes: migrateOutcome,
};
