import { splitIntoChunks } from "../../../shared/collections.ts";
import { yieldToEventLoop } from "../files/event-loop.ts";
import { decodeEntry, type Entry } from "./layout.ts";
import type { BatchOperations } from "./stores/operation-store.ts";
import type { RecordAccess } from "./stores/sequential-access.ts";

const RECORDS_PER_CALL = 1_000;
const BYTES_PER_CALL = 2_000_000;

export async function readEntries(store: RecordAccess, ids: string[]): Promise<Entry[]> {
  const texts = await store.readMany(ids);
  return ids.map((id, index) => decodeEntry(id, texts[index]));
}

/** Yields chunks that are small enough to block neither the store nor the event loop. */
export async function* iterateChunks<Item>(items: Item[], chunkSize = RECORDS_PER_CALL): AsyncGenerator<Item[]> {
  for (const chunk of splitIntoChunks(items, chunkSize)) {
    await yieldToEventLoop();
    yield chunk;
  }
}

export async function readSizes(store: BatchOperations, ids: string[]): Promise<Map<string, number>> {
  const sizes = new Map<string, number>();
  for await (const chunk of iterateChunks(ids)) {
    for (const [index, size] of (await store.sizes(chunk)).entries()) sizes.set(chunk[index], size);
  }
  return sizes;
}

/** Reads `ids` in order, buffering at most `BYTES_PER_CALL` (or one larger record) at a time. */
export async function* streamEntries(
  store: BatchOperations,
  ids: string[],
  sizes: Map<string, number>,
): AsyncGenerator<Entry> {
  for (let start = 0, end = 0; start < ids.length; start = end) {
    let bytes = 0;
    while (end < ids.length && end - start < RECORDS_PER_CALL) {
      bytes += sizes.get(ids[end]) ?? 0;
      if (bytes > BYTES_PER_CALL && end > start) break;
      end++;
    }
    const texts = await store.readMany(ids.slice(start, end));
    await yieldToEventLoop();
    for (const [index, text] of texts.entries()) yield decodeEntry(ids[start + index], text);
  }
}
