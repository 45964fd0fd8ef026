import { setImmediate } from "node:timers/promises";
import type { ThreadEditor, ThreadSource } from "../../model/threads.ts";
import { decodeEntry, getStepId } from "../layout.ts";
import type { BatchOperations } from "../stores/operation-store.ts";
import { ThreadList } from "../thread-list.ts";
import { confirmCommits } from "./confirm-commits.ts";
import { copyForFork, createThread } from "./create-thread.ts";
import { applyEdit, assertWritable, type EditPlan, planEdit, type WritePredicate } from "./edit-plan.ts";
import { describeOmissions, readThread } from "./read-thread.ts";
import { createRecordIndex } from "./record-index.ts";
import { describeStep } from "./record-views.ts";
import { ThreadFollower } from "./thread-follower.ts";
import { exportThreads, importThreads } from "./transfer.ts";

/** The threads of a store in nexus-ai-pro's layout. Without `isWritable` the source has no editor. */
export function createRecordSource(
  store: BatchOperations & { close(): void },
  isWritable?: WritePredicate,
): ThreadSource {
  const list = new ThreadList(createRecordIndex(store));
  const follower = new ThreadFollower(store);
  return {
    listThreads: cursor => list.getPage(cursor),
    listCheckpoints: (threadId, knownRevision) => follower.listCheckpoints(threadId, knownRevision),
    async getCheckpoint(threadId, id) {
      const recordId = getStepId(threadId, Number(id));
      // Fetching, parsing and serializing a large state are each slow, so the event loop runs between them.
      const [text] = await store.readMany([recordId]);
      await setImmediate();
      const entry = decodeEntry(recordId, text);
      await setImmediate();
      return describeStep(Number(id), entry);
    },
    async readHistory(threadId) {
      const { checkpoints, unreadableIds } = await readThread(store, threadId);
      return { checkpoints: checkpoints.reverse().map(checkpoint => JSON.stringify(checkpoint)), unreadableIds };
    },
    exportThreads: (threadIds, file) => exportThreads(store, threadIds, file),
    close: async () => store.close(),
    editor: isWritable && createEditor(confirmCommits(store), isWritable),
  };
}

function createEditor(store: BatchOperations, isWritable: WritePredicate): ThreadEditor {
  /** The plan that was requested last, even if an earlier one resolves later. */
  let pendingPlan: Promise<EditPlan> | undefined;
  return {
    async forkThread(threadId, step, newThreadId) {
      const { checkpoints, unreadableIds } = await readThread(store, threadId, step);
      const last = checkpoints.at(-1);
      if (last?.step !== step) throw new Error(`Thread "${threadId}" has no readable step ${step} to fork at.`);
      assertWritable(isWritable, last.metadata?.graph);
      await createThread(
        store,
        checkpoints.map(checkpoint => copyForFork(checkpoint, newThreadId, step)),
      );
      return { done: [newThreadId], failures: describeOmissions(threadId, unreadableIds) };
    },
    async previewEdit(edit) {
      pendingPlan = planEdit(store, edit, isWritable);
      return (await pendingPlan).preview;
    },
    async applyEdit(planId) {
      const plan = await pendingPlan;
      if (plan?.preview.planId !== planId) throw new Error("This preview is out of date. Close it and try again.");
      pendingPlan = undefined;
      return applyEdit(store, plan, isWritable);
    },
    importThreads: file => importThreads(store, file, isWritable),
  };
}
