// omp's two lock protocols: `gc.lock` for a whole agent directory, and the publish lock for one transcript.
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { FileSkippedError } from "../../files/errors.ts";
import { createDirectoryLock } from "../../files/flock.ts";
import { getRealPath, isDirectory, isInside } from "../../files/paths.ts";
import { acquirePidLock, createLockFile, isLockHeld, readLockHolder } from "../../files/pid-lock.ts";
import type { Environment, RunLock } from "../../model/agent.ts";
import type { SessionLocation } from "../../model/session.ts";
import {
  getConfigRoots,
  getKnownDirectories,
  getXdgRoots,
  hasAgentLayout,
  SESSIONS_DIRECTORY_NAME,
} from "./locations.ts";

const GC_LOCK_NAME = "gc.lock";
const POLL_INTERVAL_MS = 2;
/** An append of omp's waits this long for the publish lock, and then fails. */
const LOCK_TIMEOUT_MS = 500;

const isPublishLock = (name: string): boolean => name.startsWith(".") && name.endsWith(".jsonl.lock");

export const isLockFile = (name: string): boolean => name === GC_LOCK_NAME || isPublishLock(name);

export const isStalePublishLock = (file: string): boolean =>
  isPublishLock(path.basename(file)) && readLockHolder(file, LOCK_TIMEOUT_MS)?.isStale === true;

export async function withPublishLock({ path: file }: SessionLocation, change: () => void): Promise<void> {
  // A compressed transcript has no writer.
  if (!file.endsWith(".jsonl")) return change();
  const lockFile = path.join(path.dirname(file), `.${path.basename(file)}.lock`);
  const tryCreate = (): number | undefined => createLockFile(lockFile, 0o600, () => `${process.pid}:${Date.now()}\n`);
  const deadline = performance.now() + LOCK_TIMEOUT_MS;
  let fd = tryCreate();
  for (; fd === undefined; fd = tryCreate()) {
    if (performance.now() > deadline) {
      const { name = "another process", isStale } = readLockHolder(lockFile, LOCK_TIMEOUT_MS) ?? {};
      throw new FileSkippedError("locked", `Its publish lock ${isStale ? "was left by" : "is held by"} ${name}.`);
    }
    await sleep(POLL_INTERVAL_MS);
  }
  try {
    fs.closeSync(fd);
    change();
  } finally {
    fs.unlinkSync(lockFile);
  }
}

/** The real directories that an agent directory's transcripts are in: `sessions`, and its linked projects. */
function getRealSessionDirectories(agentDirectory: string): string[] {
  const sessions = path.join(agentDirectory, SESSIONS_DIRECTORY_NAME);
  try {
    const links = fs.readdirSync(sessions, { withFileTypes: true }).filter(entry => entry.isSymbolicLink());
    return [sessions, ...links.map(link => path.join(sessions, link.name))].map(getRealPath);
  } catch {
    return [getRealPath(sessions)]; // It is missing, or the scan has reported it.
  }
}

/** With an XDG layout, `gc.lock` remains in the agent directory under `~/.omp`. */
function getGcLockDirectories(agentDirectory: string, environment: Environment): string[] {
  const [, root = agentDirectory, profile = ""] = /^(.*)([\\/]profiles[\\/][^\\/]+)$/.exec(agentDirectory) ?? [];
  const isXdg =
    path.basename(root) === "omp" || getXdgRoots("XDG_DATA_HOME", environment).map(getRealPath).includes(root);
  const configured = isXdg ? getConfigRoots(environment).map(config => path.join(config, profile, "agent")) : [];
  return [agentDirectory, ...configured.filter(isDirectory)];
}

/** The `gc.lock` of each agent directory that reaches the same transcripts, and the lock between archive and restore. */
export function getRunLocks(agentDirectory: string, environment: Environment): RunLock[] {
  const own = getRealSessionDirectories(agentDirectory);
  const overlaps = (other: string): boolean =>
    own.some(real => real === other || isInside(real, other) || isInside(other, real));
  const sharing = getKnownDirectories(environment).filter(
    known => isDirectory(known) && getRealSessionDirectories(known).some(overlaps),
  );
  const gcLocks = [agentDirectory, ...sharing.map(getRealPath)]
    .flatMap(directory => getGcLockDirectories(directory, environment))
    .map(directory => path.join(getRealPath(directory), GC_LOCK_NAME))
    .map(file => ({ path: file, acquire: () => acquirePidLock(file), isHeld: () => isLockHeld(file) }));
  return hasAgentLayout(agentDirectory) ? [...gcLocks, createDirectoryLock(own[0])] : gcLocks;
}
