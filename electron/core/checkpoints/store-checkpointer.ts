import { Mutex } from "async-mutex";
import type { GraphCheckpoint } from "../../../shared/graph-checkpoint.ts";
import { readEntries } from "./batches.ts";
import {
  type CheckpointerOptions,
  DEFAULT_HISTORY_LIMIT,
  DEFAULT_MAX_PER_THREAD,
  type GraphCheckpointer,
  getStepsAfterPut,
  selectNewest,
  validateLimit,
} from "./contract.ts";
import { CheckpointConflictError, UnreadableRecordError } from "./errors.ts";
import { findHeads } from "./find-heads.ts";
import { classifyRecord, type Entry, getStepId, getSteps, rewriteHead, type ThreadHead } from "./layout.ts";
import { serializeCheckpoint } from "./serialize.ts";
import type { OperationStore } from "./stores/operation-store.ts";
import { createSequentialAccess, hasBatchOperations, type RecordAccess } from "./stores/sequential-access.ts";
import { commitThread, isOverwritten } from "./thread-commit.ts";

const READ_ATTEMPTS = 8;

/** Threads in any operation store. With the store's batch operations, a put is atomic and requires two round trips. */
export class OperationStoreCheckpointer implements GraphCheckpointer {
  readonly #store: OperationStore;
  readonly #records: RecordAccess;
  readonly #maxPerThread: number;
  readonly #mutexes = new Map<string, Mutex>();

  constructor(store: OperationStore, { maxPerThread = DEFAULT_MAX_PER_THREAD }: CheckpointerOptions = {}) {
    this.#store = store;
    this.#records = hasBatchOperations(store) ? store : createSequentialAccess(store);
    this.#maxPerThread = validateLimit("maxPerThread", maxPerThread);
  }

  /** Rejects with a `CheckpointConflictError` if another writer changes the thread meanwhile. */
  async put(checkpoint: GraphCheckpoint): Promise<void> {
    const json = serializeCheckpoint(checkpoint);
    const { threadId, step } = checkpoint;
    await this.#withThreadMutex(threadId, async () => {
      const [head, existing] = await readEntries(this.#records, [threadId, getStepId(threadId, step)]);
      const steps = getStepsAfterPut(getSteps(head), step, this.#maxPerThread);
      await commitThread(this.#records, { head, steps, writes: [{ existing, json }] });
    });
  }

  /** Rejects for an unreadable record, because "no checkpoint" would make the caller start the graph again. */
  async get(threadId: string, step?: number): Promise<GraphCheckpoint | undefined> {
    const entries = await this.#readSteps(threadId, head =>
      head.steps.filter(listed => listed === (step ?? head.latest)),
    );
    const unreadable = entries.find(entry => entry.type === "unreadable");
    if (unreadable) throw new UnreadableRecordError(unreadable.id);
    return getCheckpoints(entries.slice(1))[0];
  }

  /** Omits unreadable steps. */
  async history(threadId: string, limit = DEFAULT_HISTORY_LIMIT): Promise<GraphCheckpoint[]> {
    return getCheckpoints((await this.#readSteps(threadId, head => selectNewest(head.steps, limit))).slice(1));
  }

  async delete(threadId: string): Promise<void> {
    await this.#withThreadMutex(threadId, async () => {
      const [head, ...steps] = await this.#readSteps(threadId, ({ steps }) => steps);
      if (head.type !== "head") return;
      if (this.#store.delete) {
        const preservedIds = new Set(steps.filter(isOverwritten).map(({ id }) => id));
        return commitThread(this.#records, { head, steps: [], preservedIds });
      }
      // The store cannot delete records, but a head without steps is not listed as a thread.
      if (!(await this.#records.commit([head], [rewriteHead(head, [])]))) throw new CheckpointConflictError(threadId);
    });
  }

  /** Sorted, and empty if the store cannot list. */
  async threadIds(): Promise<string[]> {
    if (hasBatchOperations(this.#store)) return (await findHeads(this.#store)).heads.map(({ id }) => id).sort();
    const threads = ((await this.#store.list?.()) ?? []).filter(record => {
      const decoded = classifyRecord(record.id, record);
      return decoded.type === "head" && decoded.head.steps.length > 0;
    });
    return threads.map(({ id }) => id).sort();
  }

  /** Returns the head followed by the selected steps, consistent with each other. */
  async #readSteps(threadId: string, selectSteps: (head: ThreadHead) => number[]): Promise<Entry[]> {
    let [head] = await readEntries(this.#records, [threadId]);
    for (let attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
      if (head.type !== "head") return [head];
      const selected = selectSteps(head.head);
      const entries = await readEntries(this.#records, [threadId, ...selected.map(step => getStepId(threadId, step))]);
      [head] = entries;
      // Head and steps were read atomically, so each step that this head still lists is current.
      const listed = new Set(getSteps(head));
      const stillListed = selected.filter(step => listed.has(step));
      const isLastAttempt = attempt === READ_ATTEMPTS - 1 && stillListed.length > 0;
      if (stillListed.length === selected.length || isLastAttempt) {
        return entries.filter((_, index) => index === 0 || listed.has(selected[index - 1]));
      }
    }
    throw new CheckpointConflictError(threadId);
  }

  async #withThreadMutex(threadId: string, change: () => Promise<void>): Promise<void> {
    const mutex = this.#mutexes.get(threadId) ?? new Mutex();
    this.#mutexes.set(threadId, mutex);
    await mutex.runExclusive(change).finally(() => mutex.isLocked() || this.#mutexes.delete(threadId));
  }
}

const getCheckpoints = (entries: Entry[]): GraphCheckpoint[] =>
  entries.flatMap(entry => (entry.type === "step" ? [entry.checkpoint] : []));
