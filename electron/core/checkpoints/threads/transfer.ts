// Threads to and from a JSON file: { format, version, threads: [{ threadId, latest, headRecord, stepRecords, checkpoints }] }.
import fs from "node:fs/promises";
import writeFileAtomic from "write-file-atomic";
import * as z from "zod/mini";
import { parseExactJson } from "../../../../shared/exact-json.ts";
import { formatBytes } from "../../../../shared/format.ts";
import type { GraphCheckpoint } from "../../../../shared/graph-checkpoint.ts";
import type { BulkResult } from "../../../../shared/thread-edits.ts";
import { yieldToEventLoop } from "../../files/event-loop.ts";
import { findHeads } from "../find-heads.ts";
import { findParentId } from "../layout.ts";
import { type BatchOperations, parseRecord } from "../stores/operation-store.ts";
import { createThread } from "./create-thread.ts";
import { assertWritable, type WritePredicate } from "./edit-plan.ts";
import { forEachThread } from "./for-each-thread.ts";
import { describeOmissions, readThread } from "./read-thread.ts";

const FORMAT = "ballast-threads";
const VERSION = 1;
/** An import is parsed whole, and no export is written that could not be imported again. */
const MAX_FILE_BYTES = 256_000_000;
const SIZE_LIMIT_MESSAGE = `A file of threads is limited to ${formatBytes(MAX_FILE_BYTES)}.`;

const exportSchema = z.object({
  format: z.literal(FORMAT),
  version: z.int(),
  threads: z.array(z.catch(z.looseObject({ threadId: z.string() }), { threadId: "" })),
});
const threadSchema = z.object({
  latest: z.int(),
  // Release 0.1 did not write these two.
  headRecord: z.optional(z.looseObject({})),
  stepRecords: z.optional(z.array(z.looseObject({}))),
  checkpoints: z.array(z.object({ threadId: z.string(), step: z.int() })).check(z.minLength(1)),
});

async function addSubgraphs(store: BatchOperations, threadIds: string[]): Promise<string[]> {
  const selectedIds = new Set(threadIds);
  const { heads } = await findHeads(store);
  const subgraphIds = heads.map(({ id }) => id).filter(id => findParentId(id, selectedIds) !== undefined);
  return [...selectedIds.union(new Set(subgraphIds.sort()))];
}

/** Also exports the subgraphs of `threadIds`. */
export async function exportThreads(store: BatchOperations, threadIds: string[], file: string): Promise<BulkResult> {
  const chunks: Buffer[] = [];
  const omissions: BulkResult["failures"] = [];
  const prefix = Buffer.from(`{"format":"${FORMAT}","version":${VERSION},"threads":[`);
  const suffix = Buffer.from("\n]}\n");
  let bytes = prefix.length + suffix.length;

  const { done, failures } = await forEachThread(
    (await addSubgraphs(store, threadIds)).map(threadId => ({ threadId })),
    async ({ threadId }) => {
      if (bytes > MAX_FILE_BYTES) return;
      const { latest, headRecord, stepRecords, checkpoints, unreadableIds } = await readThread(store, threadId);
      if (checkpoints.length === 0) throw new Error("None of its steps can be read.");
      const start = `\n${JSON.stringify({ threadId, latest, headRecord, stepRecords }).slice(0, -1)},"checkpoints":[`;
      const lines = [Buffer.from(chunks.length > 0 ? `,${start}` : start)];
      for (const checkpoint of checkpoints) {
        await yieldToEventLoop();
        lines.push(Buffer.from(`\n${JSON.stringify(checkpoint)}${checkpoint === checkpoints.at(-1) ? "]}" : ","}`));
      }
      const chunk = Buffer.concat(lines);
      chunks.push(chunk);
      bytes += chunk.length;
      omissions.push(...describeOmissions(threadId, unreadableIds));
    },
  );
  if (bytes > MAX_FILE_BYTES) throw new Error(`${SIZE_LIMIT_MESSAGE} Choose fewer threads.`);
  if (done.length > 0) await writeFileAtomic(file, Buffer.concat([prefix, ...chunks, suffix]), { mode: 0o600 });
  return { done, failures: [...failures, ...omissions] };
}

/** Never replaces a thread: an id that exists is reported, and the others are still written. */
export async function importThreads(
  store: BatchOperations,
  file: string,
  isWritable: WritePredicate,
): Promise<BulkResult> {
  if ((await fs.stat(file)).size > MAX_FILE_BYTES) throw new Error(SIZE_LIMIT_MESSAGE);
  const parsed = exportSchema.safeParse(parseRecord(new TextDecoder().decode(await fs.readFile(file)), parseExactJson));
  if (!parsed.success) throw new Error("This file is not an export of Ballast's threads, or it is damaged.");
  if (parsed.data.version > VERSION)
    throw new Error("This file was written by a newer Ballast. Update Ballast to import it.");

  // A file is refused as a whole, so that a read-only store does not receive only a part of it.
  for (const { checkpoints } of parsed.data.threads) {
    for (const checkpoint of Array.isArray(checkpoints) ? checkpoints : [])
      assertWritable(isWritable, checkpoint?.metadata?.graph);
  }

  return forEachThread(parsed.data.threads, async thread => {
    const shape = threadSchema.safeParse(thread).data;
    const isOrdered = shape?.checkpoints.every(
      ({ threadId, step }, index, all) => threadId === thread.threadId && (index === 0 || step > all[index - 1].step),
    );
    if (!shape || !isOrdered) throw new Error("Its steps are missing, out of order or of another thread.");
    // The schema strips unknown fields, so the input objects are written.
    const checkpoints = thread.checkpoints as GraphCheckpoint[];
    const latest = checkpoints.findLast(({ step }) => step <= shape.latest) ?? checkpoints[0];
    const getTimes = ({ createdAt }: GraphCheckpoint): object => (createdAt ? { createdAt, updatedAt: createdAt } : {});
    const { headRecord = getTimes(latest), stepRecords = checkpoints.map(getTimes) } = shape;
    await createThread(store, checkpoints, { latest: latest.step, headRecord, stepRecords });
  });
}
