import { iterateChunks, readEntries, readSizes, streamEntries } from "./batches.ts";
import type { Entry, HeadEntry } from "./layout.ts";
import type { BatchOperations } from "./stores/operation-store.ts";

/** A record without step records is a job or an orphan, and is not fetched above this size. */
const MAX_STANDALONE_RECORD_BYTES = 64 * 1024;
const IDS_PER_CHUNK = 25_000;

/** Returns the thread id in a record id of the form `<threadId>#<step>`. */
export const getOwnerId = (id: string): string | undefined =>
  /#\d+$/.test(id) ? id.slice(0, id.lastIndexOf("#")) : undefined;

export interface HeadScan {
  heads: HeadEntry[];
  unreadable: Entry[];
}

/**
 * Finds the threads from the records' ids and their heads, without fetching a step.
 * `ignoredIds` is skipped and extended, so that a polling caller fetches each job once.
 */
export async function findHeads(store: BatchOperations, ignoredIds = new Set<string>()): Promise<HeadScan> {
  const allIds = await store.listIds();
  const owners = new Set<string>();
  const otherIds: string[] = [];
  for await (const ids of iterateChunks(allIds, IDS_PER_CHUNK)) {
    for (const id of ids) {
      const owner = getOwnerId(id);
      if (owner === undefined) otherIds.push(id);
      else owners.add(owner);
    }
  }

  const scan: HeadScan = { heads: [], unreadable: [] };
  const collectEntry = (entry: Entry): void => {
    if (entry.type === "head" && entry.head.steps.length > 0) scan.heads.push(entry);
    else if (entry.type === "unreadable") scan.unreadable.push(entry);
    else if (entry.type !== "absent") ignoredIds.add(entry.id);
  };
  const ownersWithoutHead = new Set<string | undefined>();
  for await (const ids of iterateChunks([...owners])) {
    for (const entry of await readEntries(store, ids)) {
      collectEntry(entry);
      if (entry.type !== "head") ownersWithoutHead.add(entry.id);
    }
  }
  // These ids have the form of a step id, but no head.
  const orphanIds = ownersWithoutHead.size === 0 ? [] : allIds.filter(id => ownersWithoutHead.has(getOwnerId(id)));

  const standaloneIds = [...otherIds, ...orphanIds].filter(id => !owners.has(id) && !ignoredIds.has(id));
  const sizes = await readSizes(store, standaloneIds);
  const smallIds = standaloneIds.filter(id => (sizes.get(id) ?? 0) <= MAX_STANDALONE_RECORD_BYTES);
  for await (const entry of streamEntries(store, smallIds, sizes)) collectEntry(entry);
  return scan;
}
