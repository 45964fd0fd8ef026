// Locks that the kernel releases when their process exits, whatever its pid namespace.
import { hash } from "node:crypto";
import fs from "node:fs";
import type { RunLock } from "../model/agent.ts";
import { FileSkippedError } from "./errors.ts";
import { bindFunction, getNativeErrorCode } from "./native.ts";
import { getRealPath } from "./paths.ts";

const [LOCK_SH, LOCK_EX, LOCK_NB] = [1, 2, 4];
const ERROR_ALREADY_EXISTS = 183;

const flock = bindFunction("int flock(int fd, int operation)");
const createMutex = bindFunction("void *CreateMutexW(void *attributes, int owner, str16 name)", "kernel32.dll");
const getLastError = bindFunction("uint32_t GetLastError()", "kernel32.dll");
const closeHandle = bindFunction("int CloseHandle(void *handle)", "kernel32.dll");

/** Does not wait. Closing `fd` releases the lock. Windows and some network file systems have no `flock`. */
export function tryFlock(fd: number, mode: "exclusive" | "shared" = "exclusive"): "acquired" | "busy" | "unsupported" {
  if (process.platform === "win32") return "unsupported";
  if (flock(fd, (mode === "shared" ? LOCK_SH : LOCK_EX) | LOCK_NB) === 0) return "acquired";
  return ["EAGAIN", "EWOULDBLOCK"].includes(getNativeErrorCode()) ? "busy" : "unsupported";
}

const getOsHandle = bindFunction("intptr_t uv_get_osfhandle(int fd)", process.execPath);
const lockFileEx = bindFunction(
  "int LockFileEx(intptr_t file, uint32_t flags, uint32_t reserved, uint32_t low, uint32_t high, void *overlapped)",
  "kernel32.dll",
);

function tryLockFileEx(fd: number): ReturnType<typeof tryFlock> {
  // LOCKFILE_FAIL_IMMEDIATELY | LOCKFILE_EXCLUSIVE_LOCK, on every byte from offset 0.
  return lockFileEx(getOsHandle(fd), 3, 0, 0xffffffff, 0xffffffff, Buffer.alloc(32)) ? "acquired" : "busy";
}

/** Locks an existing `file` as Rust's `File::try_lock` does. Returns `undefined` if it is busy. */
export function tryLockFile(file: string): Disposable | undefined {
  using stack = new DisposableStack();
  // NFS grants an exclusive lock only to a writer.
  const fd = stack.adopt(fs.openSync(file, "r+"), fs.closeSync);
  const status = process.platform === "win32" ? tryLockFileEx(fd) : tryFlock(fd);
  if (status === "unsupported") throw new FileSkippedError("unsupported", `The file system of ${file} has no locks.`);
  return status === "acquired" ? stack.move() : undefined;
}

/** Windows cannot lock a directory, so a named mutex represents it. */
function acquireDirectory(directory: string): Disposable & { isBusy: boolean } {
  if (process.platform === "win32") {
    const handle = createMutex(null, 0, `Global\\ballast-${hash("sha256", directory.toLowerCase())}`);
    return { isBusy: getLastError() === ERROR_ALREADY_EXISTS, [Symbol.dispose]: () => closeHandle(handle) };
  }
  const fd = fs.openSync(directory, "r");
  return { isBusy: tryFlock(fd) === "busy", [Symbol.dispose]: () => fs.closeSync(fd) };
}

/** Excludes other Ballast processes from the real `directory`, which it creates if needed. It leaves no lock file. */
export function createDirectoryLock(directory: string): RunLock {
  const path = getRealPath(directory);
  const acquire = (): Disposable => {
    fs.mkdirSync(path, { recursive: true, mode: 0o700 });
    const lock = acquireDirectory(path);
    if (!lock.isBusy) return lock;
    lock[Symbol.dispose]();
    throw new FileSkippedError("locked", `${path} is locked by another Ballast process.`);
  };
  return { path, acquire };
}
