// Finds how the files of a session relate to those in its archive. It reads the whole archive, and writes nothing.
import fs from "node:fs";
import path from "node:path";
import { crc32 } from "node:zlib";
import { forEachLine } from "../../agents/lines.ts";
import { AGENTS } from "../../agents/registry.ts";
import { readExactly } from "../../files/content-reader.ts";
import { FileSkippedError } from "../../files/errors.ts";
import { readStat } from "../../files/file-state.ts";
import { createExistsError } from "../../files/temp-file.ts";
import { createObjectShape } from "../../json/shape.ts";
import { LINE_FEED } from "../../json/tokens.ts";
import { getText } from "../../json/values.ts";
import type { Agent } from "../../model/agent.ts";
import type { ProgressCallback } from "../../model/content.ts";
import type { ArchiveMember } from "../../sessions/archive-reader.ts";
import { type ActiveLocation, type ArchivedCopy, openEntry } from "./archived-copy.ts";
import { createEntry, type SourceEntry } from "./entries.ts";

/** Describes the live file: `shorter` is a prefix of the archived one, and `longer` has that as its prefix. */
type Relation = "missing" | "equal" | "shorter" | "longer" | "continuation" | "diverged";

export interface Comparison {
  relation: Relation;
  /** The live file as it was compared. */
  live?: SourceEntry;
  /** Of the archived content. */
  length: number;
  checksum: number;
}

/** The ids of the first entry of a transcript and of its parent, as JSON. A file of bookkeeping lines has neither. */
async function readFirstLink(live: SourceEntry, { archiveRules }: Agent): Promise<string[] | undefined> {
  if (!archiveRules) return undefined;
  const { idKey, parentIdKeys } = archiveRules;
  await using source = openEntry(live);
  let link: string[] | undefined = [];
  await forEachLine(source.openStored(), {
    shape: createObjectShape([idKey, ...parentIdKeys]),
    visit({ root, scanner: { bytes } }): boolean {
      if (root && !root.get(idKey)) return true;
      const [id, ...parentIds] = [idKey, ...parentIdKeys].map(key => getText(bytes, root?.get(key)));
      const parentId = parentIds.find(Boolean);
      link = parentId ? [id, parentId].map(value => JSON.stringify(value)) : undefined;
      return false;
    },
  });
  return link;
}

async function compareFile({ entry, body }: ArchiveMember, live: SourceEntry, agent: Agent): Promise<Comparison> {
  const isTranscript = entry.name.endsWith(".jsonl");
  const link = isTranscript ? await readFirstLink(live, agent) : undefined;
  const foundIds = new Set<string>();
  await using source = openEntry(live);
  let [length, checksum, isPrefix, isHeaderEqual] = [0, 0, true, true];
  let overlap: Buffer = Buffer.alloc(0);
  for await (const chunk of body) {
    const commonLength = isPrefix ? Math.max(0, Math.min(chunk.length, live.size - length)) : 0;
    const liveChunk = readExactly(source.fd, Buffer.allocUnsafe(commonLength), length);
    // The agent overwrites a first line of this length in place. The later version replaces the earlier one.
    const slotLength = (length === 0 && isTranscript && agent.stripRules?.mutablePrefixLength) || 0;
    const hasSlot = slotLength > 0 && [chunk, liveChunk].every(bytes => bytes.indexOf(LINE_FEED) === slotLength - 1);
    const start = hasSlot && commonLength > slotLength ? slotLength : 0;
    isHeaderEqual &&= liveChunk.subarray(0, start).equals(chunk.subarray(0, start));
    isPrefix &&= liveChunk.subarray(start).equals(chunk.subarray(start, commonLength));
    if (link?.length) {
      const searched = Buffer.concat([overlap, chunk]);
      for (const id of link) if (searched.includes(id)) foundIds.add(id);
      overlap = searched.subarray(-Buffer.byteLength(link.join("")));
    }
    length += chunk.length;
    checksum = crc32(chunk, checksum);
  }
  const isContinuation = link && (link.length === 0 || (!foundIds.has(link[0]) && foundIds.has(link[1])));
  let relation: Relation = isContinuation ? "continuation" : "diverged";
  if (isPrefix) relation = live.size < length ? "shorter" : live.size === length && isHeaderEqual ? "equal" : "longer";
  return { relation, live, length, checksum };
}

async function compareMember(member: ArchiveMember, { agent, agentDirectory }: ActiveLocation): Promise<Comparison> {
  const { entry, body } = member;
  const file = path.join(agentDirectory, entry.name);
  // A shared file may be a link to where the user keeps it.
  const realFile = entry.isShared && fs.existsSync(file) ? fs.realpathSync.native(file) : file;
  const stat = readStat(realFile);
  const live = stat && createEntry(entry.name, realFile, stat);
  if (live && live.type !== entry.type) throw createExistsError(file);
  if (live?.type === "file") return compareFile(member, live, AGENTS[agent]);
  let length = 0;
  for await (const chunk of body) length += chunk.length;
  const relation = !live ? "missing" : live.target === entry.target ? "equal" : "diverged";
  return { relation, live, length, checksum: crc32(entry.target ?? "") };
}

/** Returns one comparison for each of `copy.entries`. */
export async function compareCopies(
  copy: ArchivedCopy,
  location: ActiveLocation,
  onProgress: ProgressCallback,
): Promise<Comparison[]> {
  const comparisons: Comparison[] = [];
  for await (const member of copy.readMembers(onProgress)) comparisons.push(await compareMember(member, location));
  return comparisons;
}

/** Throws if neither transcript contains all lines of the other, and they cannot be joined. */
export function assertNotDiverged(copy: ArchivedCopy, [{ relation, live }]: Comparison[]): void {
  if (relation !== "diverged" || !live) return;
  const newer = live.mtimeUs >= copy.entries[0].mtimeUs ? live.path : copy.source.path;
  throw new FileSkippedError(
    "error",
    `The session and its archive each have lines that the other lacks, so both stay. The newer one is ${newer}.`,
  );
}
