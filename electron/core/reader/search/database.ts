// The search index: one SQLite file that stores tokens and positions, but no text.
import fs from "node:fs";
import path from "node:path";
import type { DatabaseSync } from "node:sqlite";
import { setTimeout } from "node:timers/promises";
import { createPrivateDirectory } from "../../files/data-directory.ts";
import { FileSkippedError } from "../../files/errors.ts";
import { createDirectoryLock } from "../../files/flock.ts";
import { listPaths } from "../../files/paths.ts";
import { getSqliteErrorCode, openDatabase, SQLITE_CORRUPT, SQLITE_NOTADB } from "../../files/sqlite.ts";
import type { ProgressCallback } from "../../model/content.ts";

/** Raise it when the schema, the tokens or an agent's messages change. The index is then built again. */
const FORMAT_VERSION = 1;
const BUSY_TIMEOUT_MS = 5_000;
const LOCK_POLL_INTERVAL_MS = 20;
/** Also the code for a missing table and for an invalid FTS5 header. */
const SQLITE_ERROR = 1;

/** A passage's id is its session's id times this, plus its 1-based index. Index 0 is the session's title. */
export const IDS_PER_SESSION = 2 ** 24;

// Small pages keep the fixed overhead of a small index low.
const SCHEMA = `
  PRAGMA page_size = 1024;
  PRAGMA auto_vacuum = FULL;
  PRAGMA journal_mode = WAL;
  BEGIN IMMEDIATE;
  CREATE TABLE sessions (
    id INTEGER PRIMARY KEY, key TEXT NOT NULL, path TEXT NOT NULL UNIQUE, file TEXT NOT NULL,
    titleChecksum INTEGER, fingerprint TEXT, contentLength INTEGER NOT NULL DEFAULT 0
  );
  CREATE TABLE passages (
    id INTEGER PRIMARY KEY, offset INTEGER NOT NULL, line INTEGER NOT NULL, lastLine INTEGER NOT NULL,
    promptCount INTEGER NOT NULL, checksum INTEGER NOT NULL
  );
  CREATE VIRTUAL TABLE tokens USING fts5(text, content = '', contentless_delete = 1, tokenize = ascii);
  CREATE TABLE state (needsPurge INTEGER NOT NULL);
  INSERT INTO state VALUES (0);
  PRAGMA user_version = ${FORMAT_VERSION};
  COMMIT;`;

export const getSearchDirectory = (dataDirectory: string): string => path.join(dataDirectory, "search");
export const getIndexPath = (directory: string): string => path.join(directory, "index.sqlite");

const isCorruption = (error: unknown): boolean =>
  [SQLITE_ERROR, SQLITE_CORRUPT, SQLITE_NOTADB].includes(getSqliteErrorCode(error) ?? 0);

/** Returns `undefined` if the index is missing, corrupt or of another version. It never waits for a writer. */
export function readIndex<Result>(directory: string, read: (database: DatabaseSync) => Result): Result | undefined {
  if (!fs.existsSync(getIndexPath(directory))) return undefined;
  try {
    using database = openDatabase(getIndexPath(directory), { timeout: BUSY_TIMEOUT_MS });
    database.exec("BEGIN");
    return database.prepare("PRAGMA user_version").get()?.user_version === FORMAT_VERSION ? read(database) : undefined;
  } catch (error) {
    if (isCorruption(error)) return undefined;
    throw error;
  }
}

function removeIndex(directory: string): void {
  for (const file of listPaths(directory)) fs.rmSync(file, { recursive: true, force: true });
}

function createIndex(directory: string): void {
  removeIndex(directory);
  // SQLite creates its WAL and shared-memory files with the mode of this one.
  fs.writeFileSync(getIndexPath(directory), "", { flag: "wx", mode: 0o600 });
  using database = openDatabase(getIndexPath(directory), { timeout: BUSY_TIMEOUT_MS });
  database.exec(SCHEMA);
}

async function waitForLock(directory: string, onProgress: ProgressCallback): Promise<Disposable> {
  const lock = createDirectoryLock(createPrivateDirectory(directory));
  for (; ; await setTimeout(LOCK_POLL_INTERVAL_MS)) {
    onProgress(0);
    try {
      return lock.acquire();
    } catch (error) {
      if (!(error instanceof FileSkippedError)) throw error;
    }
  }
}

export interface WriteOptions {
  directory: string;
  /** Discards the index first, because a query could not read it. */
  shouldRebuild?: boolean;
}

/**
 * Calls `write` as the only writer of all threads and processes, on an index that it creates if needed. Returns
 * `undefined` if the index is corrupt; it is then removed.
 */
export async function writeIndex<Result>(
  { directory, shouldRebuild }: WriteOptions,
  onProgress: ProgressCallback,
  write: (database: DatabaseSync) => Result | Promise<Result>,
): Promise<Result | undefined> {
  using _lock = await waitForLock(directory, onProgress);
  try {
    if (shouldRebuild || !readIndex(directory, () => true)) createIndex(directory);
    using database = openDatabase(getIndexPath(directory), { timeout: BUSY_TIMEOUT_MS });
    database.exec("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY");
    return await write(database);
  } catch (error) {
    if (!isCorruption(error)) throw error;
    removeIndex(directory);
    return undefined;
  }
}
