import type { AgentId } from "./agents.ts";
import type { OtherFileRow } from "./other-files.ts";
import type { PlanSummary, RunKind } from "./runs.ts";
import type { FileProblem, LiveAgent } from "./sessions.ts";

/** Sums of file lengths, each file once. */
export interface DiskUsage {
  /** Sessions and other files. */
  agentBytes: Partial<Record<AgentId, number>>;
  /** Ballast's data directory, undo data included. */
  ownBytes: number;
  /** Absent if it cannot be read. */
  freeBytes?: number;
  /** The size of all other files, and the number of rows that they make. */
  otherBytes: number;
  otherRowCount: number;
  /** The largest of those rows, largest first. */
  otherRows: OtherFileRow[];
}

/** A session is reported this many days before its agent deletes it. */
export const EXPIRY_WARNING_DAYS = 7;

/** Sessions that their agent is about to delete, and that have no archived copy. */
export interface Expiry {
  agent: AgentId;
  retentionDays: number;
  sessionCount: number;
}

/** What is known about the store apart from its rows. */
export interface Overview {
  scanning: boolean;
  /** Bytes of transcripts read so far, and found so far. */
  scannedBytes: number;
  foundBytes: number;
  /** Every directory that was searched. */
  directories: { path: string; exists: boolean }[];
  /** Directories that could not be read, and the like. */
  problems: FileProblem[];
  /** Set while the settings file cannot be read, which stops every change. */
  settingsProblem?: FileProblem;
  /** What each button that runs by the rules would do. */
  plans: Partial<Record<RunKind, PlanSummary>>;
  /** `plans` is outdated, and is being replaced without a scan. */
  isReplanning: boolean;
  expiries: Expiry[];
  /** The agents that may have a session open. Those rows have the reason code `live`. */
  liveAgents: LiveAgent[];
  undoBytes: number;
  /** Measured after the rows are sent, so it is absent at first, and lags behind a rescan. */
  usage?: DiskUsage;
  samples: boolean;
}

export const EMPTY_OVERVIEW: Overview = {
  scanning: true,
  scannedBytes: 0,
  foundBytes: 0,
  directories: [],
  problems: [],
  plans: {},
  isReplanning: false,
  expiries: [],
  liveAgents: [],
  undoBytes: 0,
  samples: false,
};
