// Returns a store's free pages to the file system. It works in place: replacing a file in use would corrupt it.
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { formatBytes, getErrorMessage } from "../../../../shared/format.ts";
import type { SkipReason } from "../../../../shared/sessions.ts";
import { getSqliteErrorCode, SQLITE_BUSY } from "../../files/sqlite.ts";
import { ForeignDatabase } from "../foreign-database.ts";

/** VACUUM blocks writers for about 7 s per GB of live data, and LangGraph fails a run after waiting 5 s. */
const MAX_LIVE_VACUUM_BYTES = 250_000_000;
const ATTEMPT_COUNT = 15;
const RETRY_DELAY_MS = 100;

async function retryUntil(attempt: () => boolean): Promise<boolean> {
  for (let count = 0; count < ATTEMPT_COUNT; count++) {
    if (attempt()) return true;
    await sleep(RETRY_DELAY_MS);
  }
  return false;
}

/** A connection to a WAL database holds a shared lock until it closes. */
function tryExclusiveLock(path: string): boolean {
  using database = new ForeignDatabase(path, "rw");
  try {
    database.connection.exec("PRAGMA busy_timeout = 0; PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT");
    return true;
  } catch (error) {
    if (getSqliteErrorCode(error) === SQLITE_BUSY) return false;
    throw error;
  }
}

/** Returns `false` if an open read transaction or a full disk prevented it. The WAL then remains valid. */
export async function truncateWal(path: string): Promise<boolean> {
  try {
    using database = new ForeignDatabase(path, "rw");
    // A checkpoint blocks writers while it waits for readers, so each wait is short.
    database.connection.exec(`PRAGMA busy_timeout = ${RETRY_DELAY_MS}`);
    return await retryUntil(() => database.prepare("PRAGMA wal_checkpoint(TRUNCATE)").get()?.busy === 0);
  } catch (error) {
    if (getSqliteErrorCode(error) === undefined) throw error;
    return false;
  }
}

function measureUsedBytes(path: string): number {
  using database = new ForeignDatabase(path, "rw");
  return (database.getPragma("page_count") - database.getPragma("freelist_count")) * database.getPragma("page_size");
}

async function tryVacuum(path: string, maxLiveBytes: number): Promise<SkipReason | undefined> {
  const usedBytes = measureUsedBytes(path);
  const { bavail, bsize } = fs.statfsSync(path);
  if (bavail * bsize < 2 * usedBytes) {
    return {
      code: "full",
      message: `that needs ${formatBytes(2 * usedBytes)} of free disk space. Free some, and prune again.`,
    };
  }
  if (usedBytes > maxLiveBytes && !(await retryUntil(() => tryExclusiveLock(path)))) {
    const message = `an application has it open, and rewriting ${formatBytes(usedBytes)} would block its writes. Quit it, and prune again.`;
    return { code: "locked", message };
  }
  using database = new ForeignDatabase(path, "rw");
  // By default VACUUM may build its copy in memory.
  database.connection.exec("PRAGMA temp_store = FILE; VACUUM");
  return undefined;
}

/** Returns the reason if the file did not shrink. Its free pages are then reused, and a later prune returns them. */
export async function vacuumStore(path: string, maxLiveBytes = MAX_LIVE_VACUUM_BYTES): Promise<SkipReason | undefined> {
  let reason = await tryVacuum(path, maxLiveBytes).catch((error): SkipReason => {
    const code = getSqliteErrorCode(error) === SQLITE_BUSY ? "locked" : "error";
    return { code, message: `${getErrorMessage(error)}. Prune again later.` };
  });
  // After a failed VACUUM this removes the partial copy from the WAL.
  if (!(await truncateWal(path)))
    reason ??= { code: "locked", message: "an application is reading it. It shrinks when that one closes it." };
  return reason && { ...reason, message: `The file did not shrink: ${reason.message}` };
}
