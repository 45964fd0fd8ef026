// Rewind, keep the last steps, and delete. The preview and the change use the same plan.

import { randomUUID } from "node:crypto";
import { sumBy } from "../../../../shared/collections.ts";
import type { BulkResult, EditPreview } from "../../../../shared/thread-edits.ts";
import type { ThreadEdit } from "../../../../shared/threads-ipc.ts";
import { iterateChunks, readEntries, readSizes, streamEntries } from "../batches.ts";
import { CheckpointConflictError } from "../errors.ts";
import { getOwnerId } from "../find-heads.ts";
import { type Entry, getLatestId, getStepId, type HeadEntry, type ThreadHead } from "../layout.ts";
import type { BatchOperations } from "../stores/operation-store.ts";
import { commitThread, isOverwritten } from "../thread-commit.ts";
import { forEachThread } from "./for-each-thread.ts";
import { getOrigin } from "./record-views.ts";

/** Whether a thread with this `metadata.graph` may be written under the current settings. */
export type WritePredicate = (graph: unknown) => boolean;

export function assertWritable(isWritable: WritePredicate, graph: unknown): void {
  if (!isWritable(graph)) throw new Error("This thread is read-only until you allow changes on this connection.");
}

interface ThreadRemoval {
  threadId: string;
  /** An unreadable record is removed as it is. */
  head: Entry;
  graph: string | undefined;
  kept: Pick<ThreadHead, "steps" | "latest">;
  removedIds: string[];
}

export interface EditPlan {
  preview: EditPreview;
  removals: ThreadRemoval[];
  sizes: Map<string, number>;
}

function getKeptSteps(edit: ThreadEdit, { steps, latest }: ThreadHead): ThreadRemoval["kept"] {
  if (edit.kind === "delete") return { steps: [], latest };
  if (edit.kind === "rewind") return { steps: steps.filter(step => step <= edit.step), latest: edit.step };
  // Counted back from the latest step, which in old data is not always the highest.
  const oldestKept = steps.filter(step => step <= latest).at(-edit.count) ?? 0;
  return { steps: steps.filter(step => step >= oldestKept), latest };
}

export async function planEdit(
  store: BatchOperations,
  edit: ThreadEdit,
  isWritable: WritePredicate,
): Promise<EditPlan> {
  const entries: Entry[] = [];
  for await (const ids of iterateChunks(edit.kind === "rewind" ? [edit.threadId] : [...new Set(edit.threadIds)])) {
    entries.push(...(await readEntries(store, ids)));
  }
  const heads: HeadEntry[] = entries.filter(entry => entry.type === "head");
  if (edit.kind === "rewind") {
    const [target] = await readEntries(store, [getStepId(edit.threadId, edit.step)]);
    if (target.type !== "step" || !heads[0]?.head.steps.includes(edit.step)) {
      throw new Error(`Thread "${edit.threadId}" has no readable step ${edit.step} to rewind to.`);
    }
  }

  const removals: ThreadRemoval[] = [];
  let readOnlyCount = 0;
  let index = 0;
  const latestIds = heads.map(getLatestId);
  for await (const latest of streamEntries(store, latestIds, await readSizes(store, latestIds))) {
    const head = heads[index++];
    const { graph } = getOrigin(latest);
    const kept = getKeptSteps(edit, head.head);
    const keptSteps = new Set(kept.steps);
    const removedIds = head.head.steps.filter(step => !keptSteps.has(step)).map(step => getStepId(head.id, step));
    if (!isWritable(graph)) readOnlyCount++;
    else if (removedIds.length > 0 || kept.latest !== head.head.latest) {
      removals.push({ threadId: head.id, head, graph, kept, removedIds });
    }
  }

  const unreadable = edit.kind === "delete" ? entries.filter(({ type }) => type === "unreadable") : [];
  if (!isWritable(undefined)) readOnlyCount += unreadable.length;
  else if (unreadable.length > 0) {
    // If it was a head, its steps would remain in the store without being listed.
    const stepIds = Map.groupBy(await store.listIds(), getOwnerId);
    for (const head of unreadable) {
      const removedIds = [head.id, ...(stepIds.get(head.id) ?? [])];
      removals.push({ threadId: head.id, head, graph: undefined, kept: { steps: [], latest: -1 }, removedIds });
    }
  }

  const sizes = await readSizes(
    store,
    removals.flatMap(removal => removal.removedIds),
  );
  const bytes = sumBy(sizes.values(), Number);
  return {
    removals,
    sizes,
    preview: { planId: randomUUID(), threadCount: removals.length, stepCount: sizes.size, size: bytes, readOnlyCount },
  };
}

export function applyEdit(
  store: BatchOperations,
  { removals, sizes }: EditPlan,
  isWritable: WritePredicate,
): Promise<BulkResult> {
  return forEachThread(removals, async ({ head, graph, kept, removedIds }) => {
    assertWritable(isWritable, graph);
    const preservedIds = new Set<string>();
    for await (const entry of streamEntries(store, removedIds, sizes))
      if (isOverwritten(entry)) preservedIds.add(entry.id);
    if (head.type === "head") return commitThread(store, { head, ...kept, preservedIds });
    const changes = removedIds.filter(id => !preservedIds.has(id)).map(id => ({ id, text: undefined }));
    if (!(await store.commit([head], changes))) throw new CheckpointConflictError(head.id);
  });
}
