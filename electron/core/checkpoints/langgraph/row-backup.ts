// The undo data of a prune: rows copied column by column, never decoded. A backup is msgpack in one zstd frame.
import type { SQLInputValue } from "node:sqlite";
import zlib from "node:zlib";
import { decode, Encoder } from "@msgpack/msgpack";
import type { ForeignDatabase } from "../foreign-database.ts";
import { KEY_FILTER, type RowGroup } from "./tables.ts";

const BACKUP_VERSION = 1;
export const TABLES = ["checkpoints", "writes"] as const;

type ByTable<Value> = Record<(typeof TABLES)[number], Value>;
/** Two items for each column: whether the value is text, and the value. Text is stored as its bytes. */
type Row = SQLInputValue[];

export interface ThreadBackup {
  threadId: string;
  /** The thread's highest root id at the time of the prune. */
  headId: string;
  /** Whether the rows include that checkpoint, because the thread was deleted. */
  includesHead: boolean;
  rows: ByTable<Row[]>;
}

export interface RowBackup {
  columns: ByTable<string[]>;
  threads: ThreadBackup[];
}

const quoteIdentifier = (name: string): string => `"${name.replaceAll('"', '""')}"`;

export const listBackupColumns = (database: ForeignDatabase): RowBackup["columns"] => ({
  checkpoints: database.listColumns("checkpoints"),
  writes: database.listColumns("writes"),
});

export function readRows(
  database: ForeignDatabase,
  columns: RowBackup["columns"],
  threadId: string,
  groups: RowGroup[],
): ThreadBackup["rows"] {
  const [checkpoints, writes] = TABLES.map(table => {
    // The driver would alter text that is not valid UTF-8, and Node 24 cuts it at a NUL.
    const items = columns[table]
      .map(quoteIdentifier)
      .map(name => `typeof(${name}) = 'text', iif(typeof(${name}) = 'text', CAST(${name} AS BLOB), ${name})`);
    const statement = database.prepare(`SELECT ${items.join(", ")} FROM ${table} WHERE ${KEY_FILTER}`);
    statement.setReturnArrays(true);
    statement.setReadBigInts(true);
    return groups.flatMap(({ namespace, id }) => statement.all(threadId, namespace, id) as unknown as Row[]);
  });
  return { checkpoints, writes };
}

/** Inserts the rows whose keys are absent. */
export function insertRows(database: ForeignDatabase, columns: RowBackup["columns"], rows: ThreadBackup["rows"]): void {
  for (const table of TABLES) {
    const values = columns[table].map(
      (_, index) => `iif(?${2 * index + 1}, CAST(?${2 * index + 2} AS TEXT), ?${2 * index + 2})`,
    );
    const statement = database.prepare(
      `INSERT INTO ${table} (${columns[table].map(quoteIdentifier)}) VALUES (${values}) ON CONFLICT DO NOTHING`,
    );
    for (const row of rows[table]) statement.run(...row);
  }
}

/** Reusing one for all backups of a prune saves growing its buffer each time. */
export const createBackupEncoder = (): Encoder => new Encoder({ useBigInt64: true });

/** Throws unless the result decompresses to its input. */
export function encodeBackup({ columns, threads }: RowBackup, encoder: Encoder): Buffer {
  const content = encoder.encodeSharedRef({ version: BACKUP_VERSION, columns, threads });
  // Each checkpoint repeats most of its parent, often from further back than the default window reaches.
  const compressed = zlib.zstdCompressSync(content, {
    pledgedSrcSize: content.length,
    params: { [zlib.constants.ZSTD_c_enableLongDistanceMatching]: 1, [zlib.constants.ZSTD_c_checksumFlag]: 1 },
  });
  if (!decompressBackup(compressed).equals(content))
    throw new Error("The undo data differs from its rows after decompression.");
  return compressed;
}

const decompressBackup = (compressed: Uint8Array): Buffer =>
  zlib.zstdDecompressSync(compressed, { chunkSize: 1 << 20 });

/** A truncated frame, which Node 24 does not report, fails as incomplete msgpack. */
export function decodeBackup(compressed: Uint8Array): RowBackup {
  const backup = decode(decompressBackup(compressed), { useBigInt64: true }) as RowBackup & { version: number };
  if (backup.version !== BACKUP_VERSION) {
    throw new Error(`The undo data has version ${backup.version}, but this Ballast reads version ${BACKUP_VERSION}.`);
  }
  return backup;
}
