import { Mutex } from "async-mutex";
import { AGENTS } from "../agents/registry.ts";
import { createDirectorySyncer } from "../files/durability.ts";
import type { OpenSessions } from "../model/agent.ts";
import type { ThreadState } from "../model/worker.ts";

/** Swaps within this time of a check for running agents form one batch, and share its result. */
const SNAPSHOT_TTL_MS = 50;

export function createThreadState(): ThreadState {
  const mutex = new Mutex();
  const snapshots = new Map<string, { sessions: Promise<OpenSessions>; expiresAtMs: number }>();
  const findOpenSessions: ThreadState["findOpenSessions"] = (agent, agentDirectories, environment) => {
    const key = [agent, environment.homeDirectory, ...agentDirectories].join("\0");
    const cached = snapshots.get(key);
    if (cached && performance.now() < cached.expiresAtMs) return cached.sessions;
    // Under the mutex, so that the snapshot cannot age while the thread works on a large file.
    const sessions = mutex.runExclusive(async () => {
      const found = await AGENTS[agent].findOpenSessions(agentDirectories, environment);
      snapshot.expiresAtMs = performance.now() + SNAPSHOT_TTL_MS;
      return found;
    });
    const snapshot = { sessions, expiresAtMs: Number.POSITIVE_INFINITY };
    snapshots.set(key, snapshot);
    return sessions;
  };
  return { mutex, syncDirectory: createDirectorySyncer(), findOpenSessions };
}
