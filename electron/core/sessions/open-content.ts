import { isTarArchive } from "../agents/archive-paths.ts";
import { ChunkSource } from "../files/chunk-source.ts";
import { SourceFile } from "../files/source-file.ts";
import type { Content, ProgressCallback } from "../model/content.ts";
import type { SessionLocation } from "../model/session.ts";
import { createInvalidError } from "./archive-manifest.ts";
import { readMembers } from "./archive-reader.ts";
import { getStoredPath } from "./session.ts";

/** Without a `member`, it reads the session's own transcript, which is the first. */
async function* readMember(
  archive: SourceFile,
  member?: string,
  onProgress?: ProgressCallback,
): AsyncGenerator<Buffer> {
  for await (const { entry, body } of readMembers(archive, onProgress)) {
    if (entry.name === (member ?? entry.name)) return yield* body;
  }
  throw createInvalidError(`${JSON.stringify(member)} is missing from it`);
}

/** Opens a session's transcript for reading, wherever it is stored. */
export async function openContent(location: SessionLocation): Promise<Content & AsyncDisposable> {
  const source = new SourceFile(getStoredPath(location));
  if (!isTarArchive(source.path)) return source;
  return {
    path: location.path,
    size: source.size,
    isCompressed: true,
    revision: source.revision,
    open: onProgress => new ChunkSource(readMember(source, location.member, onProgress), () => onProgress?.(0)),
    [Symbol.asyncDispose]: () => source[Symbol.asyncDispose](),
  };
}
