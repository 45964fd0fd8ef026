// One interface to a `.tar.zst`, and to the `.jsonl.gz` with a directory of artifacts that omp and release 0.1 write.
import fs from "node:fs";
import { getArtifactDirectory, isTarArchive } from "../../agents/archive-paths.ts";
import { FILE_CHANGED, FileSkippedError, throwSkip } from "../../files/errors.ts";
import { readAttributes } from "../../files/permissions.ts";
import { SourceFile } from "../../files/source-file.ts";
import type { ProgressCallback } from "../../model/content.ts";
import type { AgentDirectory } from "../../model/session.ts";
import { type ArchiveEntry, createInvalidError } from "../../sessions/archive-manifest.ts";
import { type ArchiveMember, readManifest, readMembers } from "../../sessions/archive-reader.ts";
import { createEntry, findForeignEntry, getEntryName, isSameFile, listTree, type SourceEntry } from "./entries.ts";
import { type Removal, removeEntries } from "./remove-entries.ts";

export interface ActiveLocation extends AgentDirectory {
  activePath: string;
}

export interface ArchivedCopy extends AsyncDisposable {
  source: SourceFile;
  entries: ArchiveEntry[];
  /** Throws, at the latest when it ends, if the copy is corrupt. */
  readMembers(onProgress: ProgressCallback): AsyncIterable<ArchiveMember>;
  remove(): Removal;
}

export function openEntry(entry: SourceEntry): SourceFile {
  const source = new SourceFile(entry.path);
  if (isSameFile(entry, source.stat)) return source;
  source.close();
  throwSkip(FILE_CHANGED);
}

async function* readLegacyMembers(
  source: SourceFile,
  [transcript, ...artifacts]: SourceEntry[],
  onProgress: ProgressCallback,
): AsyncGenerator<ArchiveMember> {
  yield {
    entry: { ...transcript, attributes: readAttributes(source.fd) },
    body: source.open(onProgress).readChunks(),
  };
  for (const entry of artifacts) {
    if (entry.type === "symlink") {
      yield { entry, body: [] };
      continue;
    }
    await using file = entry.type === "file" ? openEntry(entry) : new SourceFile(entry.path);
    const body = entry.type === "file" ? file.openStored(() => onProgress(0)).readChunks() : [];
    yield { entry: { ...entry, attributes: readAttributes(file.fd) }, body };
  }
}

export async function openArchivedCopy(file: string, location: ActiveLocation): Promise<ArchivedCopy> {
  await using stack = new AsyncDisposableStack();
  const source = stack.use(new SourceFile(file));
  if (!source.state.isRegular) throw createInvalidError(`${file} is not a regular file`);
  const name = getEntryName(location.agentDirectory, location.activePath);
  const isTar = isTarArchive(file);
  const artifacts = isTar ? [] : [...listTree(getArtifactDirectory(name), getArtifactDirectory(file))];
  const stored = [createEntry(name, file, source.stat), ...artifacts];
  const entries = isTar ? await readManifest(source) : stored;
  if (entries[0].name !== name) {
    const message = `The archive holds ${JSON.stringify(entries[0].name)}. Move it back to that path under "archive".`;
    throw new FileSkippedError("unreadable", message);
  }
  const problem = isTar && findForeignEntry(entries, location);
  if (problem) throw createInvalidError(problem);
  const resources = stack.move();
  return {
    source,
    entries,
    readMembers: onProgress =>
      isTar ? readMembers(source, onProgress) : readLegacyMembers(source, stored, onProgress),
    remove(): Removal {
      if (!source.isCurrent()) throwSkip(FILE_CHANGED);
      if (process.platform === "win32") source.close();
      // The transcript is removed last, so that a killed run leaves an archive for the next one to settle.
      const removal = removeEntries(stored);
      source.isUnlinked = !fs.existsSync(file);
      return removal;
    },
    [Symbol.asyncDispose]: () => resources.disposeAsync(),
  };
}
