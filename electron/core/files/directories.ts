import fs from "node:fs";
import path from "node:path";
import { getErrorCode } from "./errors.ts";
import { getAllocatedBytes } from "./file-state.ts";
import { isDirectory } from "./paths.ts";

export type Owner = Record<"uid" | "gid", number | bigint>;

/** Sums the blocks that one job's changes allocate, those of directories included. */
export class Allocation {
  bytes = 0;

  /** Calls `addEntry`, which adds a name to the directory of `file`. That can make the directory grow. */
  trackEntry<Result>(file: string, addEntry: () => Result): Result {
    const before = getAllocatedBytes(fs.statSync(path.dirname(file)));
    const result = addEntry();
    this.bytes += getAllocatedBytes(fs.statSync(path.dirname(file))) - before;
    return result;
  }

  /** Creates `directory` and its missing parents, for `owner` alone. Returns false if it exists. */
  createDirectory(directory: string, owner: Owner): boolean {
    if (isDirectory(directory)) return false;
    this.createDirectory(path.dirname(directory), owner);
    try {
      this.trackEntry(directory, () => fs.mkdirSync(directory, 0o700));
    } catch (error) {
      // Another thread has created it.
      if (getErrorCode(error) === "EEXIST" && isDirectory(directory)) return false;
      throw error;
    }
    // The agent could not use a directory that belongs to root.
    if (process.geteuid?.() === 0) fs.lchownSync(directory, Number(owner.uid), Number(owner.gid));
    // An empty one, since its growth is tracked where an entry is added.
    this.bytes += Math.min(getAllocatedBytes(fs.statSync(directory)), fs.statSync(directory).blksize);
    return true;
  }
}
