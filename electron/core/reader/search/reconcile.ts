// The worker tasks that update the index for moved and deleted sessions, without reading any.
import fs from "node:fs";
import { isMissing } from "../../files/errors.ts";
import { runTransaction } from "../../files/sqlite.ts";
import type { WorkerContext } from "../../model/worker.ts";
import { type WriteOptions, writeIndex } from "./database.ts";
import { assertMergeSpace, IndexWriter } from "./index-writer.ts";
import { type Entry, isEntryCurrent, type Source } from "./source.ts";

const PAGES_PER_MERGE_STEP = 500;

function isDeleted(file: string): boolean {
  try {
    fs.lstatSync(file);
    return false;
  } catch (error) {
    return isMissing(error);
  }
}

/**
 * Returns the indexes of the `sources` that have to be read. An entry that is not among them is kept while its file
 * exists, since the app and the command line can scan different directories.
 */
export const reconcileIndex = (
  { sources, ...options }: WriteOptions & { sources: Source[] },
  { onProgress }: WorkerContext,
): Promise<number[] | undefined> =>
  writeIndex(options, onProgress, database =>
    runTransaction(database, () => {
      const writer = new IndexWriter(database, options.directory);
      const sourcesByPath = new Map(sources.map(source => [source.path, source]));
      const entriesByPath = new Map<string, Entry>();
      const orphans: Entry[] = [];
      for (const entry of database.prepare("SELECT * FROM sessions").all() as unknown as Entry[]) {
        const source = sourcesByPath.get(entry.path);
        if (source?.key === entry.key) entriesByPath.set(entry.path, entry);
        else if (source) writer.removeEntry(entry);
        else if (isDeleted(entry.file) || (entry.file !== entry.path && sourcesByPath.has(entry.file)))
          orphans.push(entry);
      }
      const orphansByKey = Map.groupBy(orphans, entry => entry.key);
      for (const source of sources) {
        const candidates = entriesByPath.has(source.path) ? undefined : orphansByKey.get(source.key);
        const entry = candidates?.pop();
        if (!entry) continue;
        writer.moveEntry(entry, source);
        entriesByPath.set(source.path, entry);
      }
      for (const entry of [...orphansByKey.values()].flat()) writer.removeEntry(entry);
      return sources.flatMap((source, index) => (isEntryCurrent(entriesByPath.get(source.path), source) ? [] : index));
    }),
  );

/**
 * Overwrites the tokens of removed passages, by merging all segments in steps that can be cancelled. With `isForced`
 * it merges even if none was removed, which makes the index smaller and faster.
 */
export const purgeIndex = (
  options: WriteOptions & { isForced: boolean },
  { onProgress }: WorkerContext,
): Promise<boolean | undefined> =>
  writeIndex(options, onProgress, database => {
    if (!options.isForced && !database.prepare("SELECT needsPurge FROM state").get()?.needsPurge) return true;
    assertMergeSpace(options.directory, 0);
    const countChanges = (): number => Number(database.prepare("SELECT total_changes() AS count").get()?.count);
    // A negative page count starts a merge of all segments. A step that changes fewer than two rows had no work.
    for (let pageCount = -PAGES_PER_MERGE_STEP; ; pageCount = PAGES_PER_MERGE_STEP) {
      onProgress(0);
      const changeCount = countChanges();
      database.exec(`INSERT INTO tokens (tokens, rank) VALUES ('merge', ${pageCount})`);
      if (countChanges() - changeCount < 2) break;
    }
    database.exec("UPDATE state SET needsPurge = 0; PRAGMA wal_checkpoint(TRUNCATE)");
    return true;
  });
