import fs from "node:fs";
import { readExactly } from "../../files/content-reader.ts";
import { getErrorCode, readIfExists } from "../../files/errors.ts";
import { getAllocatedBytes, readStat } from "../../files/file-state.ts";
import { SourceFile } from "../../files/source-file.ts";
import { isSameFile, type SourceEntry } from "./entries.ts";

export interface Removal {
  shrunkBytes: number;
  freedBytes: number;
  /** A file changed after it was listed, and was kept. */
  hasChanged: boolean;
}

/** Returns false if the file has changed. One that grows just as it is unlinked is written back. */
function removeFile(entry: SourceEntry): boolean {
  const source = new SourceFile(entry.path);
  try {
    if (!isSameFile(entry, source.stat)) return false;
    fs.unlinkSync(entry.path);
    const { size } = fs.fstatSync(source.fd);
    if (size <= source.size) return true;
    const content = readExactly(source.fd, Buffer.allocUnsafe(size), 0);
    fs.appendFileSync(entry.path, content, { mode: 0o600, flush: true });
    return false;
  } finally {
    source.close();
  }
}

function removeEmptyDirectory(directory: string): boolean {
  try {
    fs.rmdirSync(directory);
    return true;
  } catch (error) {
    if (["ENOTEMPTY", "EEXIST"].includes(getErrorCode(error) ?? "")) return false;
    throw error;
  }
}

/** Removes, last first, the files that are still as listed, and the directories that are then empty. */
export function removeEntries(entries: readonly SourceEntry[]): Removal {
  const removal = { shrunkBytes: 0, freedBytes: 0, hasChanged: false };
  for (const entry of entries.toReversed()) {
    const stat = readStat(entry.path);
    if (!stat) continue;
    if (entry.type === "directory") {
      if (stat.isDirectory() && removeEmptyDirectory(entry.path)) removal.freedBytes += getAllocatedBytes(stat);
    } else if (!isSameFile(entry, stat) || (entry.type === "file" && readIfExists(() => removeFile(entry)) === false)) {
      removal.hasChanged = true;
    } else {
      if (entry.type === "symlink") fs.unlinkSync(entry.path);
      removal.shrunkBytes += entry.size;
      // Another hard link keeps the blocks.
      if (stat.nlink === 1n) removal.freedBytes += getAllocatedBytes(stat);
    }
  }
  return removal;
}
