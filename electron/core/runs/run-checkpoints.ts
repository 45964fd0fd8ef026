import { getErrorMessage } from "../../../shared/format.ts";
import type { GraphCheckpoint } from "../../../shared/graph-checkpoint.ts";
import { type RunState, serializeTotals } from "./journal-format.ts";
import { getRunKind } from "./run-id.ts";

export interface CheckpointSink {
  put(checkpoint: GraphCheckpoint): Promise<void>;
}

/** Contains only numbers. The run's own error can name a path, so only the journal stores it. */
function createCheckpoint(
  threadId: string,
  { step, status, totals, noSpaceCount, isStoreRun }: RunState,
  next?: string,
): GraphCheckpoint {
  const kind = getRunKind(threadId);
  const createdAt = new Date().toISOString();
  const payload = { files: totals.planned, bytes: totals.plannedBytes, forecastBytes: totals.forecastBytes };
  const question = { id: `review:${step}:0`, node: "review", step, index: 0, requestedAt: createdAt };
  const error = {
    name: "RunFailed",
    message: noSpaceCount > 0 ? "The disk is full." : "The run's journal has the cause.",
  };
  return {
    version: 2,
    id: `${threadId}:${step}`,
    threadId,
    step,
    status,
    createdAt,
    state: { kind, isStoreRun, ...serializeTotals(totals) },
    next: next ? [next] : [],
    tasks: next ? [{ id: next, node: next }] : [],
    interrupts: status === "awaiting_input" ? [{ ...question, reason: `Go ahead with this ${kind}?`, payload }] : [],
    ...(status === "failed" && { error }),
    metadata: { graph: "ballast", runId: threadId },
  };
}

/** Sends a run's steps to the checkpointer in the background, so that a slow one never delays the work. */
export class CheckpointQueue {
  readonly #runId: string;
  readonly #sink: CheckpointSink;
  readonly #unsent: GraphCheckpoint[] = [];
  #sending: Promise<void> | undefined;
  #error: string | undefined;

  constructor(runId: string, sink: CheckpointSink) {
    this.#runId = runId;
    this.#sink = sink;
  }

  add(state: RunState, next: string | undefined): void {
    this.#unsent.push(createCheckpoint(this.#runId, state, next));
  }

  startSending(): void {
    this.#sending ??= this.#sendAll();
  }

  /** Sends the rest, with one retry, and returns a warning if any attempt failed. */
  async flush(): Promise<string | undefined> {
    const hasFailedBefore = this.#error !== undefined;
    await (this.#sending ?? this.#sendAll());
    if (!hasFailedBefore && this.#unsent.length > 0) await this.#sendAll();
    return (
      this.#error && (this.#unsent.length > 0 ? "Steps of this run are missing from the Timeline. " : "") + this.#error
    );
  }

  async #sendAll(): Promise<void> {
    try {
      for (await Promise.resolve(); this.#unsent.length > 0; this.#unsent.shift())
        await this.#sink.put(this.#unsent[0]);
    } catch (error) {
      this.#error = getErrorMessage(error);
    }
    this.#sending = undefined;
  }
}
