import { randomUUID } from "node:crypto";
import fs, { type BigIntStats } from "node:fs";
import path from "node:path";
import { formatBytes } from "../../../shared/format.ts";
import { FileSkippedError, getErrorCode } from "./errors.ts";
import { pathExists } from "./paths.ts";

export const isTempFile = (file: string): boolean => /^\..*\.[0-9a-f]+\.ballast\.tmp$/s.test(path.basename(file));

export const createExistsError = (target: string): FileSkippedError =>
  new FileSkippedError("error", `${target} already exists, and Ballast does not overwrite it.`);

export function getFreeBytes(directory: string): number {
  const { bavail, bsize, blocks } = fs.statfsSync(directory);
  // Some network file systems report no size.
  return blocks === 0 ? Number.POSITIVE_INFINITY : bavail * bsize;
}

/** Refuses a copy that cannot fit, instead of filling the disk under a running agent. */
export function assertFreeSpace(directory: string, requiredBytes: number): void {
  const freeBytes = getFreeBytes(directory);
  if (freeBytes >= requiredBytes) return;
  const [required, free] = [requiredBytes, freeBytes].map(formatBytes);
  throw new FileSkippedError("full", `The disk is full: a safe copy needs ${required}, and ${free} is free.`);
}

// Microseconds are the finest unit that Node sets. The half keeps floating point from rounding down to the previous
// one. The result is a string, because Node treats a negative number as the current time.
export const toSeconds = (nanoseconds: bigint): string => String((Number(nanoseconds / 1_000n) + 0.5) / 1e6);

export function createTempPath(target: string): string {
  // Truncated so that the whole name is within 255 bytes.
  const stem = Buffer.from(path.basename(target)).toString("utf8", 0, 200);
  return path.join(path.dirname(target), `.${stem}.${randomUUID().slice(-12)}.ballast.tmp`);
}

/** A private file beside its target, under a name that no agent lists. Disposal removes it unless it was moved. */
export class TempFile implements Disposable {
  readonly path: string;
  readonly fd: number;
  #isMoved = false;
  #isOpen = true;

  constructor(target: string) {
    this.path = createTempPath(target);
    // Not in append mode, in which Windows refuses to set its times.
    this.fd = fs.openSync(this.path, "wx+", 0o600);
  }

  readStat(): BigIntStats {
    return fs.fstatSync(this.fd, { bigint: true });
  }

  setTimes({ atimeNs, mtimeNs }: Pick<BigIntStats, "atimeNs" | "mtimeNs">): void {
    fs.futimesSync(this.fd, toSeconds(atimeNs), toSeconds(mtimeNs));
  }

  renameOver(target: string): void {
    fs.renameSync(this.path, target);
    this.#isMoved = true;
  }

  /** Throws if `target` exists. A hard link makes that check atomic, where the file system supports one. */
  moveTo(target: string): void {
    try {
      fs.linkSync(this.path, target);
    } catch (error) {
      if (getErrorCode(error) === "EEXIST" || pathExists(target)) throw createExistsError(target);
      this.renameOver(target);
      return;
    }
    fs.unlinkSync(this.path);
    this.#isMoved = true;
  }

  [Symbol.dispose](): void {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    fs.closeSync(this.fd);
    if (!this.#isMoved) fs.rmSync(this.path, { force: true });
  }
}
