// Writes a session's files to a `.tar.zst`, and verifies it with the reader that a restore uses.
import fs from "node:fs";
import path from "node:path";
import { crc32 } from "node:zlib";
import { sumBy } from "../../../../shared/collections.ts";
import { AGENTS } from "../../agents/registry.ts";
import { createErrorSummary } from "../../agents/summary.ts";
import { freeBuffer } from "../../files/buffers.ts";
import { drainSource } from "../../files/byte-cursor.ts";
import { type Codec, ZSTD } from "../../files/codecs.ts";
import type { CompressionSampler } from "../../files/compression-sampler.ts";
import { ContentWriter } from "../../files/content-writer.ts";
import { FileSkippedError } from "../../files/errors.ts";
import { readAttributes } from "../../files/permissions.ts";
import { SourceFile } from "../../files/source-file.ts";
import { TAR_END_BYTES, type TarMember, writeTar } from "../../files/tar.ts";
import type { TempFile } from "../../files/temp-file.ts";
import type { JobContext } from "../../model/action.ts";
import type { Agent } from "../../model/agent.ts";
import type { AgentDirectory, Summary } from "../../model/session.ts";
import { type ArchiveEntry, encodeManifest, MANIFEST_NAME, serializeSummary } from "../../sessions/archive-manifest.ts";
import { readMembers } from "../../sessions/archive-reader.ts";
import { openEntry } from "./archived-copy.ts";
import { createEntry, findForeignEntry, type SourceEntry } from "./entries.ts";

/** A scan decodes the first zstd frame, so the manifest of a larger session has a frame of its own. */
const MAX_SINGLE_FRAME_BYTES = 128 * 1024;

/** By path, the transcripts among the entries, each with its summary if that is known. */
export type Transcripts = Map<string, Summary | undefined>;

/** Adds the attributes of `entry`, and its summary if it is a transcript. `onChunk` receives its content. */
async function completeEntry(
  entry: SourceEntry,
  transcripts: Transcripts,
  agent: Agent,
  checkCancelled: () => void,
  onChunk?: (bytes: Buffer) => void,
): Promise<void> {
  if (entry.type === "symlink" || (entry.type === "directory" && process.platform === "win32")) return;
  await using source = entry.type === "file" ? openEntry(entry) : new SourceFile(entry.path);
  entry.attributes = readAttributes(source.fd);
  if (entry.type !== "file") return;
  if (transcripts.has(entry.path)) {
    const known = transcripts.get(entry.path);
    entry.summary = serializeSummary(
      known ?? (await agent.scanTranscript(source, checkCancelled).catch(createErrorSummary)),
    );
  }
  if (!onChunk) return;
  await drainSource(source.openStored(checkCancelled), onChunk);
}

/** Completes `entries`, and returns them with the shared files that they refer to. `sampler` receives their content. */
export async function completeEntries(
  entries: SourceEntry[],
  transcripts: Transcripts,
  sampler: CompressionSampler | undefined,
  location: AgentDirectory,
  context: JobContext,
): Promise<SourceEntry[]> {
  const agent = AGENTS[location.agent];
  const checkCancelled = (): void => context.onProgress(0);
  const references = agent.createReferenceCollector?.(location.agentDirectory, context.environment);
  for (const entry of entries) {
    const collector = path.basename(entry.name).includes(".jsonl") ? references : undefined;
    const onChunk = (bytes: Buffer): void => {
      collector?.update(bytes);
      sampler?.update(bytes);
    };
    await completeEntry(entry, transcripts, agent, checkCancelled, (collector ?? sampler) && onChunk);
  }
  const shared = (references?.getPaths() ?? []).map((file): SourceEntry => {
    const realPath = fs.realpathSync.native(file);
    const name = `${agent.archiveRules?.sharedDirectoryName}/${path.basename(file)}`;
    return { ...createEntry(name, realPath, fs.statSync(realPath, { bigint: true })), isShared: true };
  });
  for (const entry of shared) await completeEntry(entry, transcripts, agent, checkCancelled, sampler?.update);
  const all = [...entries, ...shared];
  // Root can read what the transcript's owner, who gets the archive, cannot.
  const privateEntry = all.find(
    ({ uid, mode }) => process.geteuid?.() === 0 && uid !== entries[0].uid && !(mode & 0o4),
  );
  if (privateEntry)
    throw new FileSkippedError("unsupported", `${privateEntry.path} is private to another user (${privateEntry.uid}).`);
  const problem = findForeignEntry(all, location);
  if (problem) throw new FileSkippedError("link", `It cannot be archived: ${problem}.`);
  return all;
}

function createHeader({ name, type, size, mode, uid, gid, mtimeUs, target, attributes }: ArchiveEntry) {
  // With an ACL, the group bits are its mask, and `tar` would grant them to the group.
  const hasAcl = Object.keys(attributes ?? {}).some(key => key.startsWith("system."));
  const pax = { mtime: (mtimeUs / 1e6).toFixed(6) };
  const mtime = new Date(mtimeUs / 1_000);
  return { name, type, size, mode: hasAcl ? mode & 0o700 : mode, uid, gid, mtime, linkname: target, pax };
}

function createManifestMember(entries: SourceEntry[]): TarMember {
  const manifest = encodeManifest(entries);
  const { uid, gid, mtimeUs } = entries[0];
  const mtime = new Date(mtimeUs / 1_000);
  return {
    header: { name: MANIFEST_NAME, type: "file", size: manifest.length, mode: 0o600, uid, gid, mtime },
    body: [manifest],
  };
}

async function encodeFrame(member: TarMember): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  await writeTar([member], { write: chunk => void chunks.push(chunk) });
  return ZSTD.encodeSync(Buffer.concat(chunks).subarray(0, -TAR_END_BYTES));
}

async function verifyArchive(temp: TempFile, checksums: number[], checkCancelled: () => void): Promise<void> {
  let index = 0;
  let previous: Buffer = Buffer.alloc(0);
  for await (const { entry, body } of readMembers(
    { fd: temp.fd, size: Number(temp.readStat().size) },
    checkCancelled,
  )) {
    const expected = checksums[index++];
    let actual = 0;
    for await (const chunk of body) {
      actual = crc32(chunk, actual);
      // The decoder and the tar reader have both finished with an earlier buffer.
      if (chunk.buffer !== previous.buffer) freeBuffer(previous);
      previous = chunk;
    }
    if (actual !== expected) throw new Error(`CRC-32 mismatch for ${entry.name}: expected ${expected}, got ${actual}`);
  }
  freeBuffer(previous);
}

export async function writeArchive(
  temp: TempFile,
  entries: SourceEntry[],
  codec: Codec,
  context: JobContext,
): Promise<void> {
  const checksums = entries.map(() => 0);
  async function* readEntry(entry: SourceEntry, index: number): AsyncGenerator<Buffer> {
    await using source = openEntry(entry);
    for await (const chunk of source.openStored(context.onProgress).readChunks()) {
      checksums[index] = crc32(chunk, checksums[index]);
      yield chunk;
    }
  }
  const manifest = createManifestMember(entries);
  const members = entries.map(
    (entry, index): TarMember => ({ header: createHeader(entry), body: readEntry(entry, index) }),
  );
  if (sumBy(entries, entry => entry.size) <= MAX_SINGLE_FRAME_BYTES) members.unshift(manifest);
  else fs.writeFileSync(temp.fd, await encodeFrame(manifest));
  {
    await using output = new ContentWriter(temp.fd, codec);
    await writeTar(members, {
      async write(chunk): Promise<void> {
        await output.write(chunk);
        freeBuffer(chunk);
      },
    });
    await output.end();
  }
  await verifyArchive(temp, checksums, () => context.onProgress(0));
}
