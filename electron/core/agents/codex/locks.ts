// Codex's lock protocol. No lock file is ever deleted, since another process may be about to lock it.
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { FileSkippedError, readIfExists } from "../../files/errors.ts";
import { createDirectoryLock, tryLockFile } from "../../files/flock.ts";
import { getRealPath, isDirectory, listPaths, pathExists } from "../../files/paths.ts";
import type { Environment, RunLock } from "../../model/agent.ts";
import type { SessionLocation } from "../../model/session.ts";
import { listExistingHomes, parseRolloutName, WRITER_LOCKS_DIRECTORY_NAME } from "./locations.ts";

const COORDINATION_LOCK_NAME = ".coordination.lock";
const POLL_INTERVAL_MS = 2;
const LOCK_TIMEOUT_MS = 2_000;

export const THREAD_OPEN_MESSAGE =
  "Codex has this session open. It releases a session up to two minutes after you close it.";

const getLocksDirectory = (home: string): string => path.join(home, WRITER_LOCKS_DIRECTORY_NAME);

/** Creates `file` and its directory if they are missing. Codex could not use them if they belonged to root. */
function ensureLockFile(file: string): void {
  if (pathExists(file)) return;
  const directory = path.dirname(file);
  const createdDirectory = fs.mkdirSync(directory, { recursive: true, mode: 0o700 });
  fs.appendFileSync(file, "", { mode: 0o600 });
  if (process.getuid?.() !== 0) return;
  const { uid, gid } = fs.statSync(path.dirname(directory));
  for (const created of createdDirectory ? [directory, file] : [file]) fs.lchownSync(created, uid, gid);
}

/** Calls `action` while no Codex of `homes` can load a thread. All locks are taken and released without yielding. */
async function withCoordinationLocks<Value>(homes: string[], action: () => Value): Promise<Value> {
  const files = homes.map(home => path.join(getLocksDirectory(home), COORDINATION_LOCK_NAME));
  for (const deadline = performance.now() + LOCK_TIMEOUT_MS; ; await sleep(POLL_INTERVAL_MS)) {
    using locks = new DisposableStack();
    const busyFile = [...new Set(files.filter(pathExists).map(getRealPath))].find(
      file => !locks.use(tryLockFile(file)),
    );
    if (!busyFile) return action();
    if (performance.now() > deadline)
      throw new FileSkippedError("locked", `${busyFile} was held for more than ${LOCK_TIMEOUT_MS} ms.`);
  }
}

/** The caller holds the coordination lock, because Codex fails to resume a thread whose lock a probe holds. */
function isThreadLocked(lockFile: string): boolean {
  const isLocked = readIfExists(() => {
    using lock = tryLockFile(lockFile);
    return !lock;
  });
  return isLocked ?? false;
}

/** The ids of the threads that a Codex of `home` has loaded. It creates no file. */
export async function findLockedThreads(home: string): Promise<string[]> {
  const lockFiles = listPaths(getLocksDirectory(home)).filter(file => /^[^.].*\.lock$/.test(path.basename(file)));
  if (lockFiles.length === 0) return [];
  const locked = await withCoordinationLocks([home], () => lockFiles.filter(isThreadLocked));
  return locked.map(file => path.basename(file, ".lock"));
}

export async function withWriteLock(
  session: SessionLocation,
  change: () => void,
  environment: Environment,
): Promise<void> {
  const threadId = parseRolloutName(session.path)?.threadId;
  if (!threadId) return change();
  for (const home of listSharingHomes(session.agentDirectory, environment))
    ensureLockFile(path.join(getLocksDirectory(home), COORDINATION_LOCK_NAME));
  const homes = listExistingHomes([session.agentDirectory], environment);
  await withCoordinationLocks(homes, () => {
    if (homes.some(home => isThreadLocked(path.join(getLocksDirectory(home), `${threadId}.lock`))))
      throw new FileSkippedError("live", THREAD_OPEN_MESSAGE);
    change();
  });
}

const getSessionsDirectory = (home: string): string => getRealPath(path.join(home, "sessions"));

/** `home`, and the known homes whose `sessions` is the same directory. */
const listSharingHomes = (home: string, environment: Environment): string[] =>
  listExistingHomes([home], environment).filter(other => getSessionsDirectory(other) === getSessionsDirectory(home));

/** It excludes Codex's own compression and migration. */
function createMaintenanceLock(home: string): RunLock {
  const file = getRealPath(path.join(home, ".tmp", "rollout-maintenance.lock"));
  const acquire = (): Disposable => {
    ensureLockFile(file);
    const lock = tryLockFile(file);
    if (lock) return lock;
    throw new FileSkippedError(
      "locked",
      `${file} is locked: Codex or another Ballast process is changing the rollouts.`,
    );
  };
  return { path: file, acquire };
}

export function getRunLocks(home: string, environment: Environment): RunLock[] {
  const sessions = getSessionsDirectory(home);
  // Two Ballast processes may reach one `sessions` directory through homes that the other has not discovered.
  const directoryLocks = isDirectory(sessions) ? [createDirectoryLock(sessions)] : [];
  return [...listSharingHomes(home, environment).map(createMaintenanceLock), ...directoryLocks];
}
