import type { SkipReason } from "../../../shared/sessions.ts";
import { ACTIONS } from "../actions/registry.ts";
import { UndoFileWriter } from "../actions/undo/undo-writer.ts";
import { CancelledError, toSkipReason } from "../files/errors.ts";
import type { JobContext } from "../model/action.ts";
import type { Environment } from "../model/agent.ts";
import type { Job, JobResult } from "../model/job.ts";
import type { Summary } from "../model/session.ts";
import type { WorkerContext } from "../model/worker.ts";
import { appendItems } from "./journal.ts";
import { createDoneOutcome } from "./outcomes.ts";

export interface JobBatch {
  jobs: Job[];
  environment: Environment;
  agentDirectories: string[];
  journalDirectory: string;
  /** Without it, no undo data is saved. */
  undoDirectory: string | undefined;
}

/** With neither `result` nor `reason`, the job was cancelled. With both, it failed after it took effect. */
export interface JobReport {
  result?: JobResult;
  reason?: SkipReason;
  summary?: Summary;
}

function recordIntent(journalDirectory: string, job: Job, result: JobResult): void {
  try {
    appendItems(journalDirectory, "intents", [createDoneOutcome(job, result)]);
  } catch {
    // Only the totals of a killed run depend on it, and a full disk must not stop the job.
  }
}

/** A worker task. The jobs' syncs overlap, and each job fails on its own. */
export async function executeJobs(batch: JobBatch, worker: WorkerContext): Promise<JobReport[]> {
  const { jobs, environment, agentDirectories, journalDirectory, undoDirectory } = batch;
  const staged = jobs.map(() => Promise.withResolvers<void>());
  const allStaged = Promise.all(staged.map(({ promise }) => promise));
  const undoWriter = undoDirectory ? new UndoFileWriter(undoDirectory, allStaged, worker) : undefined;

  const executeJob = async (job: Job, index: number): Promise<JobReport> => {
    const report: JobReport = {};
    const release = await worker.mutex.acquire();
    const context: JobContext = {
      ...worker,
      environment,
      agentDirectories,
      undoWriter,
      releaseMutex(): void {
        release();
        staged[index].resolve();
      },
      recordIntent: result => recordIntent(journalDirectory, job, result),
      markApplied: result => Object.assign(report, { result }),
      reportSummary: summary => Object.assign(report, { summary }),
    };
    try {
      worker.onProgress(0);
      await ACTIONS[job.kind].executeJob(job, context);
    } catch (error) {
      if (!(error instanceof CancelledError)) report.reason = toSkipReason(error);
    } finally {
      context.releaseMutex();
    }
    return report;
  };

  const reports = await Promise.all(jobs.map(executeJob));
  await undoWriter?.close(new Set(jobs.flatMap((job, index) => (reports[index].result ? job.path : []))));
  return reports;
}
