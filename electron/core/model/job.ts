import type { ActionKind } from "../../../shared/runs.ts";
import type { AgentDirectory, SessionLocation } from "./session.ts";

/** One action on one file, with the action's own parameters in a subtype. A job on a checkpoint store has no agent. */
export interface Job extends Partial<AgentDirectory> {
  kind: ActionKind;
  path: string;
  title: string;
  /** Equal for a session and its subagents, so that they count once. Absent for a file that is no session. */
  sessionKey?: string;
  size: number;
  /** The identity of `path` in the plan. Empty where the action checks the content instead. */
  identity: string;
  /** The disk bytes that it is expected to free; negative if disk usage grows. */
  forecastBytes: number;
  /** The size of the undo data that it is expected to save. */
  undoForecastBytes?: number;
  /** The paths of the jobs that must have succeeded in the same run before it starts. */
  prerequisites?: string[];
}

/** A job in an agent directory, which the run locks. */
export type AgentJob = Job & SessionLocation;

export interface JobResult {
  /** The decrease in file lengths; negative if they grew. */
  shrunkBytes: number;
  /** The decrease in allocated bytes, undo data not counted. */
  freedBytes: number;
  /** The file that the job put in place, and its `getFileId`. They are the evidence for `recoverJob`. */
  outputPath: string;
  outputId: string;
  /** A message for the user about the result, in whole sentences. */
  note?: string;
}
