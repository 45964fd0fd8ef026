import type { GraphCheckpoint } from "../../../../shared/graph-checkpoint.ts";
import { yieldToEventLoop } from "../../files/event-loop.ts";
import { readEntries } from "../batches.ts";
import { getStepId } from "../layout.ts";
import { serializeCheckpoint } from "../serialize.ts";
import type { BatchOperations } from "../stores/operation-store.ts";
import { commitThread } from "../thread-commit.ts";
import type { ThreadHistory } from "./read-thread.ts";

/** Writes a new thread in one commit, with no step limit. `checkpoints` ascend and share one `threadId`. */
export async function createThread(
  store: BatchOperations,
  checkpoints: GraphCheckpoint[],
  { latest, headRecord, stepRecords }: Partial<ThreadHistory> = {},
): Promise<void> {
  const { threadId } = checkpoints[0];
  const serialized: string[] = [];
  for (const checkpoint of checkpoints) {
    await yieldToEventLoop();
    serialized.push(serializeCheckpoint(checkpoint));
  }
  const steps = checkpoints.map(({ step }) => step);
  const [head, ...existingEntries] = await readEntries(store, [
    threadId,
    ...steps.map(step => getStepId(threadId, step)),
  ]);
  if (head.type === "head" && head.head.steps.length > 0)
    throw new Error(`A thread named "${threadId}" already exists.`);
  await commitThread(store, {
    head,
    steps,
    latest,
    writes: existingEntries.map((existing, index) => ({
      existing,
      json: serialized[index],
      initialFields: stepRecords?.[index],
    })),
    initialHeadFields: headRecord,
  });
}

/** Copies `checkpoint` to `threadId`, keeping its schema. */
export const copyForFork = (checkpoint: GraphCheckpoint, threadId: string, cutoff: number): GraphCheckpoint => ({
  ...checkpoint,
  threadId,
  ...(checkpoint.version !== undefined && { id: `${threadId}:${checkpoint.step}` }),
  metadata: { ...checkpoint.metadata, forkedFrom: { threadId: checkpoint.threadId, step: cutoff } },
});
