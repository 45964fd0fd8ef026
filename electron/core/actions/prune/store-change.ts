// What a prune and its undo share.
import { sumBy } from "../../../../shared/collections.ts";
import { formatQuantity } from "../../../../shared/format.ts";
import { FileSkippedError } from "../../files/errors.ts";
import { getAllocatedBytes, readStat } from "../../files/file-state.ts";
import { getSqliteErrorCode, SQLITE_BUSY, SQLITE_FULL } from "../../files/sqlite.ts";
import type { JobResult } from "../../model/job.ts";

const MAX_LISTED_THREADS = 3;

/** The `details` of a prune's undo entry. Each section is one backup of `row-backup.ts`. */
export interface PruneUndoDetails {
  backupLengths: number[];
}

/** Returns a function that measures how much the store and its WAL have shrunk since this call. */
export function trackStoreSize(path: string): (outputId: string) => JobResult {
  const measureStore = (): [size: number, allocatedBytes: number] => {
    const stats = [path, `${path}-wal`].flatMap(file => readStat(file) ?? []);
    return [sumBy(stats, stat => Number(stat.size)), sumBy(stats, getAllocatedBytes)];
  };
  const before = measureStore();
  return outputId => {
    const [shrunkBytes, freedBytes] = measureStore().map((bytes, index) => before[index] - bytes);
    return { shrunkBytes, freedBytes, outputPath: path, outputId };
  };
}

export function translateStoreError(error: unknown): unknown {
  const code = getSqliteErrorCode(error);
  if (code === SQLITE_FULL) return new FileSkippedError("full", "The disk is full.");
  return code === SQLITE_BUSY ? new FileSkippedError("locked", "An application holds the store's write lock.") : error;
}

/** "4 threads (a, b, c, …)". */
export function formatThreadIds(threadIds: string[]): string {
  const listed = [...threadIds.slice(0, MAX_LISTED_THREADS), ...(threadIds.length > MAX_LISTED_THREADS ? ["…"] : [])];
  return `${formatQuantity(threadIds.length, "thread")} (${listed.join(", ")})`;
}
