// Threads and checkpoints of any store format, normalized for display.
import type { StepAddress, ThreadStatus } from "./graph-checkpoint.ts";
import type { RunTotals, RunView } from "./runs.ts";

/**
 * `unfinished` is a LangGraph head with a next node: a breakpoint, a crash or a live run, which the store does not
 * distinguish. `unreadable` also covers a step that its head lists but the store lacks.
 */
export type DisplayStatus = ThreadStatus | "unfinished" | "unreadable";

export interface ThreadSummary {
  threadId: string;
  /** Set for a subgraph. */
  parentThreadId?: string;
  /** The `note` of the latest step. */
  note?: string;
  /** The status of the latest step. */
  status: DisplayStatus;
  latestStep: number;
  /** 0 for an unreadable record, which may not be a thread. */
  stepCount: number;
  size: number;
  /** Epoch milliseconds, or 0 if unknown. */
  updatedAt: number;
  graph?: string;
  /** For one of Ballast's runs, the state of its latest step. */
  run?: Pick<RunView, "kind" | "isStoreRun"> &
    Pick<RunTotals, "planned" | "done" | "superseded" | "plannedSessions" | "doneSessions">;
}

export interface ThreadCursor {
  listId: string;
  revision: number;
}

/** The changes to a thread list since a cursor. */
export interface ThreadPage {
  /** If its `listId` differs from the request's, the list restarts from empty. */
  cursor: ThreadCursor;
  threads: ThreadSummary[];
  removedIds: string[];
  /** Threads that the next request returns without delay. */
  remainingCount: number;
}

export interface TaskGroup {
  node: string;
  taskCount: number;
}

export interface CheckpointSummary {
  id: string;
  parentId?: string;
  step: number;
  /** Changes whenever the checkpoint is rewritten. */
  revision: string;
  size: number;
  status: DisplayStatus;
  /** Epoch milliseconds. */
  createdAt?: number;
  next: TaskGroup[];
  /** The tasks that produced it. Only `ThreadDetail` has them. */
  ran?: TaskGroup[];
  /** What produced it, if no node did: "input", "edit" or "fork". */
  origin?: string;
  /** Above the thread's head: left by a rewind in old data. */
  isAbandoned?: boolean;
  /** The text of its error, or else of its questions. */
  note?: string;
}

export interface ThreadDetail {
  threadId: string;
  /** Changes whenever any other field does. */
  revision: string;
  headId: string;
  /** Oldest first. A large thread is read from its newest checkpoint, over several calls. */
  checkpoints: CheckpointSummary[];
  remainingCount: number;
  graph?: string;
  forkedFrom?: StepAddress;
}

export type CheckpointPage =
  | { type: "thread"; thread: ThreadDetail }
  | { type: "unreadable"; problem: RecordProblem }
  | { type: "unchanged" | "missing" };

/** Values cross IPC as JSON text, which is much cheaper to copy than objects. */
export interface NamedJson {
  name: string;
  json: string;
  size: number;
}

/** A checkpoint of any format, normalized for display. */
export interface CheckpointView extends CheckpointSummary {
  channels: NamedJson[];
  /** Every field except the state. */
  fields: NamedJson[];
  /** LangGraph: the output of the tasks that ran after it, by channel. */
  writes?: NamedJson[];
  /** LangGraph: the channels whose value is `{snapshot, writes}`, and those of them that lack pruned writes. */
  deltaChannels?: string[];
  incompleteChannels?: string[];
  /** The threads that its tasks may have started. */
  subgraphs: { threadId: string; label: string }[];
  questions: { reason: string; node: string; payload?: string }[];
  errors: { name: string; message: string }[];
  breakpoint?: { when: string; nodes: string[] };
  problem?: RecordProblem;
}

/** Why a record is unreadable, and the start of its text. */
export interface RecordProblem {
  message: string;
  excerpt: string;
}
