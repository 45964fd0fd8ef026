import type { ActionKind, RunKind } from "../../../shared/runs.ts";
import type { SkipReason } from "../../../shared/sessions.ts";
import type { PruneRules } from "../../../shared/thread-edits.ts";
import type { Job } from "./job.ts";
import type { Session, SessionLocation, Store, Summary } from "./session.ts";

/** The rules of a run. For each number, a larger value changes fewer sessions. */
export interface Policy {
  /** In order of preference: the first that has a job for a session is selected. */
  actions: ActionKind[];
  stripIdleDays: number;
  stripMinBytes: number;
  compressIdleDays: number;
  archiveIdleDays: number;
  /** The minimum that an archive must free. Without it, one may also increase disk usage. */
  archiveMinBytes?: number;
  retainNewestOverall: number;
  retainNewestPerProject: number;
  /** The newest sessions are retained only until they have been idle this long. Without it, they always are. */
  retainNewestDays?: number;
  keepsUndoData: boolean;
}

/** Everything that is needed to plan a run, and to plan it again when it resumes. */
export interface RunRequest {
  kind: RunKind;
  policy: Policy;
  directories: string[];
  /** The directories in the settings. A resume omits any that has been removed there since. */
  settingsDirectories: string[];
  /** The paths of the selected sessions. Without it, the rules select. */
  selection?: string[];
  /** For an undo, the run to reverse. Without it, the latest undo data of each selected session. */
  undoRun?: string;
  /** For a prune, whose `selection` is one LangGraph store. */
  pruneRules?: PruneRules;
  /** The run pauses with its plan until the user approves it. */
  needsReview: boolean;
}

/** How many top-level sessions of its agent directory, and of its project, are newer. */
export interface Rank {
  overall: number;
  inProject: number;
  isOldest: boolean;
  isOldestInProject: boolean;
}

/** The state of the whole store that the rules read. */
export interface StoreSnapshot {
  nowMs: number;
  /** The user selected the sessions, instead of leaving that to the rules. */
  isSelection: boolean;
  /** All transcripts below a top-level session. */
  getSubagents(session: Session): Session[];
  getRank(session: Session): Rank | undefined;
  /** The `.tar.zst` of a session that also exists outside the archive. */
  getArchive(session: Session): Session | undefined;
  /** After how many idle days its agent deletes it, if it does. */
  getRetentionDays(session: Session): number | undefined;
  isPinned(session: Session): boolean;
  /** The pins, and the agent's own rules. */
  getAgentSkipReason(session: SessionLocation & { summary: Summary }, action: ActionKind): SkipReason | undefined;
  getLiveSkipReason(session: SessionLocation, action: ActionKind): SkipReason | undefined;
}

export type PlanEntry = { path: string; size: number; session?: Session } & (
  | { job: Job; skipReason?: undefined }
  | { job?: undefined; skipReason: SkipReason }
);

/** One plan serves the button, the dialog, the dry run and the run. */
export interface Plan {
  readonly request: RunRequest;
  readonly entries: readonly PlanEntry[];
  readonly store: Store;
}
