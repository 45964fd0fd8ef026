import fs from "node:fs";
import { sumBy } from "../../shared/collections.ts";
import { formatBytes, formatQuantity } from "../../shared/format.ts";
import { formatPruneCounts } from "../../shared/thread-text.ts";
import type { PruneJob } from "../core/actions/prune/job.ts";
import { readDatabase } from "../core/checkpoints/foreign-database.ts";
import { measureRemoval } from "../core/checkpoints/langgraph/prune-plan.ts";
import type { StorePlan } from "../core/runs/prune-planner.ts";
import { type CommonOptions, openServices } from "./context.ts";
import { escapeControls, printJson, printLine } from "./output.ts";
import { DRY_RUN_NOTE, formatFreed, formatUndoNote } from "./report.ts";
import { runCommand } from "./run-command.ts";

const MAX_LISTED_THREADS = 20;

interface PruneOptions extends CommonOptions {
  store: string;
  keep?: number;
  idleDays?: number;
}

/** Also the JSON of a thread. */
interface ThreadResult {
  threadId: string;
  status: "wouldPrune" | "wouldDelete" | "pruned" | "deleted" | "skipped";
  steps: number;
  bytes: number;
  reason?: string;
}

/** After a run, the counts are read from the store. */
function listThreadResults(
  { path, threads, preview }: PruneJob,
  isApplied: boolean,
  hasFailed: boolean,
): ThreadResult[] {
  const removals = isApplied
    ? readDatabase(path, database => threads.map(plan => measureRemoval(database, plan)))
    : threads;
  const results = new Map<string, ThreadResult>(
    preview.skipped.map(({ threadId, reason }) => [
      threadId,
      { threadId, status: "skipped", steps: 0, bytes: 0, reason },
    ]),
  );
  const shortfallReason = hasFailed ? undefined : "It was written after the plan was made.";
  for (const [index, { threadId, isDeleted, stepCount }] of threads.entries()) {
    const { stepCount: steps, size: bytes } = removals[index];
    const isComplete = steps === stepCount;
    const appliedStatus = steps <= 0 ? "skipped" : isDeleted && isComplete ? "deleted" : "pruned";
    const status = isApplied ? appliedStatus : isDeleted ? "wouldDelete" : "wouldPrune";
    const reason = isComplete ? results.get(threadId)?.reason : shortfallReason;
    results.set(threadId, { threadId, status, steps: Math.max(0, steps), bytes, reason });
  }
  return [...results.values()].sort((a, b) => (a.threadId < b.threadId ? -1 : 1));
}

export async function runPruneCommand(options: PruneOptions): Promise<void> {
  await using services = await openServices();
  if (!fs.existsSync(options.store)) throw new Error(`${options.store} does not exist.`);
  const store = fs.realpathSync(options.store);
  const pruneRules = { keepCount: options.keep, idleDays: options.idleDays };
  const result = await runCommand("prune", services, options, { selection: [store], pruneRules });
  const { run, plan, affected, errors, undoBytes, freedBytes } = result;

  const { pruneJob } = plan as StorePlan;
  const threads = listThreadResults(pruneJob, run !== undefined, errors.length > 0);
  const totals = {
    store,
    threads: sumBy(threads, ({ steps }) => steps > 0),
    deletedThreads: sumBy(threads, ({ status }) => status === "deleted" || status === "wouldDelete"),
    steps: sumBy(threads, ({ steps }) => steps),
    bytes: sumBy(threads, ({ bytes }) => bytes),
  };
  if (options.json) {
    const prune = { ...totals, freedBytes, undoBytes, errors, warnings: run?.warnings ?? [] };
    return printJson({ apply: run !== undefined, run: run?.id ?? null, prune, threads });
  }

  const { totalStepCount, storeSize, unusedSize } = pruneJob.preview;
  if (totals.steps > 0) {
    const counts = {
      stepCount: totals.steps,
      totalStepCount,
      threadCount: totals.threads,
      deletedThreadCount: totals.deletedThreads,
    };
    printLine(`${run ? "Removed" : "Would remove"} ${formatPruneCounts(counts)}: ${formatBytes(totals.bytes)}.`);
  } else printLine(run ? "No step was removed." : "No step would be removed.");
  if (affected.length > 0 && run) printLine(formatFreed(freedBytes));
  else if (affected.length > 0)
    printLine(
      `The file would shrink by about ${formatBytes(totals.bytes + unusedSize)}, from ${formatBytes(storeSize)}.`,
    );
  if (run && undoBytes > 0) printLine(formatUndoNote(run, formatQuantity(services.settings.get().undoDays, "day")));
  else if (!plan.request.policy.keepsUndoData && totals.steps > 0)
    printLine(run ? "No undo data was kept." : "It would be final: no undo data is kept.");

  const skipped = threads.filter(({ reason }) => reason);
  if (skipped.length > 0) printLine("\nSpared:");
  for (const { threadId, reason } of skipped.slice(0, MAX_LISTED_THREADS))
    printLine(escapeControls(`  ${threadId}: ${reason}`));
  if (skipped.length > MAX_LISTED_THREADS)
    printLine(`  …and ${skipped.length - MAX_LISTED_THREADS} more; --json lists them.`);
  // A reason of the job itself was printed as a warning.
  if (run && run.status !== "completed") printLine(`\n${escapeControls(errors.at(-1) ?? "")}`);
  if (!run && affected.length > 0) printLine(DRY_RUN_NOTE);
}
