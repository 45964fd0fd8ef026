// Plans the deletion of files that are no session: the stale ones, and those that the user selected.
import { isDeletableKind } from "../../../shared/other-files.ts";
import type { SkipReason } from "../../../shared/sessions.ts";
import { createFileJob } from "../actions/delete/action.ts";
import { ACTIONS } from "../actions/registry.ts";
import { AGENTS } from "../agents/registry.ts";
import { createSummary } from "../agents/summary.ts";
import { CancelledError, toSkipReason } from "../files/errors.ts";
import { yieldToEventLoop } from "../files/event-loop.ts";
import type { Plan, PlanEntry, StoreSnapshot } from "../model/plan.ts";
import type { AgentDirectory, OtherFile } from "../model/session.ts";
import type { TaskRunner } from "../model/worker.ts";
import { getIdleCutoffMs } from "../sessions/activity.ts";
import type { ScanContext } from "../sessions/scan.ts";
import type { findStaleFiles } from "../sessions/stale-files.ts";

export interface FilePlanTasks {
  findStaleFiles: typeof findStaleFiles;
}

export type FilePlanContext = Pick<ScanContext, "environment" | "signal"> & { pool: TaskRunner<FilePlanTasks> };

const NOT_DELETABLE: SkipReason = {
  code: "unsupported",
  message: "It is no session and no stale file, so Ballast does not delete it.",
};

async function planFile(file: OtherFile, snapshot: StoreSnapshot): Promise<PlanEntry> {
  const skipReason =
    snapshot.getAgentSkipReason({ ...file, summary: createSummary() }, "delete") ??
    snapshot.getLiveSkipReason(file, "delete");
  if (skipReason) return { path: file.path, size: 0, skipReason };
  try {
    for (const steps = createFileJob(file); ; await yieldToEventLoop()) {
      const { done, value: job } = steps.next();
      if (done) return { path: file.path, size: job.size, job };
    }
  } catch (error) {
    return { path: file.path, size: 0, skipReason: toSkipReason(error) };
  }
}

async function planStaleFiles(
  directory: AgentDirectory,
  { request, store }: Plan,
  snapshot: StoreSnapshot,
  context: FilePlanContext,
): Promise<PlanEntry[]> {
  const { environment, pool, signal } = context;
  const idleBeforeMs = getIdleCutoffMs(request.selection ? 0 : request.policy.archiveIdleDays, snapshot.nowMs);
  const query = {
    ...directory,
    environment,
    idleBeforeMs,
    addedDirectories: [
      ...request.settingsDirectories,
      ...store.directories.flatMap(other => (AGENTS[other.agent].findStaleFiles ? other.agentDirectory : [])),
    ],
  };
  const entries: PlanEntry[] = [];
  try {
    for (const file of await pool.run("findStaleFiles", query, { signal }))
      entries.push(await planFile({ type: "other", ...directory, ...file }, snapshot));
  } catch (error) {
    if (error instanceof CancelledError) throw error;
    const message = `No stale file is deleted here, because a file that may need one cannot be read. ${toSkipReason(error).message}`;
    entries.push({ path: directory.agentDirectory, size: 0, skipReason: { code: "unreadable", message } });
  }
  return entries;
}

/** Adds to `plan` the deletions that do not come from sessions. */
export async function addFileDeletions(plan: Plan, snapshot: StoreSnapshot, context: FilePlanContext): Promise<Plan> {
  const { request, store } = plan;
  if (!request.policy.actions.includes("delete")) return plan;
  const entries = new Map(plan.entries.map(entry => [entry.path, entry]));
  const unresolved = new Set(plan.entries.flatMap(entry => (entry.session ? [] : entry.path)));
  for (const file of store.otherFiles.filter(({ path }) => unresolved.has(path))) {
    const isSelectable = isDeletableKind(file.kind);
    entries.set(
      file.path,
      isSelectable ? await planFile(file, snapshot) : { path: file.path, size: 0, skipReason: NOT_DELETABLE },
    );
    if (isSelectable) unresolved.delete(file.path);
  }
  // A job that removes a session also removes its stale copies.
  const movedAttachments = new Set(
    plan.entries.flatMap(
      ({ job, session }) => (job && !ACTIONS[job.kind].rewritesInPlace && session?.attachments) || [],
    ),
  );
  const directories =
    request.selection && unresolved.size === 0
      ? []
      : store.directories.filter(({ agent }) => AGENTS[agent].findStaleFiles);
  for (const directory of directories) {
    for (const entry of await planStaleFiles(directory, plan, snapshot, context)) {
      if (request.selection ? unresolved.has(entry.path) : !movedAttachments.has(entry.path))
        entries.set(entry.path, entry);
    }
  }
  return { ...plan, entries: [...entries.values()] };
}
