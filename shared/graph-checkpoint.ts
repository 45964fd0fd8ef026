// A graph checkpoint as nexus-ai-pro stores it.

export const THREAD_STATUSES = ["running", "awaiting_input", "completed", "failed", "interrupted"] as const;
export type ThreadStatus = (typeof THREAD_STATUSES)[number];

/** The `metadata.graph` of the threads that Ballast writes for its runs. */
export const OWN_GRAPH = "ballast";

export interface GraphTask {
  id: string;
  node: string;
  input?: unknown;
}

/** A question that a node asked, and that the thread waits on. */
export interface GraphInterrupt {
  reason: string;
  payload?: unknown;
  id?: string;
  node: string;
  taskId?: string;
  step: number;
  index: number;
  requestedAt: string;
}

/** A full snapshot of a graph after one step. Fields that are not named here are stored and returned unchanged. */
export interface GraphCheckpoint<State = Record<string, unknown>> {
  threadId: string;
  step: number;
  /** JSON values by channel name. */
  state: State;
  /** The nodes that produce the following step. */
  next: string[];
  status: ThreadStatus;
  createdAt: string;
  /** Absent in schema 1. */
  version?: 2;
  /** Schema 2: `<threadId>:<step>`. */
  id?: string;
  tasks?: GraphTask[];
  /** Schema 1 only. */
  interrupt?: GraphInterrupt;
  interrupts?: GraphInterrupt[];
  /** Of a halted step: the tasks that are done, their routes, and answers by question id. */
  completed?: unknown;
  gotos?: unknown;
  resolved?: Record<string, unknown>;
  recovered?: unknown;
  drained?: unknown;
  error?: { name: string; message: string };
  breakpoint?: { when: "before" | "after"; nodes: string[] };
  metadata?: { graph?: string; forkedFrom?: StepAddress; [name: string]: unknown };
}

export interface StepAddress {
  threadId: string;
  step: number;
}
