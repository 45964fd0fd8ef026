import fs from "node:fs";
import { memoize } from "../../../shared/collections.ts";
import type { RunKind } from "../../../shared/runs.ts";
import { SESSION_ACTIONS, type SessionAction, type SessionRow, type SkipReason } from "../../../shared/sessions.ts";
import { AGENTS } from "../agents/registry.ts";
import type { StoreSnapshot } from "../model/plan.ts";
import type { Session, Store } from "../model/session.ts";
import { selectAction } from "../runs/select-action.ts";
import { createSessionFinder } from "../runs/undo-planner.ts";
import { getTopAncestor } from "../sessions/origins.ts";
import { getDiskBreakdown, getDiskSize, getTitle, hashText, isCompressed } from "../sessions/session.ts";
import { disableRules } from "./plan-summary.ts";
import { getPolicy } from "./requests.ts";
import type { Services } from "./services.ts";

/** Reasons which mean that the session is already in the state that the action produces. */
const INAPPLICABLE_CODES: ReadonlySet<SkipReason["code"]> = new Set(["archived", "needless"]);

type RowLocation = Pick<Session, "path" | "activePath" | "hasActiveCopy">;

function checkActiveCopy(session: RowLocation): boolean {
  session.hasActiveCopy ??= session.path !== session.activePath && fs.existsSync(session.activePath);
  return session.hasActiveCopy;
}

/** Stable through an archive and a restore. An archived copy of a session that also exists has its own id. */
export const getRowId = (session: RowLocation): string =>
  hashText(checkActiveCopy(session) ? session.path : session.activePath);

/** The sessions that undo data is held for, and that data's size. */
export async function readUndoState(
  store: Store,
  { runs }: Services,
): Promise<{ undoable: Set<Session>; undoBytes: number }> {
  const { records } = await runs.undo.readRecords();
  const findSession = records.length > 0 ? createSessionFinder(store.sessions) : undefined;
  const undoable = new Set(records.flatMap(record => findSession?.(record) ?? []));
  return { undoable, undoBytes: (await runs.undo.measureUsage()).size };
}

/** Describes a session without its actions, which depend on the whole store. */
export function createBaseRow(session: Session, snapshot: StoreSnapshot, undoable?: ReadonlySet<Session>): SessionRow {
  const { path, state, summary } = session;
  const ancestor = getTopAncestor(session);
  return {
    id: getRowId(session),
    sessionId: summary.sessionId,
    parentId: ancestor === session ? undefined : getRowId(ancestor),
    isSubagent: session.parent !== undefined,
    path,
    title: getTitle(session),
    project: summary.project,
    agent: summary.agent,
    model: summary.model,
    damage: summary.damage,
    lastActiveMs: summary.lastActiveMs ?? state.mtimeMs,
    size: getDiskSize(session),
    breakdown: getDiskBreakdown(session),
    archived: session.isArchived,
    isBackup: session.isArchived && checkActiveCopy(session),
    isCompressed: isCompressed(session),
    actions: {},
    undoable: undoable?.has(session) ?? false,
    isPinned: !session.parent && snapshot.isPinned(session),
  };
}

/** Returns a function that describes a session and its actions for the Sessions screen. */
export function createRowFactory(
  { settings }: Services,
  snapshot: StoreSnapshot,
  undoable?: ReadonlySet<Session>,
): (session: Session) => SessionRow {
  if (settings.problem) return session => createBaseRow(session, snapshot, undoable);
  const current = settings.get();
  const getCachedPolicy = memoize((kind: RunKind) => getPolicy(kind, current));
  const [asSelection, withoutRules] = [{ ...snapshot, isSelection: true }, disableRules(snapshot)];

  function forecastActions(session: Session): SessionRow["actions"] {
    const actions: SessionRow["actions"] = {};
    for (const kind of SESSION_ACTIONS) {
      const result = selectAction(session, getCachedPolicy(kind), asSelection);
      if (result && "kind" in result) actions[kind] = { bytes: result.forecastBytes };
      else if (result && !INAPPLICABLE_CODES.has(result.code)) actions[kind] = { bytes: 0, skipReason: result };
    }
    return actions;
  }

  function forecastCleanup(session: Session): SessionRow["cleanup"] {
    const result = selectAction(session, getCachedPolicy("clean"), snapshot);
    if (!result || "kind" in result)
      return result && { kind: result.kind as SessionAction | "backup", bytes: result.forecastBytes };
    const kind = AGENTS[session.agent].losslessAction;
    const job = selectAction(session, getCachedPolicy(kind), withoutRules);
    return { kind, bytes: job && "kind" in job ? job.forecastBytes : 0, skipReason: result };
  }

  return session => ({
    ...createBaseRow(session, snapshot, undoable),
    cleanup: forecastCleanup(session),
    actions: forecastActions(session),
  });
}
