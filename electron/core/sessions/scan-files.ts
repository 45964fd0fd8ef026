import type { AgentId } from "../../../shared/agents.ts";
import { isTarArchive } from "../agents/archive-paths.ts";
import { AGENTS } from "../agents/registry.ts";
import { createErrorSummary } from "../agents/summary.ts";
import { FileSkippedError, isMissing } from "../files/errors.ts";
import { SourceFile } from "../files/source-file.ts";
import type { Content, ProgressCallback } from "../model/content.ts";
import type { FileState, Summary } from "../model/session.ts";
import type { WorkerContext } from "../model/worker.ts";
import { scanArchive } from "./archive-listing.ts";
import { type MeasureOptions, measureCompression } from "./measure-compression.ts";

export type FileToScan = [path: string, agent: AgentId, revision: string, measure?: MeasureOptions];

export interface FileScan {
  /** Set if the file changed between the listing and the scan. */
  state?: FileState;
  summary: Summary;
}

/** A file that the listing agent rejects may be a transcript of another agent's, in a directory that the user added. */
async function scanContent(content: Content, agent: AgentId, onProgress: ProgressCallback): Promise<Summary> {
  try {
    return await AGENTS[agent].scanTranscript(content, onProgress);
  } catch (error) {
    if (!(error instanceof FileSkippedError)) throw error;
    for (const other of Object.values(AGENTS)) {
      if (other !== AGENTS[agent] && (await other.recognizeTranscript?.(content)))
        return other.scanTranscript(content, onProgress);
    }
    throw error;
  }
}

async function scanFile(
  [file, agent, revision, measure]: FileToScan,
  { onProgress }: WorkerContext,
): Promise<FileScan> {
  await using source = new SourceFile(file);
  const summary = await (isTarArchive(file)
    ? scanArchive(source, agent)
    : scanContent(source, agent, onProgress)
  ).catch(createErrorSummary);
  // Without a forecast, a plan uses the rough estimate, and the job reports what cannot be read.
  if (measure) summary.forecast = await measureCompression(file, measure, () => onProgress(0)).catch(() => undefined);
  return { state: source.revision === revision ? undefined : source.state, summary };
}

/** A worker task. It returns `undefined` for a file that no longer exists. */
export async function scanFiles(files: FileToScan[], context: WorkerContext): Promise<(FileScan | undefined)[]> {
  const handleError = (error: unknown): FileScan | undefined =>
    isMissing(error) ? undefined : { summary: createErrorSummary(error) };
  return context.mutex.runExclusive(async () => {
    const scans: (FileScan | undefined)[] = [];
    for (const file of files) scans.push(await scanFile(file, context).catch(handleError));
    return scans;
  });
}
