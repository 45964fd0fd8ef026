import { hash } from "node:crypto";
import type { CheckpointPage, CheckpointSummary, ThreadDetail } from "../../../../shared/threads.ts";
import { readEntries, readSizes, streamEntries } from "../batches.ts";
import { getStepId, type HeadEntry } from "../layout.ts";
import type { BatchOperations } from "../stores/operation-store.ts";
import { describeProblem, getOrigin, summarizeStep } from "./record-views.ts";

const STEPS_PER_CALL = 1_000;
const BYTES_PER_CALL = 4_000_000;

/** Polls one thread. While it is unchanged only its head is read, and after a write only the changed steps. */
export class ThreadFollower {
  readonly #store: BatchOperations;
  #cache: { headText: string | undefined; thread: ThreadDetail } | undefined;

  constructor(store: BatchOperations) {
    this.#store = store;
  }

  async listCheckpoints(threadId: string, knownRevision?: string): Promise<CheckpointPage> {
    const [head] = await readEntries(this.#store, [threadId]);
    if (head.type === "unreadable") return { type: "unreadable", problem: describeProblem(head) };
    if (head.type !== "head" || head.head.steps.length === 0) return { type: "missing" };
    const previous = this.#cache?.thread.threadId === threadId ? this.#cache.thread : undefined;
    const isUnchanged = this.#cache?.headText === head.text;
    const thread =
      isUnchanged && previous?.remainingCount === 0 ? previous : await this.#readDetail(head, previous, isUnchanged);
    this.#cache = { headText: head.text, thread };
    return thread.revision === knownRevision ? { type: "unchanged" } : { type: "thread", thread };
  }

  async #readDetail(entry: HeadEntry, previous: ThreadDetail | undefined, isUnchanged: boolean): Promise<ThreadDetail> {
    const { id: threadId, head } = entry;
    const steps = head.steps.toReversed();
    const cached = new Map(previous?.checkpoints.map(summary => [summary.step, summary]));
    const summaries: CheckpointSummary[] = (isUnchanged && previous?.checkpoints.toReversed()) || [];
    let origin: ReturnType<typeof getOrigin> = { graph: previous?.graph, forkedFrom: previous?.forkedFrom };

    const ids = steps.slice(summaries.length, summaries.length + STEPS_PER_CALL).map(step => getStepId(threadId, step));
    let bytesRead = 0;
    for await (const stepEntry of streamEntries(this.#store, ids, await readSizes(this.#store, ids))) {
      const summary = summarizeStep(steps[summaries.length], stepEntry);
      summaries.push(summary);
      if (stepEntry.type === "step" && summary.step === head.latest) origin = getOrigin(stepEntry);
      // A put discards every step above it, so all steps below an unchanged one are unchanged.
      if (stepEntry.type === "step" && cached.get(summary.step)?.revision === summary.revision) {
        while (cached.has(steps[summaries.length]))
          summaries.push(cached.get(steps[summaries.length]) as CheckpointSummary);
        break;
      }
      // Only steps older than the cache count, or a thread that grows by large steps would never be read completely.
      if (summary.step < (previous?.checkpoints[0].step ?? Infinity)) bytesRead += summary.size;
      if (bytesRead > BYTES_PER_CALL) break;
    }

    const remainingCount = steps.length - summaries.length;
    const checkpoints = summaries.reverse().map((summary, index) => {
      const parent: CheckpointSummary | undefined = summaries[index - 1];
      const ran = parent?.step === summary.step - 1 ? parent.next : [];
      return { ...summary, parentId: parent?.id, ran, isAbandoned: summary.step > head.latest };
    });
    const revision = hash("sha256", `${remainingCount} ${entry.text}`);
    return { threadId, revision, headId: String(head.latest), checkpoints, remainingCount, ...origin };
  }
}
