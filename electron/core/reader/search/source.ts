import { crc32 } from "node:zlib";
import { sumBreakdown } from "../../../../shared/sessions.ts";
import { isFailure } from "../../files/errors.ts";
import type { Session, SessionLocation } from "../../model/session.ts";
import { getSessionKey } from "../../sessions/session.ts";

/** The indexed fields of a session, as plain data for a worker. */
export interface Source extends SessionLocation {
  key: string;
  title: string;
  /** Unchanged by a strip, an archive, a compression and a move, which all keep the mtime. */
  fingerprint: string;
  /** Uncompressed. */
  contentLength: number;
}

/** A row of the table `sessions`. */
export interface Entry {
  id: number;
  key: string;
  path: string;
  /** `path`, or the archive that contains it. */
  file: string;
  titleChecksum: number | null;
  /** Null until the transcript has been read to its end. */
  fingerprint: string | null;
  contentLength: number;
}

/** A transcript that the scan failed to read may still have a readable start. */
export const isSearchable = ({ state, summary }: Session): boolean =>
  state.isRegular && Boolean(summary.agent || (summary.skipReason && isFailure(summary.skipReason)));

export function createSource({ path, member, agent, agentDirectory, state, summary }: Session): Source {
  const contentLength = sumBreakdown(summary.breakdown);
  const fingerprint = `${state.mtimeMs}:${contentLength - summary.stripBytes}`;
  const key = getSessionKey(path, summary.sessionId);
  return { path, member, agent, agentDirectory, key, title: summary.title, fingerprint, contentLength };
}

export const isEntryCurrent = (entry: Entry | undefined, source: Source): boolean =>
  entry?.fingerprint === source.fingerprint && entry.titleChecksum === crc32(source.title);
