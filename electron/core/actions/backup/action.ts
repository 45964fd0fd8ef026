// Archives a session that its agent is about to delete, and does not remove its files.
import fs from "node:fs";
import { sumBy } from "../../../../shared/collections.ts";
import { EXPIRY_WARNING_DAYS } from "../../../../shared/overview.ts";
import { getFileId } from "../../files/file-state.ts";
import { toSeconds } from "../../files/temp-file.ts";
import type { Action } from "../../model/action.ts";
import type { Session } from "../../model/session.ts";
import { getActivitySkipReason, getIdleCutoffMs } from "../../sessions/activity.ts";
import { forecastCompression } from "../../sessions/forecast.ts";
import { getDiskSize } from "../../sessions/session.ts";
import { createArchiveJob, getFilesSkipReason } from "../archive/action.ts";
import { type ArchiveJob, CopyStore } from "../archive/store-copy.ts";
import { createSessionJob, recoverFromOutput } from "../job.ts";

/** An archive has the mtime that its transcript had. */
function isCurrent({ state, summary }: Session, session: Session, subagents: Session[]): boolean {
  return (
    state.mtimeMs === session.state.mtimeMs &&
    summary.archive?.transcriptBytes === session.state.size &&
    summary.archive.contentBytes >= sumBy([session, ...subagents], getDiskSize)
  );
}

export const backup: Action<ArchiveJob> = {
  createJob(session, _policy, snapshot) {
    const retentionDays = snapshot.getRetentionDays(session);
    if (retentionDays === undefined || session.parent || session.isArchived) return undefined;
    // The agent uses only the mtime, so an activation or a pin has no effect.
    if (session.state.mtimeMs > getIdleCutoffMs(retentionDays - EXPIRY_WARNING_DAYS, snapshot.nowMs)) return undefined;
    const subagents = snapshot.getSubagents(session);
    const copy = snapshot.getArchive(session);
    if (copy && isCurrent(copy, session, subagents)) return { code: "needless", message: "Its archive is current." };
    const reason =
      getFilesSkipReason(session, subagents) ??
      getActivitySkipReason("One of its subagents", subagents, 0, snapshot.nowMs);
    const forecastBytes = (copy?.state.size ?? 0) - forecastCompression(session, subagents).outputBytes;
    return reason ?? createArchiveJob("backup", session, subagents, Math.min(0, forecastBytes));
  },

  async executeJob(job, context) {
    const store = new CopyStore(job, context);
    const stat = await store.ensureArchive();
    const { atimeNs, mtimeNs } = store.entries[0].stat;
    // An archive that was not rewritten has an older mtime, and would be checked again by each run.
    fs.utimesSync(store.archivePath, toSeconds(atimeNs), toSeconds(mtimeNs));
    const result = {
      shrunkBytes: -store.grownBytes,
      freedBytes: -store.allocation.bytes,
      outputPath: store.archivePath,
      outputId: getFileId(stat),
    };
    context.markApplied(result);
    context.recordIntent(result);
  },

  recoverJob: recoverFromOutput,
  inverse: "restore",
  createInverseJob: copy => ({
    ...createSessionJob("restore", copy, copy.state.size),
    activePath: copy.activePath,
    discardsCopy: true,
  }),
  readCount: 1,
};
