import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { LINE_FEED } from "../json/tokens.ts";
import { readExactly } from "./content-reader.ts";
import { FILE_CHANGED, getErrorCode, throwSkip } from "./errors.ts";
import type { SourceFile } from "./source-file.ts";

/** How long a writer that opened the old file just before the swap has to finish its append. */
const LATE_APPEND_DELAY_MS = 20;
/** Windows cannot replace an open file, which also prevents the loss of an append in progress. */
const IS_WINDOWS = process.platform === "win32";
/** There, virus scanners and indexers make a rename fail for a moment. */
const RETRY_DELAYS_MS = IS_WINDOWS ? [10, 50, 200, 500] : [];

export interface Swap {
  /** Calls its argument under the lock that the file's writers take. */
  withLock(change: () => void): Promise<void>;
  /** Replaces or removes the file. It is synchronous, since writers wait only briefly for the lock. */
  commit(): void;
  /** Receives the bytes that a writer without the lock appended to the old file. */
  saveTail(tail: Buffer): void;
  syncDirectory(directory: string): Promise<void>;
}

/** Calls `commit` if `source` is unchanged, and throws otherwise. */
export async function swapIfUnchanged(source: SourceFile, swap: Swap): Promise<void> {
  // A compressed file has no writer.
  const mayGrow = !source.isCompressed && !IS_WINDOWS;
  let savedLength = source.size;
  const saveTail = (wholeLinesOnly: boolean): void => {
    const tailLength = mayGrow ? fs.fstatSync(source.fd).size - savedLength : 0;
    if (tailLength <= 0) return;
    const tail = readExactly(source.fd, Buffer.allocUnsafe(tailLength), savedLength);
    const length = wholeLinesOnly ? tail.lastIndexOf(LINE_FEED) + 1 : tail.length;
    if (length > 0) swap.saveTail(tail.subarray(0, length));
    savedLength += length;
  };
  const checkAndCommit = (): void => {
    if (!source.isCurrent()) throwSkip(FILE_CHANGED);
    if (IS_WINDOWS) source.close();
    swap.commit();
    source.isUnlinked = true;
    saveTail(true);
  };
  for (let attempt = 0; !source.isUnlinked; attempt++) {
    await swap.withLock(checkAndCommit).catch(error => {
      const isTransient = ["EPERM", "EACCES", "EBUSY"].includes(getErrorCode(error) ?? "");
      if (!isTransient || source.isUnlinked || attempt >= RETRY_DELAYS_MS.length) throw error;
      return sleep(RETRY_DELAYS_MS[attempt]);
    });
  }
  const [sync] = await Promise.allSettled([
    swap.syncDirectory(path.dirname(source.path)),
    mayGrow && sleep(LATE_APPEND_DELAY_MS),
  ]);
  saveTail(false);
  if (sync.status === "rejected") throw sync.reason;
}
