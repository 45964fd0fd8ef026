// Lock files that start with their holder's pid, in the format that omp reads.
import fs from "node:fs";
import os from "node:os";
import { FileSkippedError, getErrorCode, readIfExists } from "./errors.ts";
import { tryFlock } from "./flock.ts";

const NO_PID_TIMEOUT_MS = 5 * 60_000;
/** A last line which indicates that the holder also has `flock` on the file. The pid then need not be trusted. */
const FLOCK_MARKER = "flock\n";

export function isProcessAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return getErrorCode(error) === "EPERM";
  }
}

export const getBootTimeMs = (): number => Date.now() - os.uptime() * 1_000;

/** Pids are reused, so one in a file from before the boot is meaningless. The minute allows for clock changes. */
export const predatesBoot = (mtimeMs: number): boolean => mtimeMs < getBootTimeMs() - 60_000;

/** Returns the new file's descriptor, or `undefined` if the file exists. */
export function createLockFile(file: string, mode: number, getContent: (fd: number) => string): number | undefined {
  let fd: number | undefined;
  try {
    fd = fs.openSync(file, "wx", mode);
    fs.writeSync(fd, getContent(fd));
  } catch (error) {
    // With a full disk or quota the file remains empty, which still excludes others until its timeout.
    if (fd === undefined && getErrorCode(error) !== "EEXIST") throw error;
  }
  return fd;
}

export interface LockHolder {
  name: string;
  isStale: boolean;
}

/** Returns `undefined` if there is no lock. One without a readable pid is stale after `noPidTimeoutMs`. */
export function readLockHolder(file: string, noPidTimeoutMs = NO_PID_TIMEOUT_MS): LockHolder | undefined {
  return readIfExists(() => {
    const { mtimeMs } = fs.statSync(file);
    const withoutPid = { name: "another process", isStale: Date.now() - mtimeMs > noPidTimeoutMs };
    let fd: number;
    try {
      fd = fs.openSync(file, "r");
    } catch (error) {
      if (getErrorCode(error) === "EACCES") return withoutPid;
      throw error;
    }
    try {
      const content = fs.readFileSync(fd, "latin1");
      const pid = Number.parseInt(content, 10);
      if (!(pid > 0)) return withoutPid;
      const probe = content.endsWith(FLOCK_MARKER) ? tryFlock(fd, "shared") : "unsupported";
      const isStale = probe === "unsupported" ? predatesBoot(mtimeMs) || !isProcessAlive(pid) : probe === "acquired";
      return { name: `process ${pid}`, isStale };
    } finally {
      fs.closeSync(fd);
    }
  });
}

export const isLockHeld = (file: string): boolean => readLockHolder(file)?.isStale === false;

function tryCreate(file: string): Disposable | undefined {
  const getContent = (fd: number): string =>
    `${process.pid}\n${new Date().toISOString()}\n${tryFlock(fd) === "acquired" ? FLOCK_MARKER : ""}`;
  // Readable by all, so that the directory's owner can detect that a lock of root's is stale.
  const fd = createLockFile(file, 0o644, getContent);
  if (fd === undefined) return undefined;
  return {
    [Symbol.dispose]: (): void => {
      fs.rmSync(file, { force: true });
      fs.closeSync(fd);
    },
  };
}

function tryReplaceStale(file: string): Disposable | undefined {
  if (isLockHeld(file)) return undefined;
  fs.rmSync(file, { force: true });
  return tryCreate(file);
}

/** Only the holder of `<file>.break` removes a stale lock, so that two processes cannot both replace it. */
function tryBreak(file: string): Disposable | undefined {
  if (isLockHeld(file)) return undefined;
  using breakLock = tryCreate(`${file}.break`) ?? tryReplaceStale(`${file}.break`);
  return breakLock && tryReplaceStale(file);
}

/** Acquires a lock in the format of omp's `gc.lock`, or throws an error that names its holder. */
export function acquirePidLock(file: string): Disposable {
  const lock = tryCreate(file) ?? tryBreak(file);
  if (lock) return lock;
  throw new FileSkippedError("locked", `${file} is held by ${readLockHolder(file)?.name ?? "another process"}.`);
}
