// The graph that every run follows: scan, plan, an optional review, batches, done.
import path from "node:path";
import { sumBy } from "../../../shared/collections.ts";
import { formatQuantity, getErrorMessage } from "../../../shared/format.ts";
import type { RunStatus, RunTotals } from "../../../shared/runs.ts";
import type { SkipReason } from "../../../shared/sessions.ts";
import { ACTIONS, getRunAction } from "../actions/registry.ts";
import { UndoStore } from "../actions/undo/undo-store.ts";
import { CancelledError, FILE_CHANGED, isFailure } from "../files/errors.ts";
import type { Job } from "../model/job.ts";
import type { Plan, PlanEntry, RunRequest } from "../model/plan.ts";
import type { TaskRunner } from "../model/worker.ts";
import type { ScanTasks } from "../sessions/scan.ts";
import { getTitle } from "../sessions/session.ts";
import { createPlan } from "./create-plan.ts";
import type { ExecutorOptions, ExecutorTasks } from "./executor.ts";
import type { FilePlanTasks } from "./file-planner.ts";
import type { Outcome } from "./journal-format.ts";
import { createSkippedOutcome, readOutcomes } from "./outcomes.ts";
import { getJobs, type PlanContext } from "./planner.ts";
import { executeInOrder } from "./prerequisites.ts";
import type { PruneTasks } from "./prune-planner.ts";
import type { RunRecorder } from "./run-recorder.ts";

export interface DriverContext extends PlanContext, Pick<ExecutorOptions, "onProgress" | "onReport"> {
  pool: TaskRunner<ScanTasks & FilePlanTasks & ExecutorTasks & PruneTasks>;
  /** The plan that the user agreed to. The run does nothing that is not in it. */
  agreedPlan?: Plan;
  onPlan?: (plan: Plan) => void;
}

const NOT_FOUND: SkipReason = {
  code: "changed",
  message: "It was moved or deleted, or its directory is no longer scanned.",
};

async function recordPlan(recorder: RunRecorder, plan: Plan): Promise<Job[]> {
  const { request, entries, store } = plan;
  const jobs = getJobs(plan);
  await recorder.setPlan(jobs);
  if (jobs.length > 0 && !jobs.some(job => job.agent)) recorder.state.isStoreRun = true;
  const [kind] = request.policy.actions;
  // Where the rules select, a session that merely does not qualify is not reported.
  const isReported = (reason: SkipReason): boolean =>
    !!(request.selection ?? request.undoRun) || reason.code === "live" || isFailure(reason);
  const createOutcome = (file: string, reason: SkipReason, session?: PlanEntry["session"]): Outcome =>
    createSkippedOutcome({ kind, path: file, title: session ? getTitle(session) : path.basename(file) }, reason);
  await recorder.addOutcomes([
    ...entries.flatMap(({ path, skipReason, session }) =>
      skipReason && isReported(skipReason) ? createOutcome(path, skipReason, session) : [],
    ),
    ...store.failures.map(({ path, message }) => createOutcome(path, { code: "unreadable", message })),
  ]);
  return jobs;
}

/** Selects the journalled jobs that are not done, whose files are unchanged, and that `current` still allows. */
async function intersectPlans(recorder: RunRecorder, current: Plan): Promise<Job[]> {
  const remaining = new Map((await recorder.journal.read("plan")).map(job => [job.path, job]));
  const isFinal = ({ path, status }: Outcome): boolean =>
    status === "done" || status === "superseded" || !remaining.has(path);
  for (const outcome of await recorder.recount(isFinal)) remaining.delete(outcome.path);
  const entries = new Map(current.entries.map(entry => [entry.path, entry]));
  const jobs: Job[] = [];
  const skipped: Outcome[] = [];
  for (const planned of remaining.values()) {
    const { job, skipReason } = entries.get(planned.path) ?? {};
    if (job?.kind === planned.kind && job.identity === planned.identity) jobs.push(job);
    else skipped.push(createSkippedOutcome(planned, job ? FILE_CHANGED : (skipReason ?? NOT_FOUND)));
  }
  recorder.setRemainingBytes(sumBy(jobs, job => job.size));
  await recorder.addOutcomes(skipped);
  return jobs;
}

async function planJobs(
  recorder: RunRecorder,
  request: RunRequest,
  context: DriverContext,
): Promise<{ plan: Plan; jobs: Job[] }> {
  const { state } = recorder;
  const isFirstAttempt = state.step < 0;
  if (context.agreedPlan) await recordPlan(recorder, context.agreedPlan);
  if (isFirstAttempt) await recorder.addStep("running", "scan");
  context.onProgress(0);
  const plan = await createPlan(request, {
    ...context,
    isUnattended: isFirstAttempt && !state.isPlanned && !request.needsReview,
  });
  context.onPlan?.(plan);
  state.totals.scanned = plan.store.sessions.length;
  if (isFirstAttempt) await recorder.addStep("running", "plan");
  return { plan, jobs: await (state.isPlanned ? intersectPlans : recordPlan)(recorder, plan) };
}

async function executeRun(recorder: RunRecorder, request: RunRequest, context: DriverContext): Promise<RunStatus> {
  const { state, journal } = recorder;
  const isAwaitingReview = request.needsReview && !state.isApproved;
  if (!isAwaitingReview) context.pool.warmUp("executeJobs");
  const { plan, jobs } = await planJobs(recorder, request, context);
  if (isAwaitingReview && state.totals.planned > 0) return "awaiting_input";
  await recorder.addStep("running", jobs.length > 0 ? request.kind : "done");
  context.onProgress(0);

  const undo = new UndoStore(context.dataDirectory);
  const undoDirectory = request.policy.keepsUndoData ? undo.getRunDirectory(journal.id) : undefined;
  const usesUndoData = getRunAction(request.kind)?.jobSource === "undoData";
  const measureUndoData = async (): Promise<number> => (usesUndoData ? (await undo.measureUsage()).size : 0);
  const undoBytesBefore = await measureUndoData();
  const withoutSpace = await executeInOrder(jobs, plan.store.otherFiles, recorder, {
    ...context,
    undoDirectory,
  }).finally(async () => {
    state.totals.undoBytes += (await measureUndoData()) - undoBytesBefore;
  });
  if (withoutSpace.length > 0) {
    state.noSpaceCount = undoDirectory ? sumBy(withoutSpace, job => ACTIONS[job.kind].revertJob !== undefined) : 0;
    throw new Error(`The disk is too full for ${formatQuantity(withoutSpace.length, "file")}.`);
  }
  // A review that could not start, because of a running agent or a held lock, remains paused.
  const outcomes =
    request.needsReview && state.totals.done + state.totals.superseded === 0 ? await readOutcomes(journal) : [];
  const blocker = outcomes.find(({ reason }) => reason?.code === "live" || reason?.code === "locked")?.reason;
  if (!blocker || state.totals.planned === 0) return "completed";
  state.warnings.push(blocker.message);
  return "awaiting_input";
}

/** Executes a run until it completes, pauses or fails. It always records a last step, and returns the totals. */
export async function driveRun(recorder: RunRecorder, request: RunRequest, context: DriverContext): Promise<RunTotals> {
  const { state } = recorder;
  const status = await executeRun(recorder, request, context).catch((error): RunStatus => {
    if (error instanceof CancelledError) return "interrupted";
    state.error = getErrorMessage(error);
    return "failed";
  });
  const next = status === "awaiting_input" ? "review" : state.isPlanned ? request.kind : "scan";
  return recorder.finish(status, status === "completed" ? undefined : next);
}
