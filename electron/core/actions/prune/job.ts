import type { PrunePreview } from "../../../../shared/thread-edits.ts";
import type { ThreadPlan } from "../../checkpoints/langgraph/prune-plan.ts";
import type { Job } from "../../model/job.ts";

/** The one job of a prune. Its `path` is the store, and its `size` that of the rows to remove. */
export interface PruneJob extends Job {
  threads: ThreadPlan[];
  preview: PrunePreview;
}
