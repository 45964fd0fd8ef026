import type { AgentId } from "./agents.ts";
import { sumBy } from "./collections.ts";

/** The categories of a store's bytes. `other` is whatever could not be read as a transcript. */
export const BYTE_KINDS = {
  replay: "Replay data",
  toolResults: "Tool results",
  conversation: "Conversation",
  compactions: "Compactions",
  extension: "Extension data",
  events: "Events",
  artifacts: "Artifacts",
  archived: "Archived",
  other: "Not readable",
} as const;

export type ByteKind = keyof typeof BYTE_KINDS;
export type Breakdown = Record<ByteKind, number>;

export const createBreakdown = (): Breakdown => ({
  replay: 0,
  toolResults: 0,
  conversation: 0,
  compactions: 0,
  extension: 0,
  events: 0,
  artifacts: 0,
  archived: 0,
  other: 0,
});

export const sumBreakdown = (breakdown: Breakdown): number => sumBy(Object.values(breakdown), Number);

export function addBreakdown(total: Breakdown, part: Breakdown): Breakdown {
  for (const kind in part) total[kind as ByteKind] += part[kind as ByteKind];
  return total;
}

/** The kinds of reason to skip a file, each with a short label. */
export const SKIP_REASON_LABELS = {
  clean: "Nothing to strip",
  needless: "Nothing to do",
  small: "Too little to free",
  fresh: "Recently used",
  live: "Agent running",
  locked: "Locked",
  changed: "Changed",
  link: "Linked file",
  unsupported: "Left alone",
  unreadable: "Unreadable",
  full: "Disk full",
  error: "Failed",
  pinned: "Pinned",
  // Only in the journals of release 0.1.
  unfinished: "Unfinished",
  newest: "Among the newest",
  archived: "Archived",
} as const;

export interface SkipReason {
  code: keyof typeof SKIP_REASON_LABELS;
  /** A whole sentence, in plain words. */
  message: string;
  /** The paths of the sessions that depend on this one. The reason ends with their deletion. */
  dependentPaths?: string[];
}

export const SESSION_ACTIONS = ["strip", "compress", "archive", "restore", "delete"] as const;
export type SessionAction = (typeof SESSION_ACTIONS)[number];

export interface ActionForecast {
  /** The disk bytes that it is expected to free; below 0 if disk usage grows. */
  bytes: number;
  /** Absent if it can run now. */
  skipReason?: SkipReason;
}

export interface SessionRow {
  /** Opaque. It is stable across scans, an archive and a restore. */
  id: string;
  /** The agent's own id; empty when unknown. */
  sessionId: string;
  /** For a subagent or a fork, the row of its top-most ancestor. */
  parentId?: string;
  /** It is archived and deleted with its parent, and is not counted as a session. A fork is. */
  isSubagent: boolean;
  /** For display only: no call takes a path. */
  path: string;
  /** The title, else the first prompt, else the file's name. */
  title: string;
  /** The header's `cwd`; empty when unknown. */
  project: string;
  agent?: AgentId;
  model?: string;
  /** A sentence that names the damaged line, and what a resume loses. */
  damage?: string;
  lastActiveMs: number;
  /** Bytes on disk: the file and its artifacts, without subagent transcripts, which have their own rows. */
  size: number;
  /** Adds up to `size`. */
  breakdown: Breakdown;
  archived: boolean;
  /** It is an archive of a session that also exists. */
  isBackup?: boolean;
  isCompressed: boolean;
  /** Its action in the clean-up plan. With a `skipReason`, `bytes` is what it would free without that rule. */
  cleanup?: ActionForecast & { kind: SessionAction | "backup" };
  /** What each action that applies to it would do if it were selected. Empty until the scan has ended. */
  actions: Partial<Record<SessionAction, ActionForecast>>;
  /** Whether undo data exists for it. */
  undoable: boolean;
  /** Pinned in Ballast or in its agent. Ballast cannot remove the agent's pin. */
  isPinned: boolean;
}

export interface LiveAgent {
  agent: AgentId;
  /** Absent when the list of processes could not be read, which counts as a live omp. */
  pid?: number;
}

export interface FileProblem {
  path: string;
  message: string;
}

export const formatProblem = ({ path, message }: FileProblem): string => `${path}: ${message}`;
