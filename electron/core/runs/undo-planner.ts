import fs from "node:fs";
import { ACTIONS } from "../actions/registry.ts";
import { createUndoJob } from "../actions/undo/action.ts";
import { UndoStore } from "../actions/undo/undo-store.ts";
import { isTarArchive } from "../agents/archive-paths.ts";
import { yieldToEventLoop } from "../files/event-loop.ts";
import type { Plan, PlanEntry, RunRequest } from "../model/plan.ts";
import type { Session } from "../model/session.ts";
import type { UndoRecord } from "../model/undo.ts";
import { getActivePath, getRootSession, getSessionKey, getStoredPath } from "../sessions/session.ts";
import { Journal } from "./journal.ts";
import { hasInverse, readCurrentOutcomes } from "./outcomes.ts";
import { type PlanContext, planSession, scanForRequest, takeSnapshot } from "./planner.ts";
import { EMPTY_STORE } from "./prune-planner.ts";

/** Returns a function that finds a record's session, which may have been archived, restored or moved since. */
export function createSessionFinder(sessions: readonly Session[]): (record: UndoRecord) => Session | undefined {
  const byActivePath = Map.groupBy(sessions, session => session.activePath);
  let byKey: Map<string, Session[]> | undefined;
  return record => {
    // Any other record is for files that no longer exist. A newer release can write an unknown kind.
    if (!ACTIONS[record.kind]?.rewritesInPlace) return undefined;
    const copies = byActivePath.get(getActivePath(record.path));
    if (copies) return copies.find(session => session.path === record.path) ?? copies[0];
    byKey ??= Map.groupBy(sessions, session => getSessionKey(session.path, session.summary.sessionId));
    const moved = byKey.get(record.key);
    // Of several copies of a session, none is known to be the one that the record is for.
    return moved?.length === 1 ? moved[0] : undefined;
  };
}

/** Plans a job for each undo record, and the inverse of each job that needs no undo data and is still in effect. */
export async function planUndo(request: RunRequest, context: PlanContext): Promise<Plan> {
  const { undoRun, selection, policy } = request;
  const { records, failures } = await new UndoStore(context.dataDirectory).readRecords(undoRun ? [undoRun] : undefined);
  // The undo of a prune involves no session, and a scan must not open its store as a transcript.
  const storeRecord = records.findLast(record => !record.agent && (selection?.includes(record.path) ?? true));
  if (storeRecord) {
    const job = createUndoJob(storeRecord, undefined);
    return { request, entries: [{ path: job.path, size: job.size, job }], store: { ...EMPTY_STORE, failures } };
  }
  const outcomes = undoRun ? await readCurrentOutcomes(new Journal(context.dataDirectory, undoRun)) : [];
  const invertible = outcomes.filter(hasInverse);
  // Finding a moved session by its key requires a scan of the transcripts.
  const needsScan = invertible.length > 0 || records.some(record => !fs.existsSync(record.path));
  const paths = [
    ...[...records.filter(record => record.agent), ...invertible].map(item => item.path),
    ...(selection ?? []),
  ];
  const store = await scanForRequest(request, paths, { ...context, shouldDefer: () => !needsScan });
  const snapshot = { ...(await takeSnapshot(store, context)), isSelection: true };

  const entries = new Map<string, PlanEntry>();
  const restores = new Map<string, PlanEntry>();
  const findSession = createSessionFinder(store.sessions);
  // Of several records for one file, only the latest can be undone.
  for (const record of records) {
    let session = findSession(record);
    // A `.tar.zst` is never rewritten, so the session is restored first.
    if (session && isTarArchive(getStoredPath(session))) {
      const entry = planSession(getRootSession(session), { ...policy, actions: ["restore"] }, snapshot);
      if (entry) entries.set(entry.path, entry);
      if (entry) restores.set(session.activePath, entry);
      session = { ...session, path: session.activePath, member: undefined };
    }
    const job = createUndoJob(record, session);
    const skipReason = session && snapshot.getLiveSkipReason(session, "undo");
    entries.set(job.path, { path: job.path, size: job.size, session, ...(skipReason ? { skipReason } : { job }) });
    await yieldToEventLoop();
  }
  const byActivePath = Map.groupBy(store.sessions, session => session.activePath);
  for (const { kind, path, outputPath } of invertible) {
    const output = byActivePath
      .get(getActivePath(path))
      ?.find(session => session.path === (outputPath ?? session.path) && session.path !== session.activePath);
    if (!output) continue;
    const { inverse = kind, createInverseJob } = ACTIONS[kind];
    const job = createInverseJob?.(output);
    const entry = job
      ? { path: job.path, size: job.size, session: output, job }
      : planSession(output, { ...policy, actions: [inverse] }, snapshot);
    if (entry) entries.set(entry.path, entry);
    await yieldToEventLoop();
  }

  const bySelectedPath = Map.groupBy(entries.values(), entry => getActivePath(entry.path));
  const skipReason = { code: "needless", message: "No undo data is held for it." } as const;
  const selected = selection?.flatMap(
    (path): PlanEntry[] => bySelectedPath.get(getActivePath(path)) ?? [{ path, size: 0, skipReason }],
  );
  selected?.push(...selected.flatMap(entry => restores.get(entry.path) ?? []));
  return { request, entries: [...new Set(selected ?? entries.values())], store: { ...store, failures } };
}
