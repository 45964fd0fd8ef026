// Removes a session's files once its archive is durable. The transcript is removed first, so that the agent never lists a
// session without its attachments. If any file turns out to be in use, the whole session is put back.
import fs from "node:fs";
import path from "node:path";
import pMap from "p-map";
import { sumBy } from "../../../../shared/collections.ts";
import type { SkipReason } from "../../../../shared/sessions.ts";
import { AGENTS } from "../../agents/registry.ts";
import { swapIfUnchanged } from "../../files/checked-swap.ts";
import { FILE_CHANGED, FileSkippedError, throwSkip } from "../../files/errors.ts";
import { getAllocatedBytes, getFileId, getFileState, readStat } from "../../files/file-state.ts";
import { pathExists } from "../../files/paths.ts";
import type { JobContext } from "../../model/action.ts";
import { parseSummary } from "../../sessions/archive-manifest.ts";
import { FileSessionStorage } from "../file-session-storage.ts";
import { openArchivedCopy, openEntry } from "./archived-copy.ts";
import { assertNotDiverged, compareCopies } from "./compare-copies.ts";
import { isSameFile, listEntries, type SourceEntry } from "./entries.ts";
import { Extractor } from "./extract-copy.ts";
import { removeEntries } from "./remove-entries.ts";
import { type ArchiveJob, CopyStore, createCoverageTest } from "./store-copy.ts";

/** Each removal of a transcript waits some milliseconds for a late append. */
const MAX_CONCURRENT_REMOVALS = 8;

export const NO_SMALLER: SkipReason = {
  code: "small",
  message: "Its archive, with any images that it uses, would be no smaller.",
};

async function assertClosed(job: ArchiveJob, files: Iterable<string>, context: JobContext): Promise<void> {
  const storage = new FileSessionStorage(context);
  for (const path of files) await storage.assertClosed({ ...job, path });
}

/** A late append is saved at the transcript's path, which is then added to `continued`. */
async function removeTranscript(
  job: ArchiveJob,
  entry: SourceEntry,
  continued: Set<string>,
  { environment, syncDirectory }: JobContext,
  commit = (): void => fs.unlinkSync(entry.path),
): Promise<void> {
  await using source = openEntry(entry);
  await swapIfUnchanged(source, {
    withLock: change => AGENTS[job.agent].withWriteLock({ ...job, path: entry.path }, change, environment),
    commit,
    saveTail(tail): void {
      fs.appendFileSync(entry.path, tail, { mode: entry.mode & 0o700, flush: true });
      if (process.geteuid?.() === 0) fs.lchownSync(entry.path, entry.uid, entry.gid);
      continued.add(entry.path);
    },
    syncDirectory,
  });
}

async function rollBackArchive(
  job: ArchiveJob,
  archivePath: string,
  continued: Set<string>,
  context: JobContext,
): Promise<never> {
  await using copy = await openArchivedCopy(archivePath, job);
  // A cancel must not leave the session in two parts.
  const uncancellable = { ...context, onProgress: (): void => {} };
  const comparisons = await context.mutex.runExclusive(() => compareCopies(copy, job, uncancellable.onProgress));
  for (const comparison of comparisons)
    if (continued.has(comparison.live?.path ?? "")) comparison.relation = "continuation";
  assertNotDiverged(copy, comparisons);
  await new Extractor(copy, comparisons, job, uncancellable).extract();
  context.markApplied(undefined);
  if (!AGENTS[job.agent].getRetentionDays) copy.remove();
  throwSkip(FILE_CHANGED);
}

export async function archiveSession(job: ArchiveJob, context: JobContext): Promise<void> {
  const store = new CopyStore(job, context);
  for (const { type, path } of store.entries) if (type === "directory") fs.accessSync(path, fs.constants.W_OK);
  const archive = await store.ensureArchive();
  const { archivePath, entries } = store;
  const [transcript, ...attachments] = entries;
  if (!job.transcripts[0].summary) context.reportSummary(parseSummary(transcript.summary));
  const { subagents = [], others = [] } = Object.groupBy(attachments, entry =>
    store.transcripts.has(entry.path) && entry.type === "file" && entry.stat.nlink === 1n ? "subagents" : "others",
  );
  const createResult = (removed: SourceEntry[], { shrunkBytes, freedBytes } = { shrunkBytes: 0, freedBytes: 0 }) => ({
    shrunkBytes: shrunkBytes + sumBy(removed, entry => entry.size) - store.grownBytes,
    freedBytes: freedBytes + sumBy(removed, entry => getAllocatedBytes(entry.stat)) - store.allocation.bytes,
    outputPath: archivePath,
    outputId: getFileId(archive),
  });
  const isArchiveCurrent = (): boolean => {
    const stat = readStat(archivePath);
    return stat !== undefined && getFileState(stat).revision === getFileState(archive).revision;
  };
  const continued = new Set<string>();
  let isRemoved = false;
  try {
    // The content shows whose session it is, which a plan without a scan did not know.
    await assertClosed({ ...job, agent: transcript.summary?.agent ?? job.agent }, store.transcripts.keys(), context);
    const current = listEntries(job.agentDirectory, [...job.attachments]);
    const listed = new Map(attachments.map(entry => [entry.path, entry]));
    for (const { path, type, stat } of current) {
      const entry = listed.get(path);
      if (!entry || (type !== "directory" && !isSameFile(entry, stat))) throwSkip(FILE_CHANGED);
    }
    const result = createResult(entries);
    if (result.shrunkBytes < (job.minShrunkBytes ?? Number.NEGATIVE_INFINITY)) throwSkip(NO_SMALLER);
    context.recordIntent(result);
    await removeTranscript(job, transcript, continued, context, () => {
      if (!isArchiveCurrent()) throw new FileSkippedError("changed", "Its archive changed after it was verified.");
      fs.unlinkSync(transcript.path);
      isRemoved = true;
      context.markApplied(createResult([transcript]));
    });
  } catch (error) {
    if (isRemoved) throw error;
    // The session is kept, and so is its copy if it has any byte that the session may no longer have.
    const isKept = (entry: SourceEntry): boolean => (readStat(entry.path)?.size ?? -1) >= entry.size;
    if (store.isRedundant && entries.every(isKept) && isArchiveCurrent()) fs.unlinkSync(archivePath);
    throw error;
  }
  if (pathExists(transcript.path)) return rollBackArchive(job, archivePath, continued, context);
  await pMap(subagents, entry => removeTranscript(job, entry, continued, context).catch(() => {}), {
    concurrency: MAX_CONCURRENT_REMOVALS,
  });
  const isInUse = (): boolean => [transcript, ...subagents].some(entry => pathExists(entry.path));
  const removal = isInUse() ? undefined : removeEntries(others);
  if (!removal || removal.hasChanged || isInUse()) return rollBackArchive(job, archivePath, continued, context);
  context.markApplied(createResult([transcript, ...subagents], removal));
}

/** Removes the attachments that a killed run left beside no transcript, as far as the archive at `job.path` has them. */
export async function removeArchivedAttachments(job: ArchiveJob, context: JobContext): Promise<void> {
  await using copy = await openArchivedCopy(job.path, job);
  const isCovered = createCoverageTest(copy, await compareCopies(copy, job, context.onProgress));
  await assertClosed(job, [job.activePath], context);
  await context.syncDirectory(path.dirname(job.path));
  if (pathExists(job.activePath) || !copy.source.isCurrent()) throwSkip(FILE_CHANGED);
  const { shrunkBytes, freedBytes } = removeEntries(listEntries(job.agentDirectory, job.attachments).filter(isCovered));
  context.markApplied({ shrunkBytes, freedBytes, outputPath: job.path, outputId: getFileId(copy.source.stat) });
}
