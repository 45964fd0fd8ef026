import { setTimeout as sleep } from "node:timers/promises";
import { runTransaction } from "../../files/sqlite.ts";
import { ForeignDatabase } from "../foreign-database.ts";
import { PAUSE_MS } from "./prune.ts";
import { assertPrunable } from "./prune-plan.ts";
import { decodeBackup, insertRows } from "./row-backup.ts";
import { hasCheckpoint } from "./tables.ts";

/**
 * Restores the rows of `backups`, which must be ordered newest first, in one transaction each. Restoring twice changes nothing.
 * A thread is skipped if its head checkpoint after the prune no longer exists,
 * or its id has been reused: its rows would recreate a deleted thread, or be merged into an unrelated one.
 */
export async function restoreRows(
  path: string,
  backups: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
): Promise<{ restoredCount: number; skippedIds: string[] }> {
  using database = new ForeignDatabase(path, "rw");
  assertPrunable(database);
  const isAbsent = (threadId: string): boolean =>
    database.selectAll("SELECT 1 FROM checkpoints WHERE thread_id = ? LIMIT 1", threadId).length === 0;
  const [restoredIds, skippedIds] = [new Set<string>(), new Set<string>()];
  for await (const compressed of backups) {
    const { columns, threads } = decodeBackup(compressed);
    runTransaction(database.connection, () => {
      for (const { threadId, headId, includesHead, rows } of threads) {
        const isRestorable = hasCheckpoint(database, [threadId, "", headId]) || (includesHead && isAbsent(threadId));
        if (isRestorable) insertRows(database, columns, rows);
        (isRestorable ? restoredIds : skippedIds).add(threadId);
      }
    });
    await sleep(PAUSE_MS);
  }
  return { restoredCount: restoredIds.size, skippedIds: [...skippedIds] };
}
