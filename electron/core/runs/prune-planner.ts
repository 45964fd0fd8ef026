import type { createPruneJob } from "../actions/prune/action.ts";
import type { PruneJob } from "../actions/prune/job.ts";
import type { Plan, PlanEntry, RunRequest } from "../model/plan.ts";
import type { Store } from "../model/session.ts";
import type { TaskRunner } from "../model/worker.ts";

export interface PruneTasks {
  createPruneJob: typeof createPruneJob;
}

export interface PruneContext {
  pool: TaskRunner<PruneTasks>;
  signal?: AbortSignal;
  agreedPlan?: Plan;
}

export interface StorePlan extends Plan {
  /** Also set if there is nothing to do, and `entries` has no job. */
  readonly pruneJob: PruneJob;
}

export const EMPTY_STORE: Store = { sessions: [], otherFiles: [], directories: [], failures: [], notes: [] };

export async function planStorePrune(
  request: RunRequest,
  { pool, signal, agreedPlan }: PruneContext,
): Promise<Plan | StorePlan> {
  // The job checks each thread against the plan during execution, so planning again would only repeat the reading.
  if (agreedPlan) return agreedPlan;
  const { selection: [path] = [], pruneRules: rules } = request;
  if (path === undefined || !rules) throw new Error("A prune needs a store and a rule.");
  const job = await pool.run("createPruneJob", { path, rules }, { signal });
  const skipReason = { code: "needless", message: "It has no step to remove and no free page." } as const;
  const entry: PlanEntry = { path, size: job.size, ...(job.forecastBytes > 0 ? { job } : { skipReason }) };
  return { request, entries: [entry], store: EMPTY_STORE, pruneJob: job };
}
