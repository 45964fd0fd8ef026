// Converts between `x.jsonl` and `x.jsonl.zst`: write a temporary file, verify it, then publish it and remove the source
// under the agent's lock. A kill in between leaves both forms, of which the agent reads the plain one.
import fs from "node:fs";
import { AGENTS } from "../../agents/registry.ts";
import { ByteCursor, drainSource } from "../../files/byte-cursor.ts";
import { createSizedZstd, getCodec, ZSTD } from "../../files/codecs.ts";
import { ContentReader } from "../../files/content-reader.ts";
import { ContentWriter } from "../../files/content-writer.ts";
import { Digest } from "../../files/digest.ts";
import { syncFile } from "../../files/durability.ts";
import { CancelledError, FILE_CHANGED, FileSkippedError, throwSkip, toSkipReason } from "../../files/errors.ts";
import { pathExists } from "../../files/paths.ts";
import { SourceFile } from "../../files/source-file.ts";
import type { JobContext } from "../../model/action.ts";
import type { ByteSource } from "../../model/content.ts";
import type { AgentJob } from "../../model/job.ts";
import { FileSessionStorage, measureChange } from "../file-session-storage.ts";

const EXTENSION = ".zst";

async function readDigest(source: ByteSource, digest: Digest): Promise<Digest> {
  await drainSource(source, digest.update);
  return digest;
}

/** Throws unless `plain` starts with all of `compressed`'s content. The agent may have appended to it since. */
async function assertRedundant(compressed: SourceFile, plain: SourceFile, { onProgress }: JobContext): Promise<void> {
  const checkCancelled = (): void => onProgress(0);
  const createError = (problem: string): FileSkippedError =>
    new FileSkippedError(
      "unsupported",
      `Both ${plain.path} and its ${EXTENSION} exist. ${problem} Move one of them away.`,
    );
  if (!compressed.state.isRegular || !plain.state.isRegular) throw createError("One is not a regular file.");
  const expected = await readDigest(compressed.open(checkCancelled), new Digest({ sha256: true })).catch(error => {
    throw error instanceof CancelledError ? error : createError(toSkipReason(error).message);
  });
  const actual = await readDigest(plain.open(checkCancelled), new Digest({ end: expected.length, sha256: true }));
  if (actual.sha256 !== expected.sha256) throw createError("The compressed one has lines that the other lacks.");
}

async function convertFile(job: AgentJob, source: SourceFile, destination: string, context: JobContext): Promise<void> {
  const storage = new FileSessionStorage(context);
  const codec = getCodec(destination) && createSizedZstd(source.size);
  using temp = storage.createTempFile(destination, job.size - job.forecastBytes);
  const expected = new Digest();
  {
    await using input = new ByteCursor(source.open(context.onProgress), expected.update);
    await using output = new ContentWriter(temp.fd, codec);
    await input.copyTo(output);
    await output.end();
  }
  const written = new ContentReader({ fd: temp.fd, size: Number(temp.readStat().size) }, codec, () =>
    context.onProgress(0),
  );
  const actual = await readDigest(written, new Digest());
  if (actual.length !== expected.length || actual.checksum !== expected.checksum) {
    const formatDigest = ({ length, checksum }: Digest): string => `${length} bytes with CRC-32 ${checksum}`;
    throw new Error(
      `Content mismatch for ${destination}: expected ${formatDigest(expected)}, got ${formatDigest(actual)}`,
    );
  }
  await storage.finishTempFile(temp, source);
  // Consecutive frames are read as one content.
  await storage.replaceAt(destination, job, source, temp, tail =>
    fs.appendFileSync(destination, ZSTD.encodeSync(tail), { flush: true }),
  );
}

export async function compressFile(job: AgentJob, context: JobContext): Promise<void> {
  await using source = new SourceFile(job.path);
  if (source.state.identity !== job.identity) throwSkip(FILE_CHANGED);
  const destination = job.path + EXTENSION;
  if (pathExists(destination)) {
    await using existing = new SourceFile(destination);
    await assertRedundant(existing, source, context);
    await syncFile(source.fd);
    const removeExisting = (): void =>
      source.isCurrent() && existing.isCurrent() ? fs.unlinkSync(destination) : throwSkip(FILE_CHANGED);
    await AGENTS[job.agent].withWriteLock(job, removeExisting, context.environment);
  }
  await convertFile(job, source, destination, context);
}

export async function decompressFile(job: AgentJob, context: JobContext): Promise<void> {
  await using source = new SourceFile(job.path);
  if (source.state.identity !== job.identity) throwSkip(FILE_CHANGED);
  const destination = job.path.slice(0, -EXTENSION.length);
  if (!pathExists(destination)) return await convertFile(job, source, destination, context);
  await using existing = new SourceFile(destination);
  await assertRedundant(source, existing, context);
  await syncFile(existing.fd);
  const result = measureChange(source, existing.stat, destination);
  await new FileSessionStorage(context).remove(job, source, result, () => {});
}
