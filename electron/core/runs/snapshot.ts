import path from "node:path";
import type { AgentId } from "../../../shared/agents.ts";
import { memoize } from "../../../shared/collections.ts";
import { getErrorMessage } from "../../../shared/format.ts";
import type { SkipReason } from "../../../shared/sessions.ts";
import { ACTIONS } from "../actions/registry.ts";
import { AGENT_IDS, AGENTS } from "../agents/registry.ts";
import type { Environment, OpenSessions } from "../model/agent.ts";
import type { Rank, StoreSnapshot } from "../model/plan.ts";
import type { AgentDirectory, Session, SessionLocation, Summary } from "../model/session.ts";
import { PINNED, readActivations, readPins } from "../sessions/marks.ts";
import type { ScanContext } from "../sessions/scan.ts";
import { getRootSession, getSessionKey } from "../sessions/session.ts";

export type OpenSessionsByAgent = Record<AgentId, OpenSessions>;

export async function findAllOpenSessions(
  directories: readonly AgentDirectory[],
  environment: Environment,
): Promise<OpenSessionsByAgent> {
  const paths = directories.map(directory => directory.agentDirectory);
  const entries = AGENT_IDS.map(async agent => [agent, await AGENTS[agent].findOpenSessions(paths, environment)]);
  return Object.fromEntries(await Promise.all(entries));
}

/** A copied store can have one mtime throughout. Paths then decide, and within a project they sort by date. */
const compareNewestFirst = (a: Session, b: Session): number =>
  b.state.mtimeMs - a.state.mtimeMs || (a.path < b.path ? 1 : -1);

/** Ranks the top-level sessions that are in their agent's picker. */
function rankSessions(sessions: readonly Session[]): Map<Session, Rank> {
  const counts = new Map<string, number>();
  const allocateRank = (group: string): number => {
    const rank = counts.get(group) ?? 0;
    counts.set(group, rank + 1);
    return rank;
  };
  const listed = sessions.filter(
    session => !session.parent && session.path === session.activePath && session.summary.agent,
  );
  const ranked = listed.sort(compareNewestFirst).map(session => {
    const project = path.dirname(session.path) + path.sep;
    return { session, project, overall: allocateRank(session.agentDirectory), inProject: allocateRank(project) };
  });
  return new Map(
    ranked.map(({ session, project, overall, inProject }) => {
      const isOldest = overall + 1 === counts.get(session.agentDirectory);
      return [session, { overall, inProject, isOldest, isOldestInProject: inProject + 1 === counts.get(project) }];
    }),
  );
}

export type SnapshotContext = Pick<ScanContext, "dataDirectory" | "environment">;

/** Sets each session's `activatedAtMs`, and reads the pins. */
function applyMarks(sessions: readonly Session[], dataDirectory: string): { pins: Set<string>; failure?: SkipReason } {
  try {
    const activations = readActivations(dataDirectory);
    if (activations.size > 0)
      for (const session of sessions) session.activatedAtMs = activations.get(session.state.fileId);
    return { pins: readPins(dataDirectory) };
  } catch (error) {
    const message = `It may be pinned: the pins in ${dataDirectory} cannot be read (${getErrorMessage(error)}).`;
    return { pins: new Set(), failure: { code: "unsupported", message } };
  }
}

export function createSnapshot(
  sessions: readonly Session[],
  open: OpenSessionsByAgent,
  { dataDirectory, environment }: SnapshotContext,
): StoreSnapshot {
  const { pins, failure } = applyMarks(sessions, dataDirectory);
  const hasPin = ({ path, summary }: SessionLocation & { summary: Summary }): boolean =>
    pins.size > 0 && pins.has(getSessionKey(path, summary.sessionId));
  const subagents = Map.groupBy(
    sessions.filter(session => session.parent),
    getRootSession,
  );
  const getSkipRule = memoize((agent: AgentId) =>
    AGENTS[agent].createSkipRule(
      sessions.filter(session => session.agent === agent),
      environment,
    ),
  );
  const archives = new Map(sessions.filter(({ summary }) => summary.archive).map(copy => [copy.activePath, copy]));
  const getRetentionDays = memoize((agent: AgentId) =>
    memoize((agentDirectory: string) => AGENTS[agent].getRetentionDays?.(agentDirectory, environment)),
  );
  let ranks: ReturnType<typeof rankSessions> | undefined;
  return {
    nowMs: Date.now(),
    isSelection: false,
    getSubagents: session => subagents.get(session) ?? [],
    getRank(session) {
      ranks ??= rankSessions(sessions);
      return ranks.get(session);
    },
    getArchive: session => archives.get(session.path),
    getRetentionDays: ({ agent, agentDirectory }) => getRetentionDays(agent)(agentDirectory),
    isPinned: session => hasPin(session) || getSkipRule(session.agent)(session, "archive")?.code === "pinned",
    getAgentSkipReason(session, action) {
      const { isReversal, removesSession } = ACTIONS[action];
      const pinReason = isReversal ? undefined : (failure ?? (removesSession && hasPin(session) ? PINNED : undefined));
      return pinReason ?? getSkipRule(session.agent)(session, action);
    },
    getLiveSkipReason: (session, action) => open[session.agent].getSkipReason(session, action),
  };
}
