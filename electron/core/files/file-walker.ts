import fs, { type BigIntStats, type Dirent } from "node:fs";
import path from "node:path";
import type { FileProblem } from "../../../shared/sessions.ts";
import type { DirectoryWalker } from "../model/agent.ts";
import type { FileState } from "../model/session.ts";
import { isMissing, toSkipReason } from "./errors.ts";
import { getCountedSize, getFileState } from "./file-state.ts";

/** What a walker has counted, by device and inode. It is plain data, so that a worker can continue from it. */
export interface VisitedFiles {
  directories: Set<string>;
  /** The first path of each file that has several hard links. */
  hardLinks: Map<string, string>;
}

/** Some network file systems have no inode numbers. */
const getInodeKey = (file: string, { dev, ino }: BigIntStats): string =>
  ino ? `${dev}:${ino}` : fs.realpathSync.native(file);

export class FileWalker implements DirectoryWalker {
  readonly notes: FileProblem[] = [];
  readonly failures: FileProblem[] = [];
  readonly visited: VisitedFiles;

  constructor(visited: VisitedFiles = { directories: new Set(), hardLinks: new Map() }) {
    this.visited = visited;
  }

  listDirectory(directory: string): Dirent[] {
    try {
      return this.#markVisited(directory) ? fs.readdirSync(directory, { withFileTypes: true }) : [];
    } catch (error) {
      this.#recordFailure(directory, error);
      return [];
    }
  }

  readState(file: string): FileState | undefined {
    const stat = this.#readStat(file);
    return stat && this.#createState(file, stat);
  }

  *measureTree(root: string): Generator<undefined, number> {
    const stat = this.#readStat(root);
    if (!stat?.isDirectory()) return getCountedSize(stat && this.#createState(root, stat));
    let size = 0;
    try {
      if (!this.#markVisited(root)) return 0;
      // Streamed, so that memory does not grow with the number of entries.
      using directory = fs.opendirSync(root);
      for (let entry = directory.readSync(); entry; entry = directory.readSync()) {
        size += yield* this.measureTree(root + path.sep + entry.name);
        yield;
      }
    } catch (error) {
      this.#recordFailure(root, error);
    }
    return size;
  }

  /** Returns false if `directory` was visited before, under any path. */
  #markVisited(directory: string): boolean {
    const { directories } = this.visited;
    const key = getInodeKey(directory, fs.statSync(directory, { bigint: true }));
    if (directories.has(key)) return false;
    directories.add(key);
    return true;
  }

  #readStat(file: string): BigIntStats | undefined {
    try {
      return fs.lstatSync(file, { bigint: true });
    } catch (error) {
      return this.#recordFailure(file, error);
    }
  }

  #createState(file: string, stat: BigIntStats): FileState {
    const state = getFileState(stat);
    if (stat.nlink > 1n && stat.ino && state.isRegular) {
      const key = getInodeKey(file, stat);
      const firstPath = this.visited.hardLinks.get(key) ?? file;
      this.visited.hardLinks.set(key, firstPath);
      state.isDuplicate = firstPath !== file;
    }
    return state;
  }

  #recordFailure(file: string, error: unknown): undefined {
    if (!isMissing(error)) this.failures.push({ path: file, message: toSkipReason(error).message });
    else if (file.includes("\ufffd")) this.failures.push({ path: file, message: "Its name is not valid UTF-8." });
  }
}
