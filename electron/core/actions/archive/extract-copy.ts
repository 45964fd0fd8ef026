// Extracts into the agent directory whatever only an archive contains. The transcript comes last, so that the agent never
// lists a session without its attachments, and a killed run is completed by doing it again.
import fs from "node:fs";
import path from "node:path";
import { sumBy } from "../../../../shared/collections.ts";
import { AGENTS } from "../../agents/registry.ts";
import { swapIfUnchanged } from "../../files/checked-swap.ts";
import { Allocation } from "../../files/directories.ts";
import { syncFile } from "../../files/durability.ts";
import { getAllocatedBytes, readStat } from "../../files/file-state.ts";
import { findExistingPath, getAncestors, pathExists } from "../../files/paths.ts";
import { applyPermissions, copyPermissions, copyWindowsAcl } from "../../files/permissions.ts";
import { assertFreeSpace, TempFile, toSeconds } from "../../files/temp-file.ts";
import { LINE_FEED } from "../../json/tokens.ts";
import type { JobContext } from "../../model/action.ts";
import type { ArchiveEntry } from "../../sessions/archive-manifest.ts";
import type { ArchiveMember } from "../../sessions/archive-reader.ts";
import { FileSessionStorage } from "../file-session-storage.ts";
import { type ActiveLocation, type ArchivedCopy, openEntry } from "./archived-copy.ts";
import type { Comparison } from "./compare-copies.ts";
import type { SourceEntry } from "./entries.ts";

/** The syncs of this many files overlap. Each keeps a descriptor open until then. */
const MAX_STAGED_FILES = 8;

interface StagedFile {
  temp: TempFile;
  target: string;
  /** The live file that it replaces. */
  replaced: SourceEntry | undefined;
}

const replacesLive = ({ relation }: Comparison): boolean => relation === "shorter" || relation === "continuation";

/** The archived version of an attachment that has diverged is kept beside it, under a name that no agent reads. */
export const getTargetName = ({ name }: ArchiveEntry, { relation, checksum }: Comparison): string =>
  relation === "diverged" ? `${name}.archived-${checksum.toString(16)}` : name;

export class Extractor {
  readonly allocation = new Allocation();
  /** The increase in file lengths. */
  grownBytes = 0;
  readonly #copy: ArchivedCopy;
  readonly #comparisons: Comparison[];
  readonly #location: ActiveLocation;
  readonly #context: JobContext;
  readonly #staged: StagedFile[] = [];
  readonly #directories: ArchiveEntry[] = [];
  readonly #changedDirectories = new Set<string>();
  /** Set if every mtime becomes the current time. */
  readonly #nowUs: number | undefined;

  constructor(
    copy: ArchivedCopy,
    comparisons: Comparison[],
    location: ActiveLocation,
    context: JobContext,
    nowMs?: number,
  ) {
    this.#copy = copy;
    this.#comparisons = comparisons;
    this.#location = location;
    this.#context = context;
    this.#nowUs = nowMs && nowMs * 1_000;
  }

  async extract(): Promise<void> {
    const { mutex, syncDirectory } = this.#context;
    await this.#assertClosed();
    using temps = new DisposableStack();
    const transcript = await mutex.runExclusive(() => this.#stageMembers(temps));
    await this.#assertClosed();
    await this.#publish(this.#staged.splice(0));
    for (const entry of this.#directories.toReversed()) this.#finishDirectory(entry);
    await Promise.all([...this.#changedDirectories].map(syncDirectory));
    await this.#publish(transcript);
    await syncDirectory(path.dirname(this.#location.activePath));
  }

  /** Replacing a file under a running agent has the risks of a strip's undo. */
  async #assertClosed(): Promise<void> {
    const storage = new FileSessionStorage(this.#context);
    this.#context.releaseMutex();
    for (const { live } of this.#comparisons.filter(replacesLive))
      if (live) await storage.assertClosed({ ...this.#location, path: live.path, kind: "undo" });
  }

  /** Returns the transcript, if it has to be written. */
  async #stageMembers(temps: DisposableStack): Promise<StagedFile[]> {
    const { agentDirectory, activePath } = this.#location;
    const written = this.#comparisons.filter(({ relation }) => relation !== "equal" && relation !== "longer");
    assertFreeSpace(
      findExistingPath(path.dirname(activePath)),
      sumBy(written, ({ length }) => length),
    );
    let transcript: StagedFile[] = [];
    let index = 0;
    for await (const member of this.#copy.readMembers(() => this.#context.onProgress(0))) {
      const comparison = this.#comparisons[index];
      const target = path.join(agentDirectory, getTargetName(member.entry, comparison));
      for (const parent of getAncestors(target))
        if (parent.length >= agentDirectory.length) this.#changedDirectories.add(parent);
      this.allocation.createDirectory(path.dirname(target), this.#copy.source.stat);
      if (member.entry.type === "directory") this.#createDirectory(member.entry, target);
      else if (pathExists(target) && comparison.relation !== "missing" && !replacesLive(comparison)) {
        if (this.#nowUs && !member.entry.isShared) fs.lutimesSync(target, ...this.#getTimes(member.entry));
      } else if (member.entry.type === "symlink") this.#createLink(member.entry, target);
      else await this.#stageFile(member, comparison, target, temps);
      if (index++ === 0) transcript = this.#staged.splice(0);
      if (this.#staged.length === MAX_STAGED_FILES) await this.#publish(this.#staged.splice(0));
    }
    return transcript;
  }

  #getTimes({ mtimeUs }: ArchiveEntry): [atime: string, mtime: string] {
    const seconds = toSeconds(BigInt(this.#nowUs ?? mtimeUs) * 1_000n);
    return [seconds, seconds];
  }

  /** Files belong to the archive's owner regardless of its manifest, so that root creates no file for another user. */
  #applyMetadata(fd: number, entry: ArchiveEntry): void {
    const mode = entry.mode & (entry.type === "directory" ? 0o7777 : 0o777);
    applyPermissions(fd, { ...entry, mode, uid: Number(this.#copy.source.stat.uid) });
    fs.futimesSync(fd, ...this.#getTimes(entry));
  }

  #createDirectory(entry: ArchiveEntry, target: string): void {
    const isCreated = this.allocation.createDirectory(target, this.#copy.source.stat);
    // Without a live transcript, an existing directory is from a killed run.
    if (isCreated || this.#comparisons[0].relation === "missing") this.#directories.push(entry);
    else if (this.#nowUs) fs.lutimesSync(target, ...this.#getTimes(entry));
  }

  #finishDirectory(entry: ArchiveEntry): void {
    const directory = path.join(this.#location.agentDirectory, entry.name);
    if (process.platform === "win32") {
      fs.lutimesSync(directory, ...this.#getTimes(entry));
      return;
    }
    const fd = fs.openSync(directory, fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW);
    try {
      this.#applyMetadata(fd, entry);
    } finally {
      fs.closeSync(fd);
    }
  }

  #createLink(entry: ArchiveEntry, target: string): void {
    this.allocation.trackEntry(target, () => fs.symlinkSync(entry.target ?? "", target));
    if (process.geteuid?.() === 0) fs.lchownSync(target, Number(this.#copy.source.stat.uid), entry.gid);
    fs.lutimesSync(target, ...this.#getTimes(entry));
    this.allocation.bytes += getAllocatedBytes(fs.lstatSync(target));
  }

  async #stageFile(
    { entry, body }: ArchiveMember,
    comparison: Comparison,
    target: string,
    temps: DisposableStack,
  ): Promise<void> {
    const replaced = replacesLive(comparison) ? comparison.live : undefined;
    const temp = temps.use(this.allocation.trackEntry(target, () => new TempFile(replaced?.path ?? target)));
    let lastByte: number | undefined;
    for await (const chunk of body) {
      fs.writeFileSync(temp.fd, chunk);
      lastByte = chunk.at(-1) ?? lastByte;
    }
    this.#staged.push({ temp, target, replaced });
    if (!replaced) {
      copyWindowsAcl(this.#copy.source, temp);
      return this.#applyMetadata(temp.fd, entry);
    }
    await using live = openEntry(replaced);
    const isJoined = comparison.relation === "continuation";
    // A torn last line must not be joined to the first new one.
    if (isJoined && lastByte !== LINE_FEED) fs.writeFileSync(temp.fd, "\n");
    if (isJoined) for await (const chunk of live.openStored().readChunks()) fs.writeFileSync(temp.fd, chunk);
    copyPermissions(live, temp);
    fs.futimesSync(temp.fd, ...this.#getTimes(isJoined ? replaced : entry));
  }

  async #publish(files: StagedFile[]): Promise<void> {
    const syncs = await Promise.allSettled(files.map(({ temp }) => syncFile(temp.fd)));
    for (const sync of syncs) if (sync.status === "rejected") throw sync.reason;
    for (const { temp, target, replaced } of files) {
      const stat = temp.readStat();
      if (replaced) await this.#replace(replaced, temp);
      else if (!this.#moveToTarget(temp, target)) continue;
      this.grownBytes += Number(stat.size) - (replaced?.size ?? 0);
      this.allocation.bytes += getAllocatedBytes(stat) - (replaced ? getAllocatedBytes(replaced.stat) : 0);
      temp[Symbol.dispose]();
    }
  }

  /** Returns false for a shared file that the restore of another session has put there meanwhile. */
  #moveToTarget(temp: TempFile, target: string): boolean {
    const sharedName = AGENTS[this.#location.agent].archiveRules?.sharedDirectoryName;
    try {
      this.allocation.trackEntry(target, () => temp.moveTo(target));
      return true;
    } catch (error) {
      const isShared = sharedName && path.dirname(target) === path.join(this.#location.agentDirectory, sharedName);
      if (isShared && readStat(target)?.size === temp.readStat().size) return false;
      throw error;
    }
  }

  async #replace(replaced: SourceEntry, temp: TempFile): Promise<void> {
    const { environment, syncDirectory } = this.#context;
    const location = { ...this.#location, path: replaced.path };
    await using live = openEntry(replaced);
    await swapIfUnchanged(live, {
      withLock: change => AGENTS[location.agent].withWriteLock(location, change, environment),
      commit: () => temp.renameOver(live.path),
      saveTail: tail => fs.appendFileSync(live.path, tail),
      syncDirectory,
    });
  }
}
