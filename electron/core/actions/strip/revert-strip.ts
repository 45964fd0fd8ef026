import fs from "node:fs";
import path from "node:path";
import { ByteCursor, drainSource } from "../../files/byte-cursor.ts";
import { getCodec } from "../../files/codecs.ts";
import { ContentWriter } from "../../files/content-writer.ts";
import { Digest } from "../../files/digest.ts";
import { syncFile } from "../../files/durability.ts";
import { FileSkippedError, throwSkip } from "../../files/errors.ts";
import { pathExists } from "../../files/paths.ts";
import { setOwner } from "../../files/permissions.ts";
import { SourceFile } from "../../files/source-file.ts";
import { TempFile } from "../../files/temp-file.ts";
import type { JobContext } from "../../model/action.ts";
import type { ByteSink } from "../../model/content.ts";
import type { AgentJob } from "../../model/job.ts";
import type { UndoRecord } from "../../model/undo.ts";
import { FileSessionStorage } from "../file-session-storage.ts";
import { CORRUPT_UNDO_DATA, openSection } from "../undo/undo-file.ts";
import { CUT_HEADER_BYTES, readCutHeader, type StripDetails, stripDetails } from "./undo-format.ts";

type ContentSum = StripDetails["original"];

/** Sums only the expected length, since a resumed session has more after it. */
const createDigest = ({ prefixLength }: StripDetails, { length, sha256 }: ContentSum): Digest =>
  new Digest({ start: prefixLength, end: length, sha256: sha256 !== undefined });

const matchesSum = (digest: Digest, { length, checksum, sha256 }: ContentSum): boolean =>
  digest.length >= length && (sha256 ? digest.sha256 === sha256 : digest.checksum === checksum);

async function reinsertCuts(cuts: ByteCursor, stripped: ByteCursor, output: ByteSink): Promise<void> {
  for (;;) {
    const header = await cuts.readBytes(CUT_HEADER_BYTES);
    if (header.length < CUT_HEADER_BYTES) return stripped.copyTo(output);
    const { keptBytes, insertedBytes, removedBytes } = readCutHeader(header);
    await stripped.copyTo(output, keptBytes);
    await stripped.copyTo(undefined, insertedBytes);
    await cuts.copyTo(output, removedBytes);
  }
}

async function throwContentMismatch(source: SourceFile, details: StripDetails): Promise<never> {
  const digest = createDigest(details, details.original);
  await drainSource(source.open(), digest.update);
  if (matchesSum(digest, details.original))
    throw new FileSkippedError("needless", "It is already as it was before the strip.");
  throw new FileSkippedError("changed", "Its earlier content has changed since the strip, so it was left as it is.");
}

/** Writes the original content, followed by whatever was appended since the strip. */
async function writeOriginal(
  source: SourceFile,
  record: UndoRecord,
  details: StripDetails,
  temp: TempFile,
  context: JobContext,
): Promise<void> {
  const [stripped, original] = [createDigest(details, details.stripped), createDigest(details, details.original)];
  await using input = new ByteCursor(source.open(context.onProgress), stripped.update);
  await using cuts = new ByteCursor(openSection(record, 0));
  await using output = new ContentWriter(temp.fd, getCodec(source.path), original.update);
  await reinsertCuts(cuts, input, output);
  await output.end();
  if (!matchesSum(stripped, details.stripped)) await throwContentMismatch(source, details);
  if (!matchesSum(original, details.original)) throwSkip(CORRUPT_UNDO_DATA);
}

/** Restores the shared files that the agent has deleted since the strip. They are private to the transcript's owner. */
async function restoreSharedFiles(
  record: UndoRecord,
  details: StripDetails,
  job: AgentJob,
  source: SourceFile,
  context: JobContext,
): Promise<void> {
  for (const [index, file] of details.files.entries()) {
    const target = path.resolve(job.agentDirectory, file.path);
    if (pathExists(target)) continue;
    fs.mkdirSync(path.dirname(target), { recursive: true, mode: 0o700 });
    using temp = new TempFile(target);
    await using input = new ByteCursor(openSection(record, index + 1));
    await input.copyTo({ write: bytes => void fs.writeFileSync(temp.fd, bytes) });
    setOwner(temp.fd, source.stat);
    await syncFile(temp.fd);
    // Another job of the run may have restored it meanwhile.
    if (!pathExists(target)) temp.moveTo(target);
    await context.syncDirectory(path.dirname(target));
  }
}

/** The transcript keeps its current permissions and times, which are newer than those at the strip. */
export async function revertStrip(record: UndoRecord, job: AgentJob, context: JobContext): Promise<void> {
  const details = stripDetails.parse(record.details);
  const storage = new FileSessionStorage(context);
  await using source = new SourceFile(job.path);
  if (source.state.linkSkipReason) throwSkip(source.state.linkSkipReason);
  using temp = storage.createTempFile(source.path, source.size + record.restoredBytes);
  await writeOriginal(source, record, details, temp, context);
  await restoreSharedFiles(record, details, job, source, context);
  await storage.finishTempFile(temp, source);
  await storage.replace(job, source, temp);
}
