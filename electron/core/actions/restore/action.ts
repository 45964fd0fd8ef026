import { sumBreakdown } from "../../../../shared/sessions.ts";
import { isTarArchive } from "../../agents/archive-paths.ts";
import { AGENTS } from "../../agents/registry.ts";
import { isFailure } from "../../files/errors.ts";
import type { Action } from "../../model/action.ts";
import { isCompressed } from "../../sessions/session.ts";
import { decompress, isCompressedInPlace } from "../compress/action.ts";
import { createSessionJob, recoverFromOutput, recoverMove } from "../job.ts";
import { type RestoreJob, restoreSession } from "./restore-session.ts";

export const restore: Action<RestoreJob> = {
  createJob(session, policy, snapshot) {
    if (isCompressedInPlace(session)) return decompress.createJob(session, policy, snapshot);
    const { isArchived, summary, state, activePath, agent } = session;
    if (isArchived && session.parent)
      return { code: "unsupported", message: "It is restored with the session that it belongs to." };
    if (!isArchived || !isCompressed(session)) return { code: "needless", message: "It is not archived." };
    if (summary.skipReason && isFailure(summary.skipReason)) return summary.skipReason;
    const contentBytes = summary.archive?.contentBytes ?? Math.max(state.size, sumBreakdown(summary.breakdown));
    const removedBytes = AGENTS[agent].getRetentionDays ? 0 : state.size;
    const job = { ...createSessionJob("restore", session, removedBytes - contentBytes), activePath };
    return snapshot.getAgentSkipReason(session, "restore") ?? job;
  },
  executeJob: (job, context) =>
    isCompressedInPlace(job) ? decompress.executeJob(job, context) : restoreSession(job, context),
  // A compressed file must be gone, but an archive can be kept.
  recoverJob: (path, result) => (isTarArchive(path) ? recoverFromOutput : recoverMove)(path, result),
  isReversal: true,
  readCount: 1,
};
