// What the installed Codex can read, and which rollouts others depend on.
import path from "node:path";
import { memoize } from "../../../../shared/collections.ts";
import type { SkipReason } from "../../../../shared/sessions.ts";
import { isFailure } from "../../files/errors.ts";
import type { Agent } from "../../model/agent.ts";
import type { Session, SessionLocation } from "../../model/session.ts";
import { parseRolloutName } from "./locations.ts";
import { getDetails } from "./scan-rollout.ts";

/** The first release that resumes a fork of a compressed rollout. */
const MIN_VERSION = "0.152.1";
const EVIDENCE_PERIOD_MS = 30 * 86_400_000;

const createReason = (message: string): SkipReason => ({ code: "unsupported", message });

function isSupportedVersion(version: string): boolean {
  const [, release = "0", prerelease] = /^(\d+\.\d+\.\d+)(-)?/.exec(version) ?? [];
  const order = release.localeCompare(MIN_VERSION, "en", { numeric: true });
  return order > 0 || (order === 0 && !prerelease);
}

/**
 * Each program that is still in use bundles its own Codex, whose version is in the last rollout that it created.
 * The mtime does not identify that rollout, because opening an old session renews it.
 */
function getVersionSkipReason(sessions: readonly Session[]): SkipReason | undefined {
  const evidence = sessions.flatMap(({ summary, state }) => {
    const details = getDetails(summary);
    return details ? { ...details, mtimeMs: state.mtimeMs } : [];
  });
  if (evidence.length === 0)
    return createReason(`No rollout shows Codex's version, and compressed rollouts need ${MIN_VERSION} or later.`);
  // An mtime in the future must not make all other rollouts count as outdated.
  const newestMs = Math.min(
    Date.now(),
    evidence.reduce((max, { mtimeMs }) => Math.max(max, mtimeMs), 0),
  );
  evidence.sort((a, b) => Date.parse(b.createdAt) - Date.parse(a.createdAt) || b.mtimeMs - a.mtimeMs);
  for (const rollouts of Map.groupBy(evidence, ({ originator }) => originator).values()) {
    const [{ version, originator }] = rollouts;
    if (isSupportedVersion(version) || rollouts.every(({ mtimeMs }) => mtimeMs < newestMs - EVIDENCE_PERIOD_MS))
      continue;
    return createReason(
      `The latest session of ${originator || "Codex"} is from version ${version || "unknown"}, and compressed rollouts ` +
        `need ${MIN_VERSION} or later. Update it and start a new session.`,
    );
  }
  return undefined;
}

const getThreadId = ({ path: file }: SessionLocation): string | undefined => parseRolloutName(file)?.threadId;

function createDeleteRule(sessions: readonly Session[]): (session: SessionLocation) => SkipReason | undefined {
  const byThreadId = Map.groupBy(sessions, getThreadId);
  const byBaseId = Map.groupBy(sessions, ({ summary }) => getDetails(summary)?.baseId);
  // An empty file, or one in another format, has no base.
  const unread = (byBaseId.get(undefined) ?? []).filter(
    ({ summary: { skipReason } }) => !skipReason || isFailure(skipReason),
  );
  return session => {
    const threadId = getThreadId(session);
    const files = (byThreadId.get(threadId) ?? []).filter(file => file.agentDirectory === session.agentDirectory);
    if (files.some(file => file.path === session.path && file.parent))
      return createReason("It is deleted only with the session that it belongs to.");
    // Names start with the time of creation, and a fork is never older than its base.
    const candidate = unread.find(
      other =>
        other.agentDirectory === session.agentDirectory &&
        getThreadId(other) !== threadId &&
        path.basename(other.path) > path.basename(session.path),
    );
    if (candidate) return createReason(`${candidate.path} may be a fork that needs it, but its header cannot be read.`);
    const forks = files
      .flatMap(file => byBaseId.get(parseRolloutName(file.path)?.rolloutId) ?? [])
      .filter(dependent => getThreadId(dependent) !== threadId);
    if (forks.length === 0) return undefined;
    const message = `The session ${getThreadId(forks[0])} was forked from it and cannot resume without it. Delete that one first.`;
    return { ...createReason(message), dependentPaths: forks.map(fork => (fork.parent ?? fork).path) };
  };
}

export const createSkipRule: Agent["createSkipRule"] = sessions => {
  const getVersionReason = memoize((home: string) =>
    getVersionSkipReason(sessions.filter(session => session.agentDirectory === home)),
  );
  let getDeleteReason: ReturnType<typeof createDeleteRule> | undefined;
  return (session, action) => {
    if (action === "compress") return getVersionReason(session.agentDirectory);
    if (action !== "delete") return undefined;
    getDeleteReason ??= createDeleteRule(sessions);
    return getDeleteReason(session);
  };
};
