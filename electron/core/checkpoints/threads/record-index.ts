import { sumBy } from "../../../../shared/collections.ts";
import type { ThreadSummary } from "../../../../shared/threads.ts";
import { readSizes, streamEntries } from "../batches.ts";
import { findHeads } from "../find-heads.ts";
import { type Entry, findParentId, getStepId, getStepIds, getSteps } from "../layout.ts";
import type { BatchOperations } from "../stores/operation-store.ts";
import type { ThreadIndex, ThreadMarker } from "../thread-list.ts";
import { getOrigin, parseRun, parseTime, summarizeStep } from "./record-views.ts";

type HeadMarker = ThreadMarker & { entry: Entry; parentThreadId?: string };

const getLatestStep = (entry: Entry): number => (entry.type === "head" ? entry.head.latest : -1);

/** Polling reads only heads. A summary reads the latest step, and the sizes of the others. */
export function createRecordIndex(store: BatchOperations): ThreadIndex<HeadMarker> {
  const jobIds = new Set<string>();
  return {
    async listMarkers() {
      const { heads, unreadable } = await findHeads(store, jobIds);
      const threadIds = new Set(heads.map(({ id }) => id));
      return [...heads, ...unreadable].map(entry => {
        const parentThreadId = findParentId(entry.id, threadIds);
        const updatedAt = parseTime(entry.record?.updatedAt) ?? 0;
        return { threadId: entry.id, parentThreadId, revision: `${parentThreadId} ${entry.text}`, updatedAt, entry };
      });
    },
    async summarizeThreads(markers) {
      const sizes = await readSizes(
        store,
        markers.flatMap(({ entry }) => getStepIds(entry)),
      );
      const latestIds = markers.map(({ entry }) => getStepId(entry.id, getLatestStep(entry)));
      const summaries: ThreadSummary[] = [];
      for await (const latest of streamEntries(store, latestIds, sizes)) {
        const { threadId, parentThreadId, entry, updatedAt } = markers[summaries.length];
        const latestStep = getLatestStep(entry);
        const { status, note, createdAt } = summarizeStep(latestStep, latest);
        summaries.push({
          threadId,
          parentThreadId,
          status,
          note,
          latestStep,
          stepCount: getSteps(entry).length,
          size: sumBy(getStepIds(entry), id => sizes.get(id)),
          // A trim rewrites the head, but must not change `updatedAt`.
          updatedAt: parseTime(latest.record?.updatedAt) ?? createdAt ?? updatedAt,
          graph: getOrigin(latest).graph,
          run: parseRun(latest),
        });
      }
      return summaries;
    },
  };
}
