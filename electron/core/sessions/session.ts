import { hash } from "node:crypto";
import path from "node:path";
import { type Breakdown, createBreakdown } from "../../../shared/sessions.ts";
import { ARCHIVE_DIRECTORY_NAME } from "../agents/archive-paths.ts";
import { AGENTS } from "../agents/registry.ts";
import { getCodec } from "../files/codecs.ts";
import { getCountedSize } from "../files/file-state.ts";
import type { Session, SessionFiles, SessionLocation } from "../model/session.ts";

export const hashText = (text: string): string => hash("sha256", text).slice(0, 16);

/** Stays the same when the session is archived, compressed or restored, or its directory is renamed. */
export const getSessionKey = (file: string, sessionId: string): string =>
  hashText(`${sessionId}/${path.basename(getActivePath(file))}`);

const SESSIONS_SEGMENT = `[\\\\/](?:${Object.values(AGENTS)
  .map(agent => agent.sessionsDirectoryName)
  .join("|")})[\\\\/]`;
/** For a member, this also matches the rest of the archive's path. */
const ARCHIVE_SEGMENT = new RegExp(
  `^(.*)[\\\\/]${ARCHIVE_DIRECTORY_NAME}(?=${SESSIONS_SEGMENT})(?:.*\\.tar\\.zst(?=${SESSIONS_SEGMENT}))?`,
  "s",
);

/** Derives `SessionFiles.activePath` from the path of a transcript, an archive or a member. */
export const getActivePath = (file: string): string =>
  file
    .replace(ARCHIVE_SEGMENT, "$1")
    .replace(/\.tar\.zst$/, ".jsonl")
    .replace(/\.(gz|zst)$/, "");

export const getRootSession = (session: Session): Session =>
  session.parent ? getRootSession(session.parent) : session;

export const getTitle = (session: Session): string => session.summary.title || path.basename(session.path);

export const getDiskSize = (files: SessionFiles): number => getCountedSize(files.state) + files.artifactBytes;

export const isCompressed = (files: SessionFiles): boolean => getCodec(getStoredPath(files)) !== undefined;

/** The file on disk that contains a transcript. */
export const getStoredPath = ({ path, member }: SessionLocation): string =>
  member === undefined ? path : path.slice(0, -member.length - 1);

/** Adds up to `getDiskSize`. */
export function getDiskBreakdown(session: Session): Breakdown {
  const { summary, state, artifactBytes, parent } = session;
  if (session.isArchived || (summary.agent && isCompressed(session))) {
    return { ...createBreakdown(), archived: getDiskSize(session) };
  }
  if (getCountedSize(state) === 0) return { ...createBreakdown(), artifacts: artifactBytes };
  if (summary.agent) return { ...summary.breakdown, artifacts: artifactBytes };
  const [asArtifact, asOther] = parent ? [state.size, 0] : [0, state.size];
  return { ...createBreakdown(), artifacts: artifactBytes + asArtifact, other: asOther };
}
