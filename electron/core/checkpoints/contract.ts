import type { GraphCheckpoint } from "../../../shared/graph-checkpoint.ts";

type Awaitable<Value> = Value | Promise<Value>;

export interface GraphCheckpointer {
  /** Stores a step, after discarding that step and all above it: they belong to a timeline that was rewound. */
  put(checkpoint: GraphCheckpoint): Awaitable<void>;
  /** Returns `step`, or the latest step if it is omitted. */
  get(threadId: string, step?: number): Awaitable<GraphCheckpoint | undefined>;
  /** Newest first. */
  history(threadId: string, limit?: number): Awaitable<GraphCheckpoint[]>;
  delete(threadId: string): Awaitable<void>;
  threadIds(): Awaitable<string[]>;
}

export interface CheckpointerOptions {
  /** Steps kept in each thread; the lowest are evicted first. 50 by default, and `Infinity` keeps all. */
  maxPerThread?: number;
}

export const DEFAULT_MAX_PER_THREAD = 50;
export const DEFAULT_HISTORY_LIMIT = 20;

export function validateLimit(name: string, limit: number): number {
  if (!(limit >= 1)) throw new RangeError(`${name} must be at least 1, not ${limit}.`);
  return Math.floor(limit);
}

/** The ascending steps of a thread after a put at `step`. */
export const getStepsAfterPut = (steps: number[], step: number, limit: number): number[] =>
  [...steps.filter(earlier => earlier < step), step].slice(-limit);

export const selectNewest = (steps: number[], limit: number): number[] =>
  steps.toReversed().slice(0, Math.max(0, limit));
