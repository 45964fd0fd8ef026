import fs from "node:fs";
import path from "node:path";
import type { AgentId } from "../../../shared/agents.ts";
import { memoize } from "../../../shared/collections.ts";
import { isCompressedInPlace } from "../actions/compress/action.ts";
import { ACTIONS } from "../actions/registry.ts";
import { AGENTS } from "../agents/registry.ts";
import { yieldToEventLoop } from "../files/event-loop.ts";
import type { Job } from "../model/job.ts";
import type { Plan, PlanEntry, Policy, RunRequest, StoreSnapshot } from "../model/plan.ts";
import type { Session, Store } from "../model/session.ts";
import type { TaskRunner } from "../model/worker.ts";
import { findEnclosingDirectory } from "../sessions/discovery.ts";
import { readPins } from "../sessions/marks.ts";
import { type ScanContext, type ScanTasks, scanStore } from "../sessions/scan.ts";
import { getActivePath } from "../sessions/session.ts";
import { addFileDeletions, type FilePlanTasks } from "./file-planner.ts";
import { selectAction } from "./select-action.ts";
import { createSnapshot, findAllOpenSessions, type SnapshotContext } from "./snapshot.ts";

export interface PlanContext extends ScanContext {
  pool: TaskRunner<ScanTasks & FilePlanTasks>;
  /** The plan is not displayed before its execution, so a job that reads its file anyway can be planned without a scan. */
  isUnattended?: boolean;
}

export const getJobs = (plan: Plan): Job[] => plan.entries.flatMap(entry => entry.job ?? []);

/** Scans the request's directories, and wherever else its selected `files` are. */
export function scanForRequest(request: RunRequest, files: readonly string[], context: PlanContext): Promise<Store> {
  const findAgentDirectory = memoize(
    (directory: string) => findEnclosingDirectory(path.join(directory, "*"), context.environment)?.agentDirectory,
  );
  const extraRoots = files.flatMap(file => findAgentDirectory(path.dirname(file)) ?? (fs.existsSync(file) ? file : []));
  return scanStore([...request.directories, ...extraRoots], context);
}

export const takeSnapshot = async (store: Store, context: SnapshotContext): Promise<StoreSnapshot> =>
  createSnapshot(store.sessions, await findAllOpenSessions(store.directories, context.environment), context);

export function planSession(session: Session, policy: Policy, snapshot: StoreSnapshot): PlanEntry | undefined {
  const result = selectAction(session, policy, snapshot);
  if (!result) return undefined;
  const { path, state } = session;
  return "kind" in result
    ? { path, size: result.size, session, job: result }
    : { path, size: state.size, session, skipReason: result };
}

/** Replans each session that only its dependents exclude, if all of them have a job. Those jobs then run first. */
function planAfterDependents(entries: Map<string, PlanEntry>, policy: Policy, snapshot: StoreSnapshot): void {
  const unblocked = [...entries.values()].filter(({ skipReason }) =>
    skipReason?.dependentPaths?.every(path => entries.get(path)?.job),
  );
  for (const { path, session, skipReason } of unblocked) {
    const entry = session && planSession(session, policy, { ...snapshot, getAgentSkipReason: () => undefined });
    if (entry?.job) entry.job.prerequisites = skipReason?.dependentPaths;
    if (entry) entries.set(path, entry);
  }
  if (unblocked.some(({ path }) => entries.get(path)?.job)) planAfterDependents(entries, policy, snapshot);
}

/** An archive's path names only that copy, while it exists. Any other path names every copy of the session. */
async function planSelection(
  selection: string[],
  store: Store,
  policy: Policy,
  snapshot: StoreSnapshot,
): Promise<PlanEntry[]> {
  const byPath = new Map(store.sessions.map(session => [session.path, session]));
  const byActivePath = Map.groupBy(store.sessions, session => session.activePath);
  const entries = new Map<string, PlanEntry>();
  for (const file of selection) {
    const exact = byPath.get(file);
    const copies = exact && file !== exact.activePath ? [] : byActivePath.get(getActivePath(file));
    const sessions = [exact ?? [], copies ?? []].flat();
    const candidates = sessions.flatMap(session => planSession(session, policy, snapshot) ?? []);
    const skipReason =
      sessions.length > 0
        ? ({ code: "unsupported", message: `Its agent does not support ${policy.actions.join(" or ")}.` } as const)
        : ({ code: "error", message: "There is no session or archive at this path." } as const);
    const entry = candidates.find(candidate => candidate.job) ??
      candidates[0] ?? { path: file, size: 0, session: sessions[0], skipReason };
    entries.set(entry.path, entry);
    // Where nothing is archived as a set, each file of a selected session needs a job of its own.
    for (const session of sessions.filter(isCompressedInPlace).flatMap(snapshot.getSubagents)) {
      const part = planSession(session, policy, snapshot);
      if (part?.job) entries.set(part.path, part);
    }
    await yieldToEventLoop();
  }
  planAfterDependents(entries, policy, snapshot);
  return [...entries.values()];
}

/** Plans `request` for a store that is already scanned. It does not read the transcripts. */
export async function planStore(request: RunRequest, store: Store, snapshot: StoreSnapshot): Promise<Plan> {
  if (request.selection)
    return {
      request,
      store,
      entries: await planSelection(request.selection, store, request.policy, { ...snapshot, isSelection: true }),
    };
  const entries: PlanEntry[] = [];
  for (const session of store.sessions) {
    const entry = planSession(session, request.policy, snapshot);
    if (entry) entries.push(entry);
    await yieldToEventLoop();
  }
  return { request, store, entries };
}

async function createDeferRule(
  { policy, selection }: RunRequest,
  context: PlanContext,
): Promise<ScanContext["shouldDefer"]> {
  const { environment } = context;
  if (selection || !context.isUnattended || !policy.actions.every(kind => ACTIONS[kind].canDeferScan)) return undefined;
  const nowMs = Date.now();
  const open = await findAllOpenSessions([], environment);
  const isLocked = memoize((agent: AgentId) =>
    memoize((directory: string) => AGENTS[agent].getRunLocks(directory, environment).some(lock => lock.isHeld?.())),
  );
  const hasPins = memoize((agentDirectory: string) => {
    try {
      const hasAgentPins = Object.values(AGENTS).some(agent => agent.hasPins?.(agentDirectory, environment));
      return hasAgentPins || readPins(context.dataDirectory).size > 0;
    } catch {
      return true; // The snapshot reports it.
    }
  });
  // A job that cannot run reads nothing, and the report still needs its forecast.
  return session => {
    const { agent, agentDirectory } = session;
    return (
      !isLocked(agent)(agentDirectory) &&
      policy.actions.every(
        kind =>
          ACTIONS[kind].canDeferScan?.(session, policy, nowMs, hasPins(agentDirectory)) &&
          !open[agent].getSkipReason(session, kind),
      )
    );
  };
}

/** Scans and plans a request whose jobs come from sessions. It changes nothing but the index. */
export async function planSessions(request: RunRequest, context: PlanContext): Promise<Plan> {
  const shouldDefer = await createDeferRule(request, context);
  const needsForecasts = !context.isUnattended && request.policy.actions.some(kind => ACTIONS[kind].inverse);
  const store = await scanForRequest(request, request.selection ?? [], { ...context, shouldDefer, needsForecasts });
  const snapshot = await takeSnapshot(store, context);
  return addFileDeletions(await planStore(request, store, snapshot), snapshot, context);
}
