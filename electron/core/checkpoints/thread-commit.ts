import { CheckpointConflictError, RecordClashError } from "./errors.ts";
import { type Entry, getStepId, getSteps, rewriteEntry, rewriteHead } from "./layout.ts";
import type { RecordText } from "./stores/operation-store.ts";
import type { RecordAccess } from "./stores/sequential-access.ts";

export interface ThreadChange {
  /** The head as it was read. The commit succeeds only if it is unchanged. */
  head: Entry;
  /** The steps after the change. An empty list deletes the thread. */
  steps: number[];
  latest?: number;
  /** Checkpoints to store, each with the record that it replaces. */
  writes?: { existing: Entry; json: string; initialFields?: object }[];
  /** Overrides the fields of a new head record. */
  initialHeadFields?: object;
  /** Listed records that another thread or a job has overwritten, and that must not be removed. */
  preservedIds?: Set<string>;
}

/** Every thread change uses this. It writes steps, then the head, then removals: the head never lists a missing step. */
export async function commitThread(store: RecordAccess, change: ThreadChange): Promise<void> {
  const { head, steps, latest, writes = [], preservedIds } = change;
  const threadId = head.id;
  if (head.type !== "head" && head.type !== "absent") throw createClashError(threadId, head);
  for (const { existing } of writes) {
    const isOwnUnreadableStep =
      existing.type === "unreadable" && getSteps(head).some(step => getStepId(threadId, step) === existing.id);
    if (existing.type !== "absent" && existing.type !== "step" && !isOwnUnreadableStep)
      throw createClashError(threadId, existing);
  }

  const kept = new Set(steps);
  const removals = getSteps(head)
    .filter(step => !kept.has(step))
    .map((step): RecordText => ({ id: getStepId(threadId, step), text: undefined }))
    .filter(({ id }) => !preservedIds?.has(id));
  const expected = [head, ...writes.map(({ existing }) => existing).filter(existing => existing.type === "absent")];
  const changes = [
    ...writes.map(({ existing, json, initialFields }) => rewriteEntry(existing, json, initialFields)),
    steps.length > 0 ? rewriteHead(head, steps, latest, change.initialHeadFields) : { id: threadId, text: undefined },
    ...removals,
  ];
  if (!(await store.commit(expected, changes))) throw new CheckpointConflictError(threadId);
}

/** Whether a record that a head lists as a step has been overwritten by a writer that does not check for clashes. */
export const isOverwritten = (entry: Entry): boolean => entry.type === "head" || entry.type === "job";

function createClashError(threadId: string, existing: Entry): RecordClashError {
  const describeExisting = (): string => {
    if (existing.type === "step") return `step ${existing.checkpoint.step} of thread "${existing.checkpoint.threadId}"`;
    if (existing.type === "head") return `the head of thread "${existing.id}"`;
    return existing.type === "job" ? "a job that shares the store" : "an unreadable value";
  };
  return new RecordClashError(threadId, existing.id, describeExisting());
}
