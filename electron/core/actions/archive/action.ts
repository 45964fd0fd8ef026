import fs from "node:fs";
import path from "node:path";
import { sumBy } from "../../../../shared/collections.ts";
import type { ActionKind } from "../../../../shared/runs.ts";
import type { SkipReason } from "../../../../shared/sessions.ts";
import { getTarArchivePath } from "../../agents/archive-paths.ts";
import { AGENTS } from "../../agents/registry.ts";
import { isFailure } from "../../files/errors.ts";
import { getAncestors, listPaths, pathExists } from "../../files/paths.ts";
import type { Action } from "../../model/action.ts";
import type { Policy, StoreSnapshot } from "../../model/plan.ts";
import type { Session } from "../../model/session.ts";
import { getActivitySkipReason } from "../../sessions/activity.ts";
import { BLOCK_BYTES, forecastCompression } from "../../sessions/forecast.ts";
import { getActivePath, getDiskSize, isCompressed } from "../../sessions/session.ts";
import { createSessionJob, recoverMove } from "../job.ts";
import { archiveSession, NO_SMALLER, removeArchivedAttachments } from "./archive-session.ts";
import { listEntries } from "./entries.ts";
import type { ArchiveJob } from "./store-copy.ts";

/** Why the files of a session cannot be put in an archive, whatever its age. */
export function getFilesSkipReason(session: Session, subagents: Session[]): SkipReason | undefined {
  const { isArchived, parent, moveSkipReason, state } = session;
  if (isArchived || isCompressed(session))
    return { code: "archived", message: `It is already ${isArchived ? "archived" : "compressed"}.` };
  if (parent) return { code: "unsupported", message: "It is archived with the session that it belongs to." };
  const [own, ...nested] = [session, ...subagents].map(({ summary: { skipReason } }) =>
    skipReason && isFailure(skipReason) ? skipReason : undefined,
  );
  const unreadable: SkipReason = { code: "unsupported", message: "One of its subagents cannot be read." };
  return moveSkipReason ?? state.linkSkipReason ?? own ?? (nested.some(Boolean) ? unreadable : undefined);
}

export function createArchiveJob(
  kind: ActionKind,
  session: Session,
  subagents: Session[],
  forecast: number,
): ArchiveJob {
  const { activePath, attachments } = session;
  const transcripts = [session, ...subagents].map(({ path, state, summary, isDeferred }) => ({
    path,
    identity: state.identity,
    summary: isDeferred ? undefined : summary,
  }));
  const size = sumBy([session, ...subagents], getDiskSize);
  return { ...createSessionJob(kind, session, forecast), size, activePath, attachments, transcripts };
}

function getNewestSkipReason(session: Session, policy: Policy, snapshot: StoreSnapshot): SkipReason | undefined {
  const { retainNewestOverall: overall, retainNewestPerProject: inProject, retainNewestDays: days } = policy;
  if (snapshot.isSelection || (days !== undefined && !getActivitySkipReason("It", [session], days, snapshot.nowMs)))
    return undefined;
  const rank = snapshot.getRank(session);
  if (rank && rank.overall < overall) return { code: "newest", message: `It is among the ${overall} newest sessions.` };
  if (!rank || rank.inProject >= inProject) return undefined;
  const subject = inProject === 1 ? "the newest session" : `among the ${inProject} newest sessions`;
  return { code: "newest", message: `It is ${subject} of its project.` };
}

/** The oldest session is the first to be archived, so the new directories count for it. */
function forecastDirectories(session: Session, snapshot: StoreSnapshot): number {
  const { isOldestInProject, isOldest } = snapshot.getRank(session) ?? {};
  if (!isOldestInProject) return 0;
  const parents = getAncestors(getTarArchivePath(session.agentDirectory, session.path));
  return sumBy(parents.take(isOldest ? 3 : 1), parent => !fs.existsSync(parent)) * BLOCK_BYTES;
}

/** A run that was killed after it removed a transcript leaves attachments that are no newer than the archive. */
function createCleanupJob(session: Session): ArchiveJob | undefined {
  const { activePath, agentDirectory, summary } = session;
  const { attachments: names = [], latestMtimeMs = 0 } = summary.archive ?? {};
  const attachments = names.map(name => path.join(agentDirectory, name));
  try {
    if (!attachments.some(pathExists) || pathExists(activePath)) return undefined;
    const stale = listEntries(agentDirectory, attachments).filter(({ type, path, mtimeUs }) =>
      type === "directory" ? listPaths(path).length === 0 : mtimeUs / 1_000 <= latestMtimeMs,
    );
    const forecastBytes = sumBy(stale, entry => entry.size);
    const job = { ...createSessionJob("archive", session, forecastBytes), activePath, attachments, transcripts: [] };
    return stale.length > 0 ? job : undefined;
  } catch {
    return undefined; // The scan reports what cannot be read.
  }
}

export const archive: Action<ArchiveJob> = {
  createJob(session, policy, snapshot) {
    if (AGENTS[session.agent].losslessAction !== "archive") return undefined;
    const cleanupJob = createCleanupJob(session);
    if (cleanupJob) return cleanupJob;
    if (!snapshot.isSelection && (session.parent || session.isArchived)) return undefined;
    const subagents = snapshot.getSubagents(session);
    const idleDays = snapshot.isSelection ? 0 : policy.archiveIdleDays;
    const reason =
      getFilesSkipReason(session, subagents) ??
      snapshot.getAgentSkipReason(session, "archive") ??
      getActivitySkipReason("It", [session], idleDays, snapshot.nowMs) ??
      getActivitySkipReason("One of its subagents", subagents, idleDays, snapshot.nowMs) ??
      getNewestSkipReason(session, policy, snapshot) ??
      [session, ...subagents].map(transcript => snapshot.getLiveSkipReason(transcript, "archive")).find(Boolean);
    if (reason) return reason;
    if (session.isDeferred) return createArchiveJob("archive", session, subagents, 0);
    // An earlier archive is replaced.
    const freedBytes =
      forecastCompression(session, subagents).freedBytes + (snapshot.getArchive(session)?.state.size ?? 0);
    const minShrunkBytes = snapshot.isSelection ? undefined : policy.archiveMinBytes;
    if (minShrunkBytes !== undefined && freedBytes < minShrunkBytes) return NO_SMALLER;
    return {
      ...createArchiveJob("archive", session, subagents, freedBytes - forecastDirectories(session, snapshot)),
      minShrunkBytes,
    };
  },
  // The pins and the newest rule depend on the summaries.
  canDeferScan: (session, policy, nowMs, hasPins) =>
    !hasPins &&
    policy.retainNewestOverall + policy.retainNewestPerProject === 0 &&
    AGENTS[session.agent].losslessAction === "archive" &&
    !getFilesSkipReason({ ...session, parent: undefined }, []) &&
    !getActivitySkipReason("It", [session], policy.archiveIdleDays, nowMs),
  executeJob: (job, context) =>
    (job.path === job.activePath ? archiveSession : removeArchivedAttachments)(job, context),
  recoverJob: (path, result) => recoverMove(getActivePath(path), result),
  inverse: "restore",
  removesSession: true,
  readCount: 1,
};
