import type { GraphCheckpoint } from "../../../shared/graph-checkpoint.ts";
import {
  type CheckpointerOptions,
  DEFAULT_HISTORY_LIMIT,
  DEFAULT_MAX_PER_THREAD,
  type GraphCheckpointer,
  getStepsAfterPut,
  selectNewest,
  validateLimit,
} from "./contract.ts";
import { assertValidKey } from "./serialize.ts";

export interface MemoryCheckpointerOptions extends CheckpointerOptions {
  /** Threads kept; the least recently written is evicted first. 1,000 by default, and `Infinity` keeps all. */
  maxThreads?: number;
}

/** Synchronous and not persistent. Checkpoints are copied in and out with `structuredClone`. */
export class MemoryGraphCheckpointer implements GraphCheckpointer {
  /** Threads in the order of their last write, each with its steps in ascending order. */
  readonly #threads = new Map<string, Map<number, GraphCheckpoint>>();
  readonly #maxPerThread: number;
  readonly #maxThreads: number;

  constructor({ maxPerThread = DEFAULT_MAX_PER_THREAD, maxThreads = 1_000 }: MemoryCheckpointerOptions = {}) {
    this.#maxPerThread = validateLimit("maxPerThread", maxPerThread);
    this.#maxThreads = validateLimit("maxThreads", maxThreads);
  }

  put(checkpoint: GraphCheckpoint): void {
    assertValidKey(checkpoint);
    const copy = structuredClone(checkpoint);
    const { threadId, step } = checkpoint;
    const steps = this.#threads.get(threadId) ?? new Map<number, GraphCheckpoint>();
    const kept = new Set(getStepsAfterPut([...steps.keys()], step, this.#maxPerThread));
    for (const stored of steps.keys()) if (!kept.has(stored)) steps.delete(stored);
    this.#threads.delete(threadId);
    this.#threads.set(threadId, steps.set(step, copy));
    if (this.#threads.size > this.#maxThreads) {
      const [oldest] = this.#threads.keys();
      this.#threads.delete(oldest);
    }
  }

  get(threadId: string, step = this.#getSteps(threadId).at(-1)): GraphCheckpoint | undefined {
    return step === undefined ? undefined : structuredClone(this.#threads.get(threadId)?.get(step));
  }

  history(threadId: string, limit = DEFAULT_HISTORY_LIMIT): GraphCheckpoint[] {
    return selectNewest(this.#getSteps(threadId), limit).flatMap(step => this.get(threadId, step) ?? []);
  }

  delete(threadId: string): void {
    this.#threads.delete(threadId);
  }

  /** By last write, oldest first. */
  threadIds(): string[] {
    return [...this.#threads.keys()];
  }

  #getSteps(threadId: string): number[] {
    return [...(this.#threads.get(threadId)?.keys() ?? [])];
  }
}
