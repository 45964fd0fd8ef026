import fs from "node:fs";
import type { DatabaseSync } from "node:sqlite";
import { crc32 } from "node:zlib";
import { memoize } from "../../../../shared/collections.ts";
import { formatBytes } from "../../../../shared/format.ts";
import { FileSkippedError } from "../../files/errors.ts";
import { assertFreeSpace } from "../../files/temp-file.ts";
import { getStoredPath } from "../../sessions/session.ts";
import { getIndexPath, IDS_PER_SESSION } from "./database.ts";
import type { Passage } from "./passages.ts";
import type { Entry, Source } from "./source.ts";
import { tokenize } from "./tokens.ts";

const COMMIT_INTERVAL_CHARACTERS = 4_000_000;
const RESERVED_DISK_BYTES = 256_000_000;
/** No query has this token, so that no phrase matches across two messages. */
const MESSAGE_SEPARATOR = " ¶ ";

/** A merge needs up to twice the index's size, for the new segment and for the WAL. */
export function assertMergeSpace(directory: string, reservedBytes: number): void {
  const requiredBytes = reservedBytes + 2 * fs.statSync(getIndexPath(directory)).size;
  try {
    assertFreeSpace(directory, requiredBytes);
  } catch (cause) {
    if (!(cause instanceof FileSkippedError)) throw cause;
    throw new Error(`The disk is nearly full. Indexing needs ${formatBytes(requiredBytes)} of free space.`, { cause });
  }
}

/** The index's write operations. The caller holds the write lock. Each leaves a state that can be committed. */
export class IndexWriter {
  readonly database: DatabaseSync;
  readonly #directory: string;
  readonly #prepare = memoize((sql: string) => {
    const statement = this.database.prepare(sql);
    // `run` returns the last inserted rowid, and that of an FTS5 tombstone exceeds the safe integers.
    statement.setReadBigInts(true);
    return statement;
  });
  #uncommittedLength = 0;

  constructor(database: DatabaseSync, directory: string) {
    this.database = database;
    this.#directory = directory;
  }

  /** Commits, and starts the next transaction unless the disk is nearly full. */
  beginTransaction(): void {
    this.commit();
    assertMergeSpace(this.#directory, RESERVED_DISK_BYTES);
    this.database.exec("BEGIN IMMEDIATE");
  }

  commit(): void {
    this.#uncommittedLength = 0;
    if (this.database.isTransaction) this.database.exec("COMMIT");
  }

  getOrCreateEntry(source: Source): Entry {
    const insert = this.#prepare("INSERT OR IGNORE INTO sessions (key, path, file) VALUES (?, ?, ?)");
    insert.run(source.key, source.path, getStoredPath(source));
    return this.database.prepare("SELECT * FROM sessions WHERE path = ?").get(source.path) as unknown as Entry;
  }

  moveEntry({ id }: Entry, source: Source): void {
    this.#prepare("UPDATE sessions SET path = ?, file = ? WHERE id = ?").run(source.path, getStoredPath(source), id);
  }

  removeEntry(entry: Entry): void {
    this.removePassages(entry.id * IDS_PER_SESSION, entry);
    this.#prepare("DELETE FROM sessions WHERE id = ?").run(entry.id);
    this.requestPurge();
  }

  setFingerprint({ id }: Entry, fingerprint: string | null, contentLength: number): void {
    const update = this.#prepare("UPDATE sessions SET fingerprint = ?, contentLength = ? WHERE id = ?");
    update.run(fingerprint, contentLength, id);
  }

  setTitle({ id, titleChecksum }: Entry, title: string): void {
    if (titleChecksum === crc32(title)) return;
    if (titleChecksum !== null) this.#prepare("DELETE FROM tokens WHERE rowid = ?").run(BigInt(id * IDS_PER_SESSION));
    this.#addTokens(id * IDS_PER_SESSION, [title]);
    this.#prepare("UPDATE sessions SET titleChecksum = ? WHERE id = ?").run(crc32(title), id);
  }

  addPassage(id: number, { offset, line, lastLine, promptCount, checksum }: Passage, texts: string[]): void {
    const insert = this.#prepare("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?)");
    insert.run(id, offset, line, lastLine, promptCount, checksum);
    this.#addTokens(id, texts);
    if (this.#uncommittedLength >= COMMIT_INTERVAL_CHARACTERS) this.beginTransaction();
  }

  /** Removes those of `entry` from `firstId` on. */
  removePassages(firstId: number, entry: Entry): void {
    // FTS5 ignores a bound of type REAL, which is how a JavaScript number is bound, and would scan the table.
    const range = [firstId, (entry.id + 1) * IDS_PER_SESSION - 1].map(BigInt);
    this.#prepare("DELETE FROM tokens WHERE rowid BETWEEN ? AND ?").run(...range);
    this.#prepare("DELETE FROM passages WHERE id BETWEEN ? AND ?").run(...range);
  }

  /** FTS5 only marks a row as deleted. Its tokens remain in the file until their segment is merged. */
  requestPurge(): void {
    this.#prepare("UPDATE state SET needsPurge = 1").run();
  }

  #addTokens(id: number, texts: string[]): void {
    const text = texts.map(message => tokenize(message).join(" ")).join(MESSAGE_SEPARATOR);
    this.#prepare("INSERT INTO tokens (rowid, text) VALUES (?, ?)").run(BigInt(id), text);
    this.#uncommittedLength += text.length;
  }
}
