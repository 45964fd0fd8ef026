import { sumBy } from "../../shared/collections.ts";
import { type ActionKind, RUN_LABELS, type RunKind, type RunView } from "../../shared/runs.ts";
import { formatProblem, type SkipReason } from "../../shared/sessions.ts";
import { resolveSelection } from "../core/app/find-sessions.ts";
import type { RequestOptions } from "../core/app/requests.ts";
import type { Services } from "../core/app/services.ts";
import { isFailure } from "../core/files/errors.ts";
import type { Plan, PlanEntry } from "../core/model/plan.ts";
import type { Summary } from "../core/model/session.ts";
import type { Outcome } from "../core/runs/journal-format.ts";
import { readOutcomes } from "../core/runs/outcomes.ts";
import { type CommonOptions, getDirectoryArguments } from "./context.ts";
import { printWarning } from "./output.ts";
import { ProgressLine } from "./progress.ts";

export interface FileResult {
  path: string;
  size: number;
  summary?: Summary;
  /** Absent if it has no job, or belongs to no session. */
  sessionKey?: string;
  /** The action that the plan selected for it. */
  action?: ActionKind;
  /** `planned` is for a file whose job has not been executed. */
  status: Outcome["status"] | "planned";
  reason?: SkipReason;
  note?: string;
  /** Measured if it is done, and forecast if it is planned. */
  shrunkBytes: number;
}

export interface CommandResult {
  /** Absent for a dry run. */
  run: RunView | undefined;
  plan: Plan;
  files: FileResult[];
  /** The files that were changed, or in a dry run would be. */
  affected: FileResult[];
  errors: string[];
  /** The sum for `affected`. */
  shrunkBytes: number;
  /** Both are 0 for a dry run. */
  freedBytes: number;
  undoBytes: number;
}

function createFileResult(
  { path, size, session, job, skipReason }: PlanEntry,
  outcome?: Outcome,
  scanned?: Summary,
): FileResult {
  // A job that was planned without a scan can find that there is nothing to do.
  const isNeedless = session?.isDeferred && ["clean", "small", "unsupported"].includes(outcome?.reason?.code ?? "");
  return {
    path,
    size,
    summary: scanned ?? session?.summary,
    sessionKey: job?.sessionKey,
    action: isNeedless ? undefined : job?.kind,
    status: outcome?.status ?? (job ? "planned" : isFailure(skipReason) ? "failed" : "skipped"),
    reason: outcome ? outcome.reason : skipReason,
    note: outcome?.note,
    shrunkBytes: outcome?.shrunkBytes ?? job?.forecastBytes ?? 0,
  };
}

/** The first SIGINT or SIGTERM stops the run between files; a second one kills it, which is safe too. */
export function createAbortSignal(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => controller.abort());
  // A terminal that closes can send it more than once.
  process.on("SIGHUP", () => controller.abort());
  return controller.signal;
}

/** Plans a run and, with `--apply`, executes it. Without `sessions`, the rules select. Sets the exit code. */
export async function runCommand(
  kind: RunKind,
  services: Services,
  options: CommonOptions,
  { sessions = [], ...overrides }: RequestOptions & { sessions?: string[] },
): Promise<CommandResult> {
  const { runs } = services;
  const directories = getDirectoryArguments(options);
  const selection = sessions.length > 0 ? await resolveSelection(sessions, services, directories) : undefined;
  const policy = { ...overrides.policy, keepsUndoData: options.undo === false ? false : undefined };
  const request = services.createRequest(kind, { directories, selection, ...overrides, policy });
  const progress = new ProgressLine();
  const summaries = new Map<string, Summary | undefined>();
  let plan = options.apply ? undefined : await runs.plan(request, { onScanProgress: progress.showScan });
  const run = plan
    ? undefined
    : await runs.start(request, {
        signal: createAbortSignal(),
        onScanProgress: progress.showScan,
        onPlan: (created: Plan) => {
          plan = created;
        },
        onReport: (job, report) => summaries.set(job.path, report.summary),
        onProgress: ({ totals }) =>
          totals.planned > 0 &&
          progress.show(RUN_LABELS[kind].progressLabel, totals.processedBytes, totals.plannedBytes),
      });
  progress.clear();

  for (const warning of run?.warnings ?? []) printWarning(warning);
  if (!plan) throw new Error(run?.error ?? "Interrupted before anything was changed.");
  const outcomes = new Map(
    (run ? await readOutcomes(runs.getJournal(run.id)) : []).map(outcome => [outcome.path, outcome]),
  );
  const files = plan.entries
    .map(entry => createFileResult(entry, outcomes.get(entry.path), summaries.get(entry.path)))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
  const errors = [
    ...plan.store.failures.map(formatProblem),
    ...files.flatMap(({ path, status, reason }) =>
      reason && (run?.isStoreRun ? isFailure(reason) : status !== "skipped") ? `${path}: ${reason.message}` : [],
    ),
    ...(run && run.status !== "completed" ? [run.error ?? "The run was interrupted."] : []),
  ];
  if (errors.length > 0) process.exitCode = 1;
  const affected = files.filter(file => file.status === (run ? "done" : "planned"));
  const { freedBytes = 0, undoBytes = 0 } = run?.totals ?? {};
  const shrunkBytes = sumBy(affected, file => file.shrunkBytes);
  return { run, plan, files, errors, affected, shrunkBytes, freedBytes, undoBytes };
}
