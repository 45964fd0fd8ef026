import { sumBy } from "../../../shared/collections.ts";
import { AGENTS } from "../agents/registry.ts";
import type { Session } from "../model/session.ts";
import { getDiskSize } from "./session.ts";

export const BLOCK_BYTES = 4_096;
/** For attachments that no scan has sampled, which are mostly logs. */
const ATTACHMENT_RATIO = 0.25;

/** The disk bytes that a session takes with its `subagents`, and that its archive or compressed file would take. */
export function forecastCompression(
  session: Session,
  subagents: readonly Session[],
): { sourceBytes: number; outputBytes: number; freedBytes: number } {
  const isArchived = AGENTS[session.agent].losslessAction === "archive";
  const transcripts = isArchived ? [session, ...subagents] : [{ ...session, artifactBytes: 0 }];
  const size = sumBy(transcripts, getDiskSize);
  const measured = session.summary.forecast ?? {
    contentBytes: size,
    sourceBytes: size,
    outputBytes: sumBy(
      transcripts,
      ({ summary, artifactBytes }) => summary.compressedSize + artifactBytes * ATTACHMENT_RATIO,
    ),
  };
  // The index keeps a forecast while the transcript is unchanged, whatever happens to its attachments.
  const scale = measured.contentBytes > 0 ? size / measured.contentBytes : 1;
  const sourceBytes = Math.round(measured.sourceBytes * scale);
  const outputBytes = Math.ceil((measured.outputBytes * scale) / BLOCK_BYTES) * BLOCK_BYTES;
  return { sourceBytes, outputBytes, freedBytes: sourceBytes - outputBytes };
}
