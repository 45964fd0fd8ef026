import type { GraphCheckpoint } from "../../../../shared/graph-checkpoint.ts";
import type { BulkResult } from "../../../../shared/thread-edits.ts";
import { readEntries, readSizes, streamEntries } from "../batches.ts";
import { CheckpointConflictError, UnreadableRecordError } from "../errors.ts";
import { type Entry, getStepId, parseExactRecord } from "../layout.ts";
import type { BatchOperations } from "../stores/operation-store.ts";

export interface ThreadHistory {
  latest: number;
  /** Ascending. */
  checkpoints: GraphCheckpoint[];
  /** The records of the head and of each checkpoint, without the checkpoint. */
  headRecord: object;
  stepRecords: object[];
  /** Ids of the steps that are listed but cannot be read. */
  unreadableIds: string[];
}

const READ_ATTEMPTS = 4;

/** Reads every step up to `cutoff` in batches, and retries if a concurrent write makes them inconsistent. */
export async function readThread(store: BatchOperations, threadId: string, cutoff = Infinity): Promise<ThreadHistory> {
  for (let attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
    const [head] = await readEntries(store, [threadId]);
    if (head.type === "unreadable") throw new UnreadableRecordError(threadId);
    if (head.type !== "head" || head.head.steps.length === 0) throw new Error(`There is no thread "${threadId}".`);
    const ids = head.head.steps.filter(step => step <= cutoff).map(step => getStepId(threadId, step));
    const thread: ThreadHistory = {
      latest: head.head.latest,
      headRecord: parseExactRecord(head),
      checkpoints: [],
      stepRecords: [],
      unreadableIds: [],
    };
    let highest: { id: string; text: string | undefined } = head;
    // A put discards every step above it. So if the highest step is the same afterwards, nothing below it was rewritten.
    for await (const entry of streamEntries(store, ids.toReversed(), await readSizes(store, ids))) {
      if (highest === head && entry.type === "step") highest = entry;
      if (entry.type === "step") appendStep(thread, entry);
      else thread.unreadableIds.push(entry.id);
    }
    thread.checkpoints.reverse();
    thread.stepRecords.reverse();
    const [currentHead, currentHighest] = await store.readMany([threadId, highest.id]);
    if (currentHead === head.text || (currentHighest === highest.text && highest.id === ids.at(-1))) return thread;
  }
  throw new CheckpointConflictError(threadId);
}

function appendStep(thread: ThreadHistory, entry: Extract<Entry, { type: "step" }>): void {
  const { result, ...envelope } = parseExactRecord(entry);
  thread.checkpoints.push({ ...(result as GraphCheckpoint), step: entry.checkpoint.step });
  thread.stepRecords.push(envelope);
}

export const describeOmissions = (threadId: string, unreadableIds: string[]): BulkResult["failures"] =>
  unreadableIds.map(id => ({ threadId, message: `The record "${id}" cannot be read and was omitted.` }));
