// Forecasts the size of a session's archive, or of its compressed transcript, by sampling its files.
import fs from "node:fs";
import path from "node:path";
import { sumBy } from "../../../shared/collections.ts";
import { AGENTS } from "../agents/registry.ts";
import { drainSource } from "../files/byte-cursor.ts";
import { CompressionSampler } from "../files/compression-sampler.ts";
import { readExactly } from "../files/content-reader.ts";
import { getAllocatedBytes } from "../files/file-state.ts";
import { SourceFile } from "../files/source-file.ts";
import type { Environment } from "../model/agent.ts";
import type { AgentDirectory, CompressionForecast } from "../model/session.ts";

export interface MeasureOptions extends AgentDirectory {
  attachments: string[];
  environment: Environment;
}

/** Of a larger file that the scan does not read anyway, only this many evenly spaced windows are read. */
const WINDOW_COUNT = 16;
const WINDOW_BYTES = 256 * 1024;
/** The compressed size of a manifest, and of the headers and the manifest entry of each file. */
const ARCHIVE_OVERHEAD_BYTES = 600;
const ENTRY_OVERHEAD_BYTES = 90;

function* walkTree(file: string): Generator<{ file: string; stat: fs.Stats }> {
  const stat = fs.lstatSync(file);
  yield { file, stat };
  if (stat.isDirectory()) for (const name of fs.readdirSync(file)) yield* walkTree(path.join(file, name));
}

function estimateFromWindows({ fd, size }: SourceFile): number {
  const sampler = new CompressionSampler(WINDOW_COUNT * WINDOW_BYTES);
  const buffer = Buffer.allocUnsafe(WINDOW_BYTES);
  for (let index = 0; index < WINDOW_COUNT; index++)
    sampler.update(readExactly(fd, buffer, Math.floor((index * size) / WINDOW_COUNT)));
  return Math.round((sampler.estimateSize() * size) / (WINDOW_COUNT * WINDOW_BYTES));
}

export async function measureCompression(
  transcript: string,
  { agent, agentDirectory, attachments, environment }: MeasureOptions,
  checkCancelled: () => void,
): Promise<CompressionForecast> {
  const isArchived = AGENTS[agent].losslessAction === "archive";
  const entries = [transcript, ...(isArchived ? attachments : [])].flatMap(root => [...walkTree(root)]);
  const files = entries.filter(({ stat }) => stat.isFile());
  const contentBytes = sumBy(files, ({ stat }) => stat.size);
  const sampler = new CompressionSampler(contentBytes);
  const references = AGENTS[agent].createReferenceCollector?.(agentDirectory, environment);
  let outputBytes = isArchived ? ARCHIVE_OVERHEAD_BYTES + entries.length * ENTRY_OVERHEAD_BYTES : 0;
  for (const { file } of files) {
    await using source = new SourceFile(file);
    const isTranscript = file.endsWith(".jsonl");
    if (!isTranscript && source.size > WINDOW_COUNT * WINDOW_BYTES) {
      outputBytes += estimateFromWindows(source);
      continue;
    }
    await drainSource(source.openStored(checkCancelled), bytes => {
      sampler.update(bytes);
      if (isTranscript) references?.update(bytes);
    });
  }
  // Shared files are images, which do not compress.
  outputBytes += sampler.estimateSize() + sumBy(references?.getPaths() ?? [], file => fs.statSync(file).size);
  return {
    contentBytes,
    sourceBytes: sumBy(entries, ({ stat }) => (stat.isDirectory() || stat.nlink === 1) && getAllocatedBytes(stat)),
    outputBytes,
  };
}
