import { sumBy } from "../../../shared/collections.ts";
import { EXPIRY_WARNING_DAYS, type Expiry } from "../../../shared/overview.ts";
import { AGENTS } from "../agents/registry.ts";
import type { Environment } from "../model/agent.ts";
import type { AgentDirectory, SessionFiles } from "../model/session.ts";
import { DAY_MS } from "../sessions/activity.ts";

/** Counts those of `sessions` that the agent of `directory` deletes within `EXPIRY_WARNING_DAYS`. */
export function findExpiry(
  { agent, agentDirectory }: AgentDirectory,
  sessions: readonly SessionFiles[],
  environment: Environment,
): Expiry | undefined {
  const retentionDays = AGENTS[agent].getRetentionDays?.(agentDirectory, environment);
  if (retentionDays === undefined) return undefined;
  const cutoffMs = Date.now() - (retentionDays - EXPIRY_WARNING_DAYS) * DAY_MS;
  // An archive has the mtime that its transcript had, so an older one lacks the later turns.
  const archiveMtimes = new Map(
    sessions.filter(file => file.isArchived).map(file => [file.activePath, file.state.mtimeMs]),
  );
  const sessionCount = sumBy(
    sessions,
    ({ activePath, state }) => state.mtimeMs < cutoffMs && state.mtimeMs > (archiveMtimes.get(activePath) ?? 0),
  );
  return sessionCount > 0 ? { agent, retentionDays, sessionCount } : undefined;
}
