// The scheduler's command: it runs the saved plan if that is due, and stores the result.

import { getErrorMessage } from "../../../../shared/format.ts";
import type { ScheduledRun } from "../../../../shared/schedule.ts";
import { countChanges } from "../../../../shared/schedule.ts";
import { SKIP_REASON_LABELS, type SkipReason } from "../../../../shared/sessions.ts";
import { FileSkippedError, isFailure } from "../../files/errors.ts";
import { acquirePidLock } from "../../files/pid-lock.ts";
import type { Plan } from "../../model/plan.ts";
import type { Outcome } from "../../runs/journal-format.ts";
import { readOutcomes } from "../../runs/outcomes.ts";
import { restoreVariables } from "./command.ts";
import { getDueTimeMs } from "./due-time.ts";
import { getRunLockPath, readConfig, readIfValid, readResult, writeResult } from "./schedule-files.ts";
import { checkSuccess } from "./schedulers/scheduler.ts";

const MAX_STORED_ERRORS = 20;
/** A session with one of these reasons has nothing more to free. */
const FINISHED_CODES: SkipReason["code"][] = ["archived", "needless", "clean"];

type RunSummary = Omit<ScheduledRun, "startedAt">;

const EMPTY_SUMMARY: RunSummary = { status: "running", changedCount: 0, freedBytes: 0, skipped: [], errors: [] };

function countSkipped(plan: Plan | undefined, outcomes: Outcome[]): ScheduledRun["skipped"] {
  const outcomeReasons = new Map(outcomes.map(({ path, reason }) => [path, reason]));
  const reasons = (plan?.entries ?? [])
    .filter(({ session }) => session && !session.parent)
    .flatMap(({ path, skipReason }) => skipReason ?? outcomeReasons.get(path) ?? [])
    .filter(reason => !isFailure(reason) && !FINISHED_CODES.includes(reason.code));
  return [...Map.groupBy(reasons, reason => reason.code)]
    .map(([code, group]) => ({ label: SKIP_REASON_LABELS[code], count: group.length, message: group[0].message }))
    .sort((a, b) => b.count - a.count);
}

async function runSavedPlan(previousRunId: string | undefined, signal: AbortSignal | undefined): Promise<RunSummary> {
  // Loaded here, because most calls find that nothing is due.
  const { Services } = await import("../services.ts");
  await using services = new Services();
  const { runs } = services;
  // An unattended run cannot confirm an irreversible strip or deletion.
  const request = services.createRequest("clean", { policy: { keepsUndoData: true } });
  await services.runMaintenance();
  // This run plans the remaining work again, so the app need not offer to resume the previous one.
  if (previousRunId && (await runs.getRun(previousRunId))?.resumable) await runs.dismiss(previousRunId);
  let plan: Plan | undefined;
  const onPlan = (created: Plan): void => {
    plan = created;
  };
  const { id, status, totals, error } = await runs.start(request, { signal, onPlan });
  const outcomes = await readOutcomes(runs.getJournal(id));
  const failures = outcomes.flatMap(({ path, status, reason }) =>
    reason && status !== "skipped" ? `${path}: ${reason.message}` : [],
  );
  return {
    status: status === "completed" || status === "failed" ? status : "interrupted",
    runId: runs.listIds().includes(id) ? id : undefined,
    changedCount: countChanges(totals),
    freedBytes: totals.freedBytes,
    skipped: countSkipped(plan, outcomes),
    errors: [...(error ? [error] : []), ...failures].slice(0, MAX_STORED_ERRORS),
  };
}

function tryLock(dataDirectory: string): Disposable | undefined {
  try {
    return acquirePidLock(getRunLockPath(dataDirectory));
  } catch (error) {
    if (error instanceof FileSkippedError) return undefined;
    throw error;
  }
}

/** Returns `undefined` if the schedule is off, not due or already running. It replaces this process's variables. */
export async function runIfDue(
  dataDirectory: string,
  { nowMs = Date.now(), signal }: { nowMs?: number; signal?: AbortSignal } = {},
): Promise<ScheduledRun | undefined> {
  const config = readConfig(dataDirectory);
  if (!config?.installation) return undefined;
  using lock = tryLock(dataDirectory);
  const { lastRun: previous, lastSuccessAt } = readIfValid(() => readResult(dataDirectory)) ?? {};
  if (!lock || nowMs < getDueTimeMs(config.interval, lastSuccessAt, nowMs)) return undefined;

  const startedAt = new Date(nowMs).toISOString();
  // This record remains if the process is killed. A failure to write it must not prevent the clean-up.
  await checkSuccess(
    Promise.try(writeResult, dataDirectory, { lastRun: { ...EMPTY_SUMMARY, startedAt }, lastSuccessAt }),
  );
  restoreVariables(config.installation.variables, dataDirectory);
  const summary = await runSavedPlan(previous?.runId, signal).catch(
    (error): RunSummary => ({ ...EMPTY_SUMMARY, status: "failed", errors: [getErrorMessage(error)] }),
  );
  const lastRun = { ...summary, startedAt };
  writeResult(dataDirectory, { lastRun, lastSuccessAt: summary.status === "completed" ? startedAt : lastSuccessAt });
  return lastRun;
}

export const getExitCode = (run: ScheduledRun | undefined): number =>
  run && (run.status !== "completed" || run.errors.length > 0) ? 1 : 0;
