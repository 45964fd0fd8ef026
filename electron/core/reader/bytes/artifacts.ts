import fs from "node:fs";
import path from "node:path";
import type { Artifact } from "../../../../shared/transcript.ts";
import type { Page } from "../../../../shared/workspace-ipc.ts";
import { getArtifactDirectory, isTarArchive } from "../../agents/archive-paths.ts";
import { readIfExists } from "../../files/errors.ts";
import { SourceFile } from "../../files/source-file.ts";
import type { SessionLocation } from "../../model/session.ts";
import { readManifest } from "../../sessions/archive-reader.ts";
import { getStoredPath } from "../../sessions/session.ts";
import type { TranscriptSource } from "../source.ts";
import { getSortedPage, type SortedRange } from "./records.ts";

/** Does not follow symbolic links. */
function listFiles(file: string): Artifact[] {
  const stat = readIfExists(() => fs.lstatSync(file));
  if (!stat?.isDirectory()) return stat ? [{ path: file, bytes: stat.size }] : [];
  return fs.readdirSync(file).flatMap(name => listFiles(path.join(file, name)));
}

/** A subagent's artifacts are the entries under its own name. A session's are all the entries after its transcript. */
async function listArchivedFiles(location: SessionLocation): Promise<Artifact[]> {
  await using archive = new SourceFile(getStoredPath(location));
  const [transcript, ...entries] = await readManifest(archive);
  const prefix = location.member === undefined ? "" : `${getArtifactDirectory(location.member)}/`;
  const directory = path.dirname(location.member ?? transcript.name);
  return entries
    .filter(({ name, type }) => type !== "directory" && name.startsWith(prefix))
    .map(({ name, size }) => ({ path: path.relative(directory, name), bytes: size }));
}

/** Lists the files that are archived and deleted with a transcript, its subagents included. */
export async function listArtifacts(
  { location, attachments }: TranscriptSource,
  range: SortedRange,
): Promise<Page<Artifact>> {
  const directory = path.dirname(location.path);
  const artifacts = isTarArchive(getStoredPath(location))
    ? await listArchivedFiles(location)
    : attachments.flatMap(listFiles).map(file => ({ ...file, path: path.relative(directory, file.path) }));
  return getSortedPage(
    artifacts.sort((a, b) => (a.path < b.path ? -1 : 1)),
    range,
  );
}
