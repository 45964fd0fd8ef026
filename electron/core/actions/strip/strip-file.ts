import fs from "node:fs";
import path from "node:path";
import { iterateCuts } from "../../agents/cuts.ts";
import { AGENTS } from "../../agents/registry.ts";
import { ByteCursor } from "../../files/byte-cursor.ts";
import { getCodec } from "../../files/codecs.ts";
import { ContentWriter } from "../../files/content-writer.ts";
import { Digest } from "../../files/digest.ts";
import { FileSkippedError } from "../../files/errors.ts";
import { getAllocatedBytes } from "../../files/file-state.ts";
import { SourceFile } from "../../files/source-file.ts";
import type { TempFile } from "../../files/temp-file.ts";
import type { JobContext } from "../../model/action.ts";
import type { ByteSink, Cuts } from "../../model/content.ts";
import type { UndoWriter } from "../../model/undo.ts";
import type { ChangeTarget, FileSessionStorage } from "../file-session-storage.ts";
import { CUT_HEADER_BYTES, type StripDetails, writeCutHeader } from "./undo-format.ts";

type StripTarget = ChangeTarget & { key: string };

interface UndoOutputs {
  original: Digest;
  stripped: Digest;
  removed: ByteSink;
}

async function copyWithoutCuts(
  source: SourceFile,
  cuts: Cuts,
  temp: TempFile,
  context: JobContext,
  undo?: UndoOutputs,
): Promise<void> {
  await using input = new ByteCursor(source.open(context.onProgress), undo?.original.update);
  await using output = new ContentWriter(temp.fd, getCodec(source.path), undo?.stripped.update);
  const header = Buffer.allocUnsafe(CUT_HEADER_BYTES);
  let position = 0;
  for (const { offset, length, replacement } of iterateCuts(cuts)) {
    const inserted = replacement ? Buffer.from(replacement) : undefined;
    await input.copyTo(output, offset - position);
    if (undo) await undo.removed.write(writeCutHeader(header, offset - position, inserted?.length ?? 0, length));
    await input.copyTo(undo?.removed, length);
    if (inserted) await output.write(inserted);
    position = offset + length;
  }
  await input.copyTo(output);
  await output.end();
}

async function copyWithUndo(
  { kind, key, agent, agentDirectory }: StripTarget,
  source: SourceFile,
  cuts: Cuts,
  temp: TempFile,
  context: JobContext,
  undoWriter: UndoWriter,
): Promise<void> {
  const { stripRules, createReferenceCollector } = AGENTS[agent];
  const [firstCut] = iterateCuts(cuts);
  const prefixLength = Math.min(stripRules?.mutablePrefixLength ?? 0, firstCut.offset);
  const [original, stripped] = [new Digest({ start: prefixLength }), new Digest({ start: prefixLength })];
  // The agent deletes a shared file once nothing refers to it, so the undo data needs its own copy.
  const references = createReferenceCollector?.(agentDirectory, context.environment);
  const sections = [
    await undoWriter.writeSection(
      removed => copyWithoutCuts(source, cuts, temp, context, { original, stripped, removed }),
      bytes => references?.update(bytes),
    ),
  ];
  const sharedFiles = references?.getPaths() ?? [];
  for (const file of sharedFiles) {
    await using shared = new SourceFile(fs.realpathSync.native(file));
    await using input = new ByteCursor(shared.open());
    sections.push(await undoWriter.writeSection(sink => input.copyTo(sink)));
  }
  const details: StripDetails = {
    prefixLength,
    original: { length: original.length, checksum: original.checksum },
    stripped: { length: stripped.length, checksum: stripped.checksum },
    files: sharedFiles.map(file => ({ path: path.relative(agentDirectory, file) })),
  };
  const restoredBytes = source.size - Number(temp.readStat().size);
  const { identity } = source.state;
  undoWriter.addEntry({
    kind,
    key,
    agent,
    agentDirectory,
    path: source.path,
    identity,
    restoredBytes,
    sections,
    details,
  });
}

function assertSmaller(source: SourceFile, temp: TempFile): void {
  const stat = temp.readStat();
  if (stat.size >= source.size) throw new FileSkippedError("small", "Compressed again, it would be no smaller.");
  const allocatedBytes = getAllocatedBytes(source.stat);
  if (allocatedBytes < source.size && getAllocatedBytes(stat) > allocatedBytes) {
    throw new FileSkippedError(
      "small",
      "It is sparse or compressed by the file system, so a rewrite would take more space.",
    );
  }
}

/** Applies `cuts`, which were found in this revision of `source`, or throws and leaves the file unchanged. */
export async function stripFile(
  target: StripTarget,
  source: SourceFile,
  cuts: Cuts,
  storage: FileSessionStorage,
): Promise<void> {
  const { context } = storage;
  const { undoWriter } = context;
  using temp = storage.createTempFile(
    source.path,
    source.size - (source.isCompressed ? cuts.opaqueBytes / 2 : cuts.bytes),
  );
  if (undoWriter) await copyWithUndo(target, source, cuts, temp, context, undoWriter);
  else await copyWithoutCuts(source, cuts, temp, context);
  source.decoded = undefined;
  await storage.finishTempFile(temp, source);
  assertSmaller(source, temp);
  await undoWriter?.commit();
  await storage.replace(target, source, temp);
}
