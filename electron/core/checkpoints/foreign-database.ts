// Another application's SQLite file. Nothing here creates, migrates or renames it.
// Never open it with `fs`: closing any descriptor of a file releases the process's SQLite locks on it.
import fs from "node:fs";
import type { DatabaseSync, SQLInputValue, StatementSync } from "node:sqlite";
import { pathToFileURL } from "node:url";
import { getErrorMessage } from "../../../shared/format.ts";
import type { StoreFormat } from "../../../shared/thread-sources.ts";
import { getSqliteErrorCode, openDatabase, SQLITE_CANTOPEN, SQLITE_IOERR, SQLITE_READONLY } from "../files/sqlite.ts";
import { StoreUnavailableError } from "./errors.ts";

const BUSY_TIMEOUT_MS = 5_000;
/** A write within this interval of the previous one may leave the modification time unchanged. */
const MTIME_RESOLUTION_MS = 2_000;

const KEY_COLUMNS = ["thread_id", "checkpoint_ns", "checkpoint_id"];
const FORMAT_TABLES: Record<StoreFormat, Record<string, string[]>> = {
  langgraph: {
    checkpoints: [...KEY_COLUMNS, "parent_checkpoint_id", "type", "checkpoint", "metadata"],
    writes: [...KEY_COLUMNS, "task_id", "idx", "channel", "type", "value"],
  },
  nexus: { nexus_operations: ["id", "doc"] },
  ballast: { records: ["id", "body"] },
};

export class ForeignDatabase {
  readonly path: string;
  readonly connection: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();

  constructor(path: string, mode: "ro" | "rw" = "ro") {
    this.path = path;
    const stats = fs.statSync(path, { throwIfNoEntry: false });
    if (!stats?.isFile()) throw new StoreUnavailableError(`${path} ${stats ? "is not a file" : "does not exist"}.`);
    try {
      this.connection = openConnection(path, `mode=${mode}`);
    } catch (error) {
      // A WAL database needs a shared-memory file, which a read-only directory refuses. `immutable` ignores the WAL.
      const code = getSqliteErrorCode(error);
      const isRefused = code === SQLITE_CANTOPEN || code === SQLITE_READONLY;
      if (!isRefused || mode === "rw" || statWal(path)?.size) throw error;
      this.connection = openConnection(path, "mode=ro&immutable=1");
    }
  }

  prepare(sql: string): StatementSync {
    const statement = this.#statements.get(sql) ?? this.connection.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  selectAll<Row>(sql: string, ...parameters: SQLInputValue[]): Row[] {
    return this.prepare(sql).all(...parameters) as Row[];
  }

  getPragma(name: string): number {
    return Number(this.prepare(`PRAGMA ${name}`).get()?.[name]);
  }

  listColumns(table: string): string[] {
    return this.selectAll<{ name: string }>("SELECT name FROM pragma_table_info(?)", table).map(({ name }) => name);
  }

  /** Calls `read` in one read transaction, so that all its queries use one snapshot. */
  readSnapshot<Result>(read: () => Result): Result {
    this.connection.exec("BEGIN");
    try {
      return read();
    } finally {
      if (this.connection.isTransaction) this.connection.exec("ROLLBACK");
    }
  }

  detectFormat(): StoreFormat {
    const hasColumns = ([table, columns]: [string, string[]]): boolean =>
      new Set(this.listColumns(table)).isSupersetOf(new Set(columns));
    const format = Object.entries(FORMAT_TABLES).find(([, tables]) => Object.entries(tables).every(hasColumns))?.[0];
    if (format) return format as StoreFormat;
    throw new StoreUnavailableError(
      this.listColumns("checkpoints").includes("thread_ts")
        ? `${this.path} has LangGraph's 2024 tables, with a thread_ts column, which are not supported.`
        : `${this.path} is not a checkpoint store: it has neither LangGraph's tables nor nexus-ai-pro's.`,
    );
  }

  [Symbol.dispose](): void {
    this.connection.close();
  }
}

function openConnection(path: string, query: string): DatabaseSync {
  const options = { readOnly: query.startsWith("mode=ro"), timeout: BUSY_TIMEOUT_MS };
  // With foreign keys on, a delete could cascade into the application's own tables.
  const connection = openDatabase(`${pathToFileURL(path)}?${query}`, {
    ...options,
    enableForeignKeyConstraints: false,
  });
  try {
    connection.exec("PRAGMA trusted_schema = OFF; SELECT count(*) FROM sqlite_schema");
    return connection;
  } catch (error) {
    connection.close();
    throw error;
  }
}

const statWal = (path: string): fs.Stats | undefined =>
  fs.statSync(`${fs.realpathSync(path)}-wal`, { throwIfNoEntry: false });

/** Adds `path` to a SQLite error, and returns any other error unchanged. */
export function translateSqliteError(path: string, error: unknown): unknown {
  const code = getSqliteErrorCode(error);
  if (code === undefined) return error;
  const isDiskFull = code === SQLITE_IOERR && fs.statfsSync(path).bavail === 0;
  const cause = isDiskFull ? "the disk is full, and SQLite needs some space even to read" : getErrorMessage(error);
  return new StoreUnavailableError(`${path}: ${cause}.`);
}

/** Opens `path` for one read. The connection is then closed, so a reader never delays the application's WAL reset. */
export function readDatabase<Result>(path: string, read: (database: ForeignDatabase) => Result): Result {
  try {
    using database = new ForeignDatabase(path);
    return database.readSnapshot(() => read(database));
  } catch (error) {
    throw translateSqliteError(path, error);
  }
}

/** Returns a value that changes with every commit, or `undefined` if the last write is within `MTIME_RESOLUTION_MS`. */
export function getFileRevision(path: string): string | undefined {
  if (!fs.existsSync(path)) return undefined;
  const wal = statWal(path);
  const files = [fs.statSync(path), ...(wal?.size ? [wal] : [])];
  if (files.some(({ mtimeMs }) => Math.abs(Date.now() - mtimeMs) < MTIME_RESOLUTION_MS)) return undefined;
  return files.map(({ ino, size, mtimeMs }) => `${ino} ${size} ${mtimeMs}`).join(" ");
}
