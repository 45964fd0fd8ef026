// Reads a `.tar.zst`. Its members must be exactly those of its manifest, which also bounds how far it can expand.
import { sumBy } from "../../../shared/collections.ts";
import { ZSTD } from "../files/codecs.ts";
import { ContentReader, type StoredRange } from "../files/content-reader.ts";
import { type Chunks, readTar } from "../files/tar.ts";
import { findZstdFrames } from "../files/zstd-frames.ts";
import type { ProgressCallback } from "../model/content.ts";
import {
  type ArchiveEntry,
  createInvalidError,
  decodeManifest,
  MANIFEST_NAME,
  MAX_MANIFEST_BYTES,
} from "./archive-manifest.ts";

/** For the headers and padding of one member, with a name and a link target of 4 kB each. */
const MAX_MEMBER_OVERHEAD_BYTES = 16 * 1024;
/** For the padding at the end, and for the decoder's reading ahead of the manifest. */
const MAX_EXTRA_BYTES = 32 * 1024 * 1024;

export interface ArchiveMember {
  entry: ArchiveEntry;
  body: Chunks;
}

async function parseManifest(members: ReturnType<typeof readTar>): Promise<ArchiveEntry[]> {
  const { done, value } = await members.next();
  if (done || value.header.name !== MANIFEST_NAME || value.header.type !== "file")
    throw createInvalidError("it does not start with a manifest of Ballast's");
  if (value.header.size > MAX_MANIFEST_BYTES) throw createInvalidError("its manifest is larger than 32 MB");
  return decodeManifest(Buffer.concat(await Array.fromAsync(value.body)));
}

async function* limitChunks(reader: ContentReader, getLimit: () => number): AsyncGenerator<Buffer> {
  let length = 0;
  for await (const chunk of reader.readChunks()) {
    length += chunk.length;
    if (length > getLimit() + MAX_EXTRA_BYTES) throw createInvalidError("it expands to more than its manifest lists");
    yield chunk;
  }
}

function* findFirstFrame(...args: Parameters<typeof findZstdFrames>): ReturnType<typeof findZstdFrames> {
  for (const part of findZstdFrames(...args)) {
    yield part;
    if (part.isLast) return;
  }
}

/** Decodes only the first frame, which contains the manifest and at most a small session. */
export async function readManifest(range: StoredRange): Promise<ArchiveEntry[]> {
  const reader = new ContentReader(range, { ...ZSTD, findFrames: findFirstFrame });
  await using members = readTar(limitChunks(reader, () => MAX_MANIFEST_BYTES));
  return await parseManifest(members);
}

/** Yields the members after the manifest. The archive is intact only if the iteration reaches its end. */
export async function* readMembers(range: StoredRange, onProgress?: ProgressCallback): AsyncGenerator<ArchiveMember> {
  let limit = MAX_MANIFEST_BYTES;
  await using members = readTar(limitChunks(new ContentReader(range, ZSTD, onProgress), () => limit));
  const entries = await parseManifest(members);
  limit += sumBy(entries, entry => entry.size + MAX_MEMBER_OVERHEAD_BYTES);
  let index = 0;
  for await (const { header, body } of members) {
    const entry = entries.at(index++);
    const name = header.name.replace(/\/$/, "");
    if (entry?.name !== name) throw createInvalidError(`its manifest does not list ${JSON.stringify(name)} there`);
    if (entry.type !== header.type || entry.size !== header.size || (entry.target ?? null) !== header.linkname) {
      const expected = `${entry.type} of ${entry.size} bytes`;
      throw createInvalidError(`${JSON.stringify(name)} is not the ${expected} that its manifest lists`);
    }
    yield { entry, body };
  }
  if (index < entries.length) throw createInvalidError(`${JSON.stringify(entries[index].name)} is missing from it`);
}
