import pMap from "p-map";
import { sumBy } from "../../../shared/collections.ts";
import { getErrorMessage } from "../../../shared/format.ts";
import type { SkipReason } from "../../../shared/sessions.ts";
import { ACTIONS } from "../actions/registry.ts";
import type { UndoJob } from "../actions/undo/action.ts";
import type { removeUndoRecords } from "../actions/undo/undo-store.ts";
import { CancelledError } from "../files/errors.ts";
import type { Environment } from "../model/agent.ts";
import type { Job } from "../model/job.ts";
import type { OtherFile } from "../model/session.ts";
import type { TaskRunner } from "../model/worker.ts";
import { Batcher } from "../sessions/batcher.ts";
import type { executeJobs, JobReport } from "./execute-jobs.ts";
import { createDoneOutcome, createSkippedOutcome } from "./outcomes.ts";
import { RunLocks } from "./run-locks.ts";
import type { RunRecorder } from "./run-recorder.ts";

/** Each opens up to three descriptors, and some systems allow a process only 1,024. */
const MAX_CONCURRENT_JOBS = 256;

export interface ExecutorTasks {
  executeJobs: typeof executeJobs;
  removeUndoRecords: typeof removeUndoRecords;
}

export interface ExecutorOptions {
  pool: TaskRunner<ExecutorTasks>;
  environment: Environment;
  undoDirectory: string | undefined;
  signal?: AbortSignal;
  /** Receives the bytes that unfinished batches have processed. */
  onProgress(pendingBytes: number): void;
  onReport?(job: Job, report: JobReport): void;
}

type FinishedJob = JobReport & { job: Job };

const isUndoJob = (job: Job): job is UndoJob => ACTIONS[job.kind].jobSource === "undoData";

/** Executes jobs of any kind, under their directories' locks. */
export class Executor {
  readonly #recorder: RunRecorder;
  readonly #options: ExecutorOptions;
  readonly #locks: RunLocks;
  readonly #usedRecords: UndoJob["record"][] = [];
  readonly #withoutSpace: FinishedJob[] = [];
  #pendingBytes = 0;

  constructor(recorder: RunRecorder, options: ExecutorOptions) {
    this.#recorder = recorder;
    this.#options = options;
    this.#locks = new RunLocks(options.environment);
  }

  /** Returns the jobs that failed for lack of space. */
  async execute(jobs: readonly Job[], otherFiles: readonly OtherFile[]): Promise<Job[]> {
    using locks = this.#locks;
    try {
      await locks.removeStaleFiles(otherFiles);
      const { runnable = [], lockedOut = [] } = Object.groupBy(jobs, job =>
        locks.acquire(job) ? "lockedOut" : "runnable",
      );
      await this.#recordOutcomes(lockedOut.map(job => ({ job, reason: locks.acquire(job) })));
      // Largest first, so that no thread is left with a large file at the end.
      runnable.sort((a, b) => b.size - a.size);
      // Undo data can apply to a session that another job restores.
      await this.#executeBatches(runnable.filter(job => !isUndoJob(job)));
      await this.#executeBatches(runnable.filter(isUndoJob));
      await this.#retryWithoutSpace();
      await this.#recordOutcomes(this.#withoutSpace);
      return this.#withoutSpace.map(({ job }) => job);
    } finally {
      const used = this.#usedRecords.map(({ file, path }) => ({ file, path }));
      if (used.length > 0) await this.#options.pool.run("removeUndoRecords", used);
    }
  }

  async #executeBatches(jobs: readonly Job[]): Promise<void> {
    const { pool, signal } = this.#options;
    const batches: Job[][] = [];
    const batcher = new Batcher<Job>(batch => batches.push(batch), Math.floor(MAX_CONCURRENT_JOBS / pool.capacity));
    for (const job of jobs) batcher.add(job, job.size);
    batcher.flush();
    // Every batch is awaited, also after a cancel, because the locks must outlast the last swap.
    await pMap(batches, batch => this.#executeBatch(batch), { concurrency: pool.capacity });
    if (signal?.aborted) throw new CancelledError();
  }

  /** Each finished job frees space, so the others are retried, smallest first. One at a time is the last resort. */
  async #retryWithoutSpace(): Promise<void> {
    for (let isSerial = false; this.#withoutSpace.length > 0;) {
      const jobs = this.#withoutSpace
        .splice(0)
        .map(({ job }) => job)
        .sort((a, b) => a.size - b.size);
      if (!isSerial) await this.#executeBatches(jobs);
      else for (const job of jobs) await this.#executeBatches([job]);
      const isStalled = this.#withoutSpace.length === jobs.length;
      if (isStalled && isSerial) return;
      isSerial = isStalled;
    }
  }

  async #executeBatch(jobs: Job[]): Promise<void> {
    const { pool, signal, environment, undoDirectory, onProgress, onReport } = this.#options;
    const size = sumBy(jobs, job => job.size);
    const bytesToRead = sumBy(jobs, job => job.size * ACTIONS[job.kind].readCount);
    let creditedBytes = 0;
    const addProgress = (byteCount: number): void => {
      const credit = Math.min(size - creditedBytes, (byteCount * size) / Math.max(1, bytesToRead));
      creditedBytes += credit;
      this.#pendingBytes += credit;
      onProgress(this.#pendingBytes);
    };
    const agentDirectories = this.#locks.lockedDirectories;
    const batch = {
      jobs,
      environment,
      agentDirectories,
      undoDirectory,
      journalDirectory: this.#recorder.journal.directory,
    };
    const reports = await pool.run("executeJobs", batch, { signal, onProgress: addProgress }).catch(error => {
      const reason: SkipReason = {
        code: "error",
        message: `The worker failed while processing it: ${getErrorMessage(error)}`,
      };
      this.#recorder.hasLostReports ||= !(error instanceof CancelledError) || creditedBytes > 0;
      return jobs.map((): JobReport => (error instanceof CancelledError ? {} : { reason }));
    });
    this.#pendingBytes -= creditedBytes;
    const finished: FinishedJob[] = [];
    for (const [index, job] of jobs.entries()) {
      const { result, reason } = reports[index];
      onReport?.(job, reports[index]);
      if (isUndoJob(job) && (result || reason?.code === "needless")) this.#usedRecords.push(job.record);
      (!result && reason?.code === "full" ? this.#withoutSpace : finished).push({ job, result, reason });
    }
    await this.#recordOutcomes(finished);
  }

  async #recordOutcomes(finished: readonly FinishedJob[]): Promise<void> {
    const reported = finished.filter(({ result, reason }) => result ?? reason);
    if (reported.length === 0) return;
    const outcomes = reported.flatMap(({ job, result, reason }) =>
      result ? createDoneOutcome(job, result, reason) : reason ? createSkippedOutcome(job, reason) : [],
    );
    await this.#recorder.addOutcomes(
      outcomes,
      sumBy(reported, ({ job }) => job.size),
    );
    this.#options.onProgress(this.#pendingBytes);
  }
}
