// An agent directory's archive mirrors its layout: `sessions/a/b.jsonl` is archived under `archive/sessions/a/`.
import path from "node:path";

export const ARCHIVE_DIRECTORY_NAME = "archive";

/** The uncompressed archive path of `file`, which is inside `agentDirectory`. */
export const getArchivePath = (agentDirectory: string, file: string): string =>
  path.join(agentDirectory, ARCHIVE_DIRECTORY_NAME, path.relative(agentDirectory, file));

const TAR_EXTENSION = ".tar.zst";

export const isTarArchive = (file: string): boolean => file.endsWith(TAR_EXTENSION);

export const getTarArchivePath = (agentDirectory: string, transcript: string): string =>
  getArchivePath(agentDirectory, transcript).replace(/\.jsonl$/, TAR_EXTENSION);

/** Where omp and release 0.1 archive a transcript. */
export const getLegacyArchivePath = (agentDirectory: string, transcript: string): string =>
  `${getArchivePath(agentDirectory, transcript)}.gz`;

/** The directory of a transcript's subagents, logs and drafts. */
export const getArtifactDirectory = (transcript: string): string => transcript.replace(/\.jsonl(\.gz)?$/, "");
