import fs from "node:fs";
import { basename } from "node:path";
import { sumBy } from "../../../../shared/collections.ts";
import { getFileState } from "../../files/file-state.ts";
import { FileWalker } from "../../files/file-walker.ts";
import { pathExists } from "../../files/paths.ts";
import type { Action } from "../../model/action.ts";
import type { OtherFile } from "../../model/session.ts";
import { getActivitySkipReason } from "../../sessions/activity.ts";
import { getDiskSize, isCompressed } from "../../sessions/session.ts";
import { createSessionJob } from "../job.ts";
import type { DeleteJob } from "./delete-files.ts";

/** The approximate compression ratio of transcripts and logs in undo data. */
const UNDO_RATIO = 0.3;

export function* createFileJob({ path, agent, agentDirectory, kind }: OtherFile): Generator<undefined, DeleteJob> {
  const { identity } = getFileState(fs.lstatSync(path, { bigint: true }));
  const size = yield* new FileWalker().measureTree(path);
  const undoForecastBytes = kind === "blob" ? size : Math.round(size * UNDO_RATIO);
  const job = { path, agent, agentDirectory, title: basename(path), identity, size, undoForecastBytes };
  return { ...job, kind: "delete", forecastBytes: size, attachments: [], isSession: false };
}

export const deleteAction: Action<DeleteJob> = {
  createJob(session, { actions }, snapshot) {
    // No rule deletes a session, and neither does a run in which a deletion is the fallback for another action.
    if (!snapshot.isSelection || actions.length > 1) return undefined;
    if (session.parent) return { code: "unsupported", message: "It is deleted with the session that it belongs to." };
    const transcripts = [session, ...snapshot.getSubagents(session)];
    const reason =
      (session.state.isRegular ? undefined : session.state.linkSkipReason) ??
      snapshot.getAgentSkipReason(session, "delete") ??
      getActivitySkipReason("It", transcripts, 0, snapshot.nowMs) ??
      transcripts.map(transcript => snapshot.getLiveSkipReason(transcript, "delete")).find(Boolean);
    if (reason) return reason;
    const size = sumBy(transcripts, getDiskSize);
    const undoForecastBytes = isCompressed(session) ? size : Math.round(size * UNDO_RATIO);
    return {
      ...createSessionJob("delete", session, size),
      size,
      undoForecastBytes,
      attachments: session.attachments,
      isSession: true,
    };
  },
  executeJob: async (job, context) => (await import("./delete-files.ts")).deleteFiles(job, context),
  recoverJob: (file, result) => (pathExists(file) ? undefined : result),
  revertJob: async (record, job, context) => (await import("./revert-delete.ts")).revertDelete(record, job, context),
  removesSession: true,
  readCount: 1,
};
