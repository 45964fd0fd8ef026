import fs, { type BigIntStats } from "node:fs";
import { promisify } from "node:util";
import type { Content, ProgressCallback } from "../model/content.ts";
import type { FileState } from "../model/session.ts";
import { getCodec } from "./codecs.ts";
import { ContentReader } from "./content-reader.ts";
import { getErrorCode } from "./errors.ts";
import { getFileState, readStat } from "./file-state.ts";

const { O_RDONLY, O_NOFOLLOW = 0, O_NONBLOCK = 0, O_NOATIME = 0 } = fs.constants;

const closeFile = promisify(fs.close);

function openWithoutAtime(file: string): number {
  // Without O_NONBLOCK, opening a named pipe would block.
  const flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK;
  try {
    return fs.openSync(file, flags | O_NOATIME);
  } catch (error) {
    // Only a file's owner may use O_NOATIME.
    if (getErrorCode(error) !== "EPERM") throw error;
    return fs.openSync(file, flags);
  }
}

/** An open file, with its state from before the first read. */
export class SourceFile implements Content, AsyncDisposable {
  readonly path: string;
  readonly fd: number;
  readonly stat: BigIntStats;
  readonly state: FileState;
  readonly size: number;
  readonly revision: string;
  readonly isCompressed: boolean;
  /** A small compressed file is decoded once for all of its readers. */
  decoded: Buffer | undefined;
  /** Set once it has been replaced or removed. */
  isUnlinked = false;
  #isOpen = true;

  constructor(path: string) {
    this.path = path;
    this.fd = openWithoutAtime(path);
    this.stat = fs.fstatSync(this.fd, { bigint: true });
    this.state = getFileState(this.stat);
    this.size = this.state.size;
    this.revision = this.state.revision;
    this.isCompressed = getCodec(path) !== undefined;
  }

  open(onProgress?: ProgressCallback): ContentReader {
    return new ContentReader(this, getCodec(this.path), onProgress);
  }

  /** Reads the bytes as they are stored, whatever the file's extension. */
  openStored(onProgress?: ProgressCallback): ContentReader {
    return new ContentReader(this, undefined, onProgress);
  }

  /** Whether the path still names this file, unchanged. */
  isCurrent(): boolean {
    const stat = readStat(this.path);
    return stat !== undefined && getFileState(stat).revision === this.revision;
  }

  close(): void {
    if (this.#isOpen) fs.closeSync(this.fd);
    this.#isOpen = false;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    // Closing an unlinked file frees its blocks, which waits for the disk.
    if (this.isUnlinked && this.#isOpen) await closeFile(this.fd);
    else this.close();
  }
}
