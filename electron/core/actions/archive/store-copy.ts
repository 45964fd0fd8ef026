// Writes a durable archive that contains all files of a session, and all that an earlier archive of it contained.
import type fs from "node:fs";
import path from "node:path";
import { sumBy } from "../../../../shared/collections.ts";
import { getLegacyArchivePath, getTarArchivePath } from "../../agents/archive-paths.ts";
import { FRAMED_ZSTD, MAX_SYNC_BYTES, ZSTD } from "../../files/codecs.ts";
import { CompressionSampler } from "../../files/compression-sampler.ts";
import { Allocation } from "../../files/directories.ts";
import { syncFile } from "../../files/durability.ts";
import { FILE_CHANGED, throwSkip } from "../../files/errors.ts";
import { getAllocatedBytes, getFileState, readStat } from "../../files/file-state.ts";
import { getAncestors, pathExists } from "../../files/paths.ts";
import { copyWindowsAcl, setOwner } from "../../files/permissions.ts";
import { assertFreeSpace, getFreeBytes, TempFile } from "../../files/temp-file.ts";
import type { JobContext } from "../../model/action.ts";
import type { AgentJob } from "../../model/job.ts";
import type { Summary } from "../../model/session.ts";
import { MIN_IDLE_MS } from "../../sessions/activity.ts";
import { getTopLevelEntries } from "../../sessions/archive-listing.ts";
import { type ActiveLocation, type ArchivedCopy, openArchivedCopy } from "./archived-copy.ts";
import { assertNotDiverged, type Comparison, compareCopies } from "./compare-copies.ts";
import { isSameFile, listEntries, type SourceEntry } from "./entries.ts";
import { Extractor, getTargetName } from "./extract-copy.ts";
import { completeEntries, type Transcripts, writeArchive } from "./write-archive.ts";

/** An estimate can be too high, and a copy that might fit is tried. */
const MIN_SHARE_OF_ESTIMATE = 0.6;

export interface ArchiveJob extends AgentJob, ActiveLocation {
  attachments: string[];
  /** The session is skipped if its archive is not at least this much smaller. */
  minShrunkBytes?: number;
  /** The session's transcript and those of its subagents, as the plan saw them. */
  transcripts: { path: string; identity: string; summary: Summary | undefined }[];
}

/** Whether the archive has `entry` with all of its bytes, and no wider permissions. */
export function createCoverageTest(copy: ArchivedCopy, comparisons: Comparison[]): (entry: SourceEntry) => boolean {
  const indexes = new Map(copy.entries.map((entry, index) => [entry.name, index]));
  return entry => {
    const index = indexes.get(entry.name) ?? -1;
    const { relation, live } = comparisons[index] ?? {};
    if (!live || (relation !== "equal" && relation !== "shorter")) return false;
    return entry.type === "directory" || (isSameFile(live, entry.stat) && entry.mode === copy.entries[index].mode);
  };
}

export class CopyStore {
  readonly archivePath: string;
  readonly allocation = new Allocation();
  /** The increase in file lengths. */
  grownBytes = 0;
  /** The session's own files, its transcript first. */
  entries: SourceEntry[];
  /** The archive contains nothing but `entries`. */
  isRedundant = true;
  readonly transcripts: Transcripts;
  readonly #job: ArchiveJob;
  readonly #context: JobContext;
  readonly #roots: string[];

  constructor(job: ArchiveJob, context: JobContext) {
    this.#job = job;
    this.#context = context;
    this.archivePath = getTarArchivePath(job.agentDirectory, job.activePath);
    this.transcripts = new Map(job.transcripts.map(({ path, summary }) => [path, summary]));
    this.#roots = [job.activePath, ...job.attachments];
    this.entries = listEntries(job.agentDirectory, this.#roots);
    const identities = new Map(this.entries.map(({ path, stat }) => [path, getFileState(stat).identity]));
    const isActive = ({ name, mtimeUs }: SourceEntry): boolean =>
      name.endsWith(".jsonl") && mtimeUs / 1_000 > Date.now() - MIN_IDLE_MS;
    if (job.transcripts.some(({ path, identity }) => identities.get(path) !== identity) || this.entries.some(isActive))
      throwSkip(FILE_CHANGED);
  }

  /** Returns the archive's state once it is durable. */
  async ensureArchive(): Promise<fs.BigIntStats> {
    const { agentDirectory, activePath } = this.#job;
    this.#context.releaseMutex();
    const legacyPath = getLegacyArchivePath(agentDirectory, activePath);
    await using legacy = pathExists(legacyPath) ? await openArchivedCopy(legacyPath, this.#job) : undefined;
    await using previous = pathExists(this.archivePath)
      ? await openArchivedCopy(this.archivePath, this.#job)
      : undefined;
    if (legacy) await this.#merge(legacy, await this.#compare(legacy));
    const comparisons = previous && (await this.#compare(previous));
    const isCurrent = previous && comparisons && this.entries.every(createCoverageTest(previous, comparisons));
    if (previous && comparisons && !isCurrent) await this.#merge(previous, comparisons);
    if (isCurrent) this.entries[0].summary = previous.entries[0].summary;
    this.isRedundant = !previous && !legacy;
    // A killed run may not have synced it.
    const stat = isCurrent
      ? await syncFile(previous.source.fd).then(() => previous.source.stat)
      : await this.#write(previous);
    const parents = [...getAncestors(this.archivePath)].filter(parent => parent.length >= agentDirectory.length);
    await Promise.all(parents.map(this.#context.syncDirectory));
    const removal = legacy?.remove();
    this.allocation.bytes -= removal?.freedBytes ?? 0;
    this.grownBytes -= removal?.shrunkBytes ?? 0;
    return stat;
  }

  async #compare(copy: ArchivedCopy): Promise<Comparison[]> {
    const { mutex, onProgress } = this.#context;
    const comparisons = await mutex.runExclusive(() => compareCopies(copy, this.#job, () => onProgress(0)));
    assertNotDiverged(copy, comparisons);
    // Anything else in its place has not passed the rules of the plan.
    if (!isSameFile(this.entries[0], comparisons[0].live?.stat)) throwSkip(FILE_CHANGED);
    return comparisons;
  }

  /** Restores what only `copy` contains, so that the new archive has it too. */
  async #merge(copy: ArchivedCopy, comparisons: Comparison[]): Promise<void> {
    const { agentDirectory } = this.#job;
    const extractor = new Extractor(copy, comparisons, this.#job, this.#context);
    await extractor.extract();
    this.allocation.bytes += extractor.allocation.bytes;
    this.grownBytes += extractor.grownBytes;
    const topLevel = new Set(getTopLevelEntries(copy.entries));
    for (const [index, entry] of copy.entries.entries()) {
      const file = path.join(agentDirectory, entry.name);
      // Release 0.1 stored no summaries.
      if (entry.summary ?? (!copy.entries[0].summary && file.endsWith(".jsonl"))) this.transcripts.set(file, undefined);
      if (topLevel.has(entry) && !entry.isShared)
        this.#roots.push(file, path.join(agentDirectory, getTargetName(entry, comparisons[index])));
    }
    this.entries = listEntries(agentDirectory, this.#roots);
  }

  async #write(previous: ArchivedCopy | undefined): Promise<fs.BigIntStats> {
    const { archivePath, allocation } = this;
    const [transcript] = this.entries;
    using stack = new DisposableStack();
    const temp = await this.#context.mutex.runExclusive(async () => {
      const directory = path.dirname(archivePath);
      allocation.createDirectory(directory, transcript);
      const size = sumBy(this.entries, entry => entry.size);
      const mayNotFit = getFreeBytes(directory) < size;
      const isLong = size > MAX_SYNC_BYTES;
      const sampler = mayNotFit || isLong ? new CompressionSampler(size) : undefined;
      const entries = await completeEntries(this.entries, this.transcripts, sampler, this.#job, this.#context);
      const estimatedSize = sampler?.estimateSize() ?? 0;
      if (mayNotFit) assertFreeSpace(directory, estimatedSize * MIN_SHARE_OF_ESTIMATE);
      const codec = isLong && !sampler?.needsLongMatching(estimatedSize) ? FRAMED_ZSTD : ZSTD;
      const created = stack.use(allocation.trackEntry(archivePath, () => new TempFile(archivePath)));
      // Its mode remains 0600, which is no wider than that of any source.
      setOwner(created.fd, transcript);
      copyWindowsAcl(transcript, created);
      await writeArchive(created, entries, codec, this.#context);
      return created;
    });
    temp.setTimes(transcript.stat);
    await syncFile(temp.fd);
    if (previous && !previous.source.isCurrent()) throwSkip(FILE_CHANGED);
    if (process.platform === "win32") previous?.source.close();
    allocation.trackEntry(archivePath, () => (previous ? temp.renameOver(archivePath) : temp.moveTo(archivePath)));
    const stat = temp.readStat();
    allocation.bytes += getAllocatedBytes(stat) - (previous ? getAllocatedBytes(previous.source.stat) : 0);
    this.grownBytes += Number(stat.size) - (previous?.source.size ?? 0);
    // Windows can report another inode number for the descriptor.
    return (process.platform === "win32" && readStat(archivePath)) || stat;
  }
}
