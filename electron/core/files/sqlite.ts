import type { DatabaseSync, DatabaseSyncOptions } from "node:sqlite";

/** SQLite's primary result codes. */
export const SQLITE_BUSY = 5;
export const SQLITE_READONLY = 8;
export const SQLITE_IOERR = 10;
export const SQLITE_CORRUPT = 11;
export const SQLITE_FULL = 13;
export const SQLITE_CANTOPEN = 14;
export const SQLITE_NOTADB = 26;

/** Opens a database. Node 24 emits an ExperimentalWarning when `node:sqlite` is first loaded; this suppresses it. */
export function openDatabase(location: string | URL, options: DatabaseSyncOptions = {}): DatabaseSync {
  const { emitWarning } = process;
  process.emitWarning = () => {};
  try {
    return new (process.getBuiltinModule("node:sqlite").DatabaseSync)(location, options);
  } finally {
    process.emitWarning = emitWarning;
  }
}

/** The primary result code of a `node:sqlite` error, whose `errcode` may be an extended code. */
export function getSqliteErrorCode(error: unknown): number | undefined {
  const errcode = (error as { errcode?: number } | undefined)?.errcode;
  return errcode === undefined ? undefined : errcode & 0xff;
}

/** Calls `work` in a write transaction, and rolls back if it throws. */
export function runTransaction<Result>(database: DatabaseSync, work: () => Result): Result {
  database.exec("BEGIN IMMEDIATE");
  try {
    const result = work();
    database.exec("COMMIT");
    return result;
  } finally {
    // SQLite has already rolled back after some errors, such as SQLITE_FULL.
    if (database.isTransaction) database.exec("ROLLBACK");
  }
}
