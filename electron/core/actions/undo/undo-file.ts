// The stored format of undo data: compressed sections, a JSON manifest, and the manifest's length and CRC-32 in 4 bytes
// each. In version 2 the sections are zstd, and the manifest has an entry for each job of a batch. In version 1 a file
// contains one strip, in one brotli section.

import fs from "node:fs";
import path from "node:path";
import { crc32 } from "node:zlib";
import { pickFields } from "../../../../shared/collections.ts";
import type { SkipReason } from "../../../../shared/sessions.ts";
import { BROTLI, FAST_ZSTD } from "../../files/codecs.ts";
import { ContentReader, readExactly } from "../../files/content-reader.ts";
import { FileSkippedError, getErrorCode, throwSkip } from "../../files/errors.ts";
import type { ByteSource } from "../../model/content.ts";
import type { UndoEntry, UndoRecord } from "../../model/undo.ts";

const VERSION = 2;
const FOOTER_BYTES = 8;

export const UNDO_FILE_EXTENSION = ".undo";

export const CORRUPT_UNDO_DATA: SkipReason = {
  code: "unreadable",
  message: "Its undo data is damaged, so it was left as it is.",
};

interface ManifestV1 extends Pick<UndoEntry, "path" | "agent" | "identity"> {
  home: string;
  original: { length: number };
  stripped: { length: number };
}

function migrateManifest({ path, home, agent, identity, original, stripped }: ManifestV1, length: number): UndoEntry {
  const restoredBytes = original.length - stripped.length;
  const [sections, details] = [[{ offset: 0, length }], { original, stripped }];
  return { kind: "strip", key: "", path, agent, agentDirectory: home, identity, restoredBytes, sections, details };
}

/** An entry without an agent stores two empty strings. */
const serializeEntry = (entry: UndoEntry): object => ({
  ...pickFields(entry, ["kind", "key", "path"]),
  agent: entry.agent ?? "",
  agentDirectory: entry.agentDirectory ?? "",
  ...pickFields(entry, ["identity", "restoredBytes"]),
  sections: entry.sections.map(section => pickFields(section, ["offset", "length"])),
  details: entry.details,
});

export function encodeManifest(entries: readonly UndoEntry[]): Buffer {
  const json = Buffer.from(JSON.stringify({ version: VERSION, entries: entries.map(serializeEntry) }));
  const footer = Buffer.alloc(FOOTER_BYTES);
  footer.writeUInt32LE(json.length);
  footer.writeUInt32LE(crc32(json), 4);
  return Buffer.concat([json, footer]);
}

export function readUndoFile(file: string): UndoRecord[] {
  const fd = fs.openSync(file, "r");
  try {
    const readRange = (offset: number, length: number): Buffer =>
      offset < 0 ? throwSkip(CORRUPT_UNDO_DATA) : readExactly(fd, Buffer.allocUnsafe(length), offset);
    const footerOffset = fs.fstatSync(fd).size - FOOTER_BYTES;
    const footer = readRange(footerOffset, FOOTER_BYTES);
    const manifestOffset = footerOffset - footer.readUInt32LE();
    const json = readRange(manifestOffset, footer.readUInt32LE());
    if (json.length === 0 || crc32(json) !== footer.readUInt32LE(4)) throwSkip(CORRUPT_UNDO_DATA);
    const manifest = JSON.parse(json.toString());
    const { version } = manifest;
    if (version > VERSION)
      throw new FileSkippedError("unsupported", `Its undo data is in version ${version}, from a newer Ballast.`);
    const entries: UndoEntry[] = version === 1 ? [migrateManifest(manifest, manifestOffset)] : manifest.entries;
    const run = path.basename(path.dirname(file));
    return entries.map(entry => ({ ...entry, agent: entry.agent || undefined, run, file, version }));
  } finally {
    fs.closeSync(fd);
  }
}

/** Reads the decompressed content of one of a record's sections. */
export function openSection({ file, version, sections }: UndoRecord, index: number): ByteSource {
  const fd = fs.openSync(file, "r");
  const { offset, length } = sections[index];
  const reader = new ContentReader({ fd, offset, size: length }, version === 1 ? BROTLI : FAST_ZSTD);
  const rethrow = (error: unknown): never => {
    if (error instanceof FileSkippedError || /^(ERR_|Z_|ZSTD_)/.test(getErrorCode(error) ?? ""))
      throwSkip(CORRUPT_UNDO_DATA);
    throw error;
  };
  return {
    read: target => reader.read(target).catch(rethrow),
    skip: byteCount => reader.skip(byteCount).catch(rethrow),
    [Symbol.asyncDispose]: () => reader[Symbol.asyncDispose]().finally(() => fs.closeSync(fd)),
  };
}
