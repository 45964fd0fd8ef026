import { hash } from "node:crypto";
import { basename } from "node:path";
import type { PruneRules } from "../../../../shared/thread-edits.ts";
import { readDatabase } from "../../checkpoints/foreign-database.ts";
import { hasCheckpoint } from "../../checkpoints/langgraph/tables.ts";
import type { Action } from "../../model/action.ts";
import type { WorkerContext } from "../../model/worker.ts";
import type { PruneJob } from "./job.ts";

/** A worker task. It changes nothing. */
export async function createPruneJob(
  { path, rules }: { path: string; rules: PruneRules },
  context: WorkerContext,
): Promise<PruneJob> {
  const { planPrune } = await import("../../checkpoints/langgraph/prune-plan.ts");
  const { threads, preview } = planPrune(path, rules, Date.now(), context.onProgress);
  const [size, forecastBytes] = [preview.size, preview.size + preview.unusedSize];
  // The file changes whenever its application runs, so the identity is that of the rows to remove.
  const identity = hash("sha256", JSON.stringify(threads));
  return { kind: "prune", path, title: basename(path), size, identity, forecastBytes, threads, preview };
}

// The LangGraph code is loaded on first use, so that other runs start faster.
export const prune: Action<PruneJob> = {
  executeJob: async (job, context) => (await import("./prune-store.ts")).pruneStore(job, context),
  revertJob: async (record, _job, context) => (await import("./revert-prune.ts")).revertPrune(record, context),
  /** `outputId` is the key of a removed checkpoint, or `null` if the job only returned free pages. */
  recoverJob(path, result) {
    const key = JSON.parse(result.outputId);
    return key && readDatabase(path, database => hasCheckpoint(database, key)) ? undefined : result;
  },
  jobSource: "checkpointStore",
  readCount: 2,
};
