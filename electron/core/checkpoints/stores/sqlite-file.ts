import fs from "node:fs";
import path from "node:path";
import type { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { getErrorMessage } from "../../../../shared/format.ts";
import { createPrivateDirectory } from "../../files/data-directory.ts";
import { getSqliteErrorCode, openDatabase, SQLITE_BUSY, SQLITE_CORRUPT, SQLITE_NOTADB } from "../../files/sqlite.ts";
import { StoreUnavailableError } from "../errors.ts";

const FORMAT_VERSION = 1;
const LOCK_TIMEOUT_MS = 2_000;

const getInode = (file: string): bigint | undefined => fs.statSync(file, { bigint: true, throwIfNoEntry: false })?.ino;

/** A database file that several processes share: opened on first use, retried while locked, renamed if corrupt. */
export class SqliteFile<Prepared> {
  readonly #file: string;
  readonly #schema: string;
  readonly #prepare: (database: DatabaseSync) => Prepared;
  #database: DatabaseSync | undefined;
  #prepared: Prepared | undefined;
  #inode: bigint | undefined;
  #isClosed = false;
  /** Set after a corrupt file was renamed. */
  corruptionNotice: string | undefined;

  constructor(file: string, schema: string, prepare: (database: DatabaseSync) => Prepared) {
    this.#file = path.resolve(file);
    this.#schema = schema;
    this.#prepare = prepare;
  }

  async withConnection<Value>(work: (prepared: Prepared) => Value): Promise<Value> {
    const deadline = Date.now() + LOCK_TIMEOUT_MS;
    for (;;) {
      try {
        return work(this.#openConnection());
      } catch (error) {
        // SQLite's busy timeout would block the event loop.
        if (getSqliteErrorCode(error) !== SQLITE_BUSY || Date.now() > deadline) throw this.#translateError(error);
        await sleep(2 + Math.random() * 10);
      }
    }
  }

  close(): void {
    this.#isClosed = true;
    this.#closeConnection();
  }

  #openConnection(): Prepared {
    if (this.#isClosed) throw new StoreUnavailableError("The checkpoint database was closed.");
    // Another process may have renamed the file since the last call.
    if (this.#prepared && getInode(this.#file) === this.#inode) return this.#prepared;
    this.#closeConnection();
    createPrivateDirectory(path.dirname(this.#file));
    // SQLite creates the WAL and shared-memory files with the mode of this one.
    if (!fs.existsSync(this.#file)) fs.writeFileSync(this.#file, "", { flag: "a", mode: 0o600 });
    this.#inode = getInode(this.#file);
    const database = openDatabase(this.#file);
    this.#database = database;
    const version = Number(database.prepare("PRAGMA user_version").get()?.user_version);
    if (version > FORMAT_VERSION) {
      throw new StoreUnavailableError(
        `${this.#file} was written by a newer Ballast (format ${version}; this one reads ${FORMAT_VERSION}). Update Ballast to use it.`,
      );
    }
    if (version === 0) {
      database.exec("PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL");
      database.exec(`BEGIN IMMEDIATE; ${this.#schema}; PRAGMA user_version = ${FORMAT_VERSION}; COMMIT`);
    }
    database.exec("PRAGMA synchronous = NORMAL");
    this.#prepared = this.#prepare(database);
    return this.#prepared;
  }

  #closeConnection(): void {
    this.#database?.close();
    this.#database = undefined;
    this.#prepared = undefined;
  }

  #translateError(error: unknown): StoreUnavailableError {
    if (error instanceof StoreUnavailableError) return error;
    const code = getSqliteErrorCode(error);
    if (code !== SQLITE_CORRUPT && code !== SQLITE_NOTADB) {
      return new StoreUnavailableError(
        `The checkpoint database ${this.#file} cannot be used: ${getErrorMessage(error)}.`,
      );
    }
    const backupPath = `${this.#file}.damaged-${Date.now()}`;
    this.#closeConnection();
    if (getInode(this.#file) === this.#inode) {
      for (const suffix of ["-wal", "-shm", ""]) {
        if (fs.existsSync(this.#file + suffix)) fs.renameSync(this.#file + suffix, backupPath + suffix);
      }
    }
    this.corruptionNotice = `The checkpoint database is damaged (${getErrorMessage(error)}). It was renamed to ${backupPath}, and a new one replaces it.`;
    return new StoreUnavailableError(this.corruptionNotice);
  }
}
