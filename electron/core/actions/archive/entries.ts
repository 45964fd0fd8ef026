// Lists the files of a session as the entries of an archive, and limits which names an archive may contain.
import fs, { type BigIntStats } from "node:fs";
import path from "node:path";
import { AGENTS } from "../../agents/registry.ts";
import { FileSkippedError } from "../../files/errors.ts";
import { readStat } from "../../files/file-state.ts";
import { isTempFile } from "../../files/temp-file.ts";
import type { AgentDirectory } from "../../model/session.ts";
import { getTopLevelEntries } from "../../sessions/archive-listing.ts";
import { type ArchiveEntry, isSafeName } from "../../sessions/archive-manifest.ts";

/** An entry and the file on disk that it describes. */
export interface SourceEntry extends ArchiveEntry {
  path: string;
  stat: BigIntStats;
}

/** omp locks these by inode, so they are neither archived nor removed. */
const LOCK_FILE = /\.(lock\.os|jsonl\.lock)$/;

export const getEntryName = (agentDirectory: string, file: string): string =>
  path.relative(agentDirectory, file).split(path.sep).join("/");

export function createEntry(name: string, file: string, stat: BigIntStats): SourceEntry {
  const type = stat.isFile() ? "file" : stat.isDirectory() ? "directory" : stat.isSymbolicLink() && "symlink";
  if (!type) throw new FileSkippedError("unsupported", `${file} is a pipe, a socket or a device.`);
  return {
    ...{ name, type, path: file, stat },
    size: type === "file" ? Number(stat.size) : 0,
    mode: Number(stat.mode) & 0o7777,
    uid: Number(stat.uid),
    gid: Number(stat.gid),
    mtimeUs: Number(stat.mtimeNs / 1_000n),
    target: type === "symlink" ? fs.readlinkSync(file) : undefined,
  };
}

/** Lists the tree at `file`, if it exists, under `name`. It follows no link. */
export function* listTree(name: string, file: string): Generator<SourceEntry> {
  const stat = readStat(file);
  if (!stat && file.includes("\ufffd")) throw new FileSkippedError("unsupported", `${file} is not named in UTF-8.`);
  if (!stat || isTempFile(file) || LOCK_FILE.test(file)) return;
  yield createEntry(name, file, stat);
  if (!stat.isDirectory()) return;
  for (const child of fs.readdirSync(file).sort()) yield* listTree(`${name}/${child}`, path.join(file, child));
}

export const listEntries = (agentDirectory: string, files: Iterable<string>): SourceEntry[] =>
  [...new Set(files)].flatMap(file => [...listTree(getEntryName(agentDirectory, file), file)]);

/** Removing one hard link changes the ctime of the others, so that counts only for a file that had a single name. */
export const isSameFile = ({ stat: expected }: SourceEntry, actual: BigIntStats | undefined): boolean =>
  actual?.ino === expected.ino &&
  actual.size === expected.size &&
  actual.mtimeNs === expected.mtimeNs &&
  actual.mode === expected.mode &&
  (expected.nlink > 1n || actual.ctimeNs === expected.ctimeNs);

/**
 * Returns what is wrong if an entry is not one that the session of `entries[0]` can have. The others are below a listed
 * directory, so no path of an archive passes through one of its links, or names the agent's settings or extensions.
 */
export function findForeignEntry(entries: readonly ArchiveEntry[], { agent }: AgentDirectory): string | undefined {
  const { sessionsDirectoryName, archiveRules } = AGENTS[agent];
  const stem = path.posix.basename(entries[0].name, ".jsonl");
  const isAllowed = ({ name, isShared }: ArchiveEntry): boolean => {
    const segments = name.split("/");
    if (isShared) return segments.length === 2 && segments[0] === archiveRules?.sharedDirectoryName;
    const hasAllowedParent =
      segments[0] === sessionsDirectoryName
        ? [2, 3].includes(segments.length)
        : segments.length === 2 && archiveRules?.attachmentDirectoryNames.includes(segments[0]) === true;
    const fileName = `.${segments.at(-1)}.`;
    return hasAllowedParent && (fileName.startsWith(`.${stem}.`) || fileName.startsWith(`..${stem}.`));
  };
  const topLevel = getTopLevelEntries(entries);
  const link = topLevel.find(entry => entry.type === "symlink");
  if (link) return `${JSON.stringify(link.name)} is a symbolic link`;
  const foreign = topLevel.find(entry => !isAllowed(entry)) ?? entries.find(entry => !isSafeName(entry.name));
  return foreign && `${JSON.stringify(foreign.name)} is not a path of this session`;
}
