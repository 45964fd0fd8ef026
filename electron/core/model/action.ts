import type { ActionKind } from "../../../shared/runs.ts";
import type { SkipReason } from "../../../shared/sessions.ts";
import type { Environment } from "./agent.ts";
import type { Job, JobResult } from "./job.ts";
import type { Policy, StoreSnapshot } from "./plan.ts";
import type { Session, Summary } from "./session.ts";
import type { UndoRecord, UndoWriter } from "./undo.ts";
import type { WorkerContext } from "./worker.ts";

export interface JobContext extends WorkerContext {
  environment: Environment;
  /** The agent directories that the run has locked. */
  agentDirectories: string[];
  /** Absent if the run keeps no undo data. */
  undoWriter: UndoWriter | undefined;
  /** A job starts with `mutex` held. It calls this once only disk syncs remain, so that those of several jobs overlap. */
  releaseMutex(): void;
  /** Journals the result ahead of the change, so that a killed run can recover it. */
  recordIntent(result: JobResult): void;
  /** Marks the change as committed: if the job throws afterwards, it still counts as done. A rollback passes `undefined`. */
  markApplied(result: JobResult | undefined): void;
  /** Reports the summary of a transcript that the job scanned. */
  reportSummary(summary: Summary): void;
}

export interface Action<TJob extends Job = Job> {
  /**
   * A pure function, which returns `undefined` if the action does not apply to this kind of session. Absent for an
   * action with a `jobSource`.
   */
  createJob?(session: Session, policy: Policy, snapshot: StoreSnapshot): TJob | SkipReason | undefined;
  /** Set if its jobs do not come from sessions. It selects the planner. */
  jobSource?: "undoData" | "checkpointStore";
  /** Whether `createJob` works on this session without its summary, so that a run need not read it twice. */
  canDeferScan?(session: Session, policy: Policy, nowMs: number, hasPins: boolean): boolean;
  /** Runs on a worker. It calls `markApplied`, or throws and leaves the session unchanged. */
  executeJob(job: TJob, context: JobContext): Promise<void>;
  /** Returns `result` if the disk shows that the job on `path` is in effect now. */
  recoverJob(path: string, result: JobResult): JobResult | undefined;
  /** The action that reverses it without undo data. */
  inverse?: ActionKind;
  /** Replaces the `createJob` of that action. `output` is the file that the job wrote. */
  createInverseJob?(output: Session): Job;
  /** Reverses a job from the undo data that it saved, on the same terms as `executeJob`. */
  revertJob?(record: UndoRecord, job: Pick<TJob, keyof Job>, context: JobContext): Promise<void>;
  /** A job rewrites one transcript at its path, and moves no attachment. */
  rewritesInPlace?: boolean;
  /** A job removes the session with its subagents, which then need no job of their own. A pin prevents it. */
  removesSession?: boolean;
  /** It reverses other actions. It ignores pins, is not itself undone, and its sessions count as active afterwards. */
  isReversal?: boolean;
  /** How many times it reads `size` bytes, for the progress bar. */
  readCount: number;
}
