// Executes a prune in short transactions, each of which leaves every thread resumable.

import { setTimeout as sleep } from "node:timers/promises";
import { sumBy } from "../../../../shared/collections.ts";
import { runTransaction } from "../../files/sqlite.ts";
import { ForeignDatabase } from "../foreign-database.ts";
import { assertPrunable, readThreadRevision, selectRemovedGroups, type ThreadPlan } from "./prune-plan.ts";
import { createBackupEncoder, encodeBackup, listBackupColumns, readRows, TABLES } from "./row-backup.ts";
import { type CheckpointKey, KEY_FILTER, listRowGroups, type RowGroup } from "./tables.ts";

/** These bound the memory of a batch and the time for which it holds the write lock. */
const BATCH_BYTES = 24_000_000;
const BATCH_CHECKPOINTS = 4_000;
/** Allows a blocked writer to acquire the lock between two transactions. */
export const PAUSE_MS = 25;

interface Removal {
  plan: ThreadPlan;
  groups: RowGroup[];
  includesHead: boolean;
}

/** Saves the rows that `plans` remove, then deletes them. A thread that differs from its plan is skipped from then on. */
export class Pruner implements Disposable {
  /** The threads that were written after they were planned. */
  readonly changedIds = new Set<string>();
  readonly #database: ForeignDatabase;
  readonly #revisions: Map<string, string>;
  readonly #batches: Removal[][];

  constructor(path: string, plans: ThreadPlan[]) {
    using stack = new DisposableStack();
    this.#database = stack.use(new ForeignDatabase(path, "rw"));
    assertPrunable(this.#database);
    this.#revisions = new Map(plans.map(({ threadId, revision }) => [threadId, revision]));
    const batches = iterateBatches(this.#database, plans, plan => this.#isUnchanged(plan));
    this.#batches = [...batches].filter(batch => batch.length > 0);
    stack.move();
  }

  /** Yields the undo data of each batch, with the size of its rows. It acquires no write lock. */
  *createBackups(): Generator<{ backup: Buffer; size: number }> {
    const database = this.#database;
    const encoder = createBackupEncoder();
    const columns = listBackupColumns(database);
    for (const batch of this.#batches) {
      const threads = database.readSnapshot(() =>
        batch
          .filter(({ plan }) => this.#isUnchanged(plan))
          .map(({ plan: { threadId, headId }, groups, includesHead }) => {
            return { threadId, headId, includesHead, rows: readRows(database, columns, threadId, groups) };
          }),
      );
      yield { backup: encodeBackup({ columns, threads }, encoder), size: sumSizes(batch) };
    }
  }

  /**
   * Deletes one batch in each transaction, and yields the size of its rows after the commit.
   * `beforeFirstCommit` receives a checkpoint that is absent exactly if the first commit took effect.
   */
  async *deleteRows(beforeFirstCommit: (evidence: CheckpointKey) => void): AsyncGenerator<number> {
    const database = this.#database;
    let hasEvidence = false;
    for (const batch of this.#batches) {
      const removals = runTransaction(database.connection, () => {
        const unchanged = batch.filter(({ plan }) => this.#isUnchanged(plan));
        for (const { plan, groups } of unchanged) {
          for (const table of TABLES) {
            const statement = database.prepare(`DELETE FROM ${table} WHERE ${KEY_FILTER}`);
            for (const { namespace, id } of groups) statement.run(plan.threadId, namespace, id);
          }
          this.#revisions.set(plan.threadId, readThreadRevision(database, plan.threadId));
          const first = hasEvidence ? undefined : groups.find(group => group.hasCheckpoint);
          if (first) beforeFirstCommit([plan.threadId, first.namespace, first.id]);
          hasEvidence ||= first !== undefined;
        }
        return unchanged;
      });
      yield sumSizes(removals);
      await sleep(PAUSE_MS);
    }
  }

  [Symbol.dispose](): void {
    this.#database[Symbol.dispose]();
  }

  #isUnchanged({ threadId }: ThreadPlan): boolean {
    if (readThreadRevision(this.#database, threadId) !== this.#revisions.get(threadId)) this.changedIds.add(threadId);
    return !this.changedIds.has(threadId);
  }
}

const sumSizes = (removals: Removal[]): number => sumBy(removals, ({ groups }) => sumBy(groups, group => group.size));

/** Yields the rows to remove, oldest first. A batch has at most one removal for each thread. */
function* iterateBatches(
  database: ForeignDatabase,
  plans: ThreadPlan[],
  isUnchanged: (plan: ThreadPlan) => boolean,
): Generator<Removal[]> {
  let batch: Removal[] = [];
  let [size, count] = [0, 0];
  for (const plan of plans) {
    const groups = database.readSnapshot(() => (isUnchanged(plan) ? listRowGroups(database, plan.threadId) : []));
    const removedGroups = new Set(selectRemovedGroups(groups, plan.kept));
    const units = [...removedGroups].map(group => [group]);
    // The rows that a resume needs are removed together, so a thread is either resumable or absent.
    const finalUnit = plan.isDeleted ? groups.filter(group => !removedGroups.has(group)) : [];
    for (const unit of finalUnit.length > 0 ? [...units, finalUnit] : units) {
      if (size >= BATCH_BYTES || count >= BATCH_CHECKPOINTS) {
        yield batch;
        [batch, size, count] = [[], 0, 0];
      }
      if (batch.at(-1)?.plan !== plan) batch.push({ plan, groups: [], includesHead: false });
      const removal = batch[batch.length - 1];
      removal.includesHead = unit === finalUnit;
      for (const group of unit) {
        removal.groups.push(group);
        size += group.size;
        count++;
      }
    }
  }
  yield batch;
}
