import path from "node:path";
import type { ActionKind } from "../../../../shared/runs.ts";
import { FileSkippedError } from "../../files/errors.ts";
import type { Action } from "../../model/action.ts";
import type { Job } from "../../model/job.ts";
import type { Session } from "../../model/session.ts";
import type { UndoRecord } from "../../model/undo.ts";
import { createSessionJob, recoverFromOutput } from "../job.ts";

export interface UndoJob extends Job {
  record: UndoRecord;
}

export function createUndoJob(record: UndoRecord, session: Session | undefined): UndoJob {
  const { agent, agentDirectory, restoredBytes } = record;
  const target = session
    ? createSessionJob("undo", session, -restoredBytes)
    : {
        path: record.path,
        agent,
        agentDirectory,
        title: path.basename(record.path),
        sessionKey: record.key || undefined,
        size: restoredBytes,
      };
  return { ...target, kind: "undo", identity: "", forecastBytes: -restoredBytes, record };
}

export const createUndoAction = (getAction: (kind: ActionKind) => Action | undefined): Action<UndoJob> => ({
  async executeJob(job, context) {
    const { kind } = job.record;
    const revertJob = getAction(kind)?.revertJob;
    if (!revertJob) throw new FileSkippedError("unsupported", `Undo data of kind "${kind}" needs a newer Ballast.`);
    await revertJob(job.record, job, context);
  },
  recoverJob: recoverFromOutput,
  jobSource: "undoData",
  isReversal: true,
  readCount: 1,
});
