import type { AgentId } from "../../../shared/agents.ts";
import type { OtherFileKind } from "../../../shared/other-files.ts";
import type { Breakdown, FileProblem, SkipReason } from "../../../shared/sessions.ts";

export interface FileState {
  size: number;
  mtimeMs: number;
  /** Identifies the file through renames and appends. */
  fileId: string;
  /** Must be the same at a swap as in the plan. */
  identity: string;
  /** Stricter than `identity`: its ctime also shows an edit that restored the size and mtime. */
  revision: string;
  /** False for a symbolic link, a pipe and the like, which are never opened. */
  isRegular: boolean;
  /** Set for a file that must not be replaced or removed, such as one with a second hard link. */
  linkSkipReason: SkipReason | undefined;
  /** The scan has counted its bytes under another hard link. */
  isDuplicate?: boolean;
}

export interface AgentDirectory {
  agent: AgentId;
  /** The directory whose locks cover the files in it. */
  agentDirectory: string;
}

export interface SessionLocation extends AgentDirectory {
  /** The transcript, or the archive that contains it. */
  path: string;
  /** For a subagent inside a `.tar.zst`, its name there. Its `path` is then the archive's path joined with that name. */
  member?: string;
}

/** A transcript and the files that belong to it, as a directory listing shows them. */
export interface SessionFiles extends SessionLocation {
  type: "session";
  /** The transcript's path while it is neither archived nor compressed. */
  activePath: string;
  isArchived: boolean;
  /** For a subagent that is inside the attachments of another transcript, that transcript. */
  parent: SessionFiles | undefined;
  state: FileState;
  /** The files and directory trees that are archived and deleted with it. Its subagents are inside them. */
  attachments: string[];
  /** The size of the files in `attachments` that are no transcripts. */
  artifactBytes: number;
  /** When the user last restored it or undid a change to it. Its idle days count from then. */
  activatedAtMs?: number;
  /** Why its files cannot be moved or removed as a set: its location, or a part that could not be listed. */
  moveSkipReason?: SkipReason;
}

/** A file or a whole directory tree that belongs to no session. */
export interface OtherFile extends SessionLocation {
  type: "other";
  kind: OtherFileKind;
  /** Replaces the advice for its kind. */
  advice?: string;
  /** A listing omits it, because only a scan that shows sizes has to measure it. */
  size?: number;
}

/** A directory that the listing does not enter itself, because it may be another agent directory. */
export interface NestedDirectory {
  type: "directory";
  path: string;
}

/** `undefined` lets the caller yield to the event loop. */
export type ListedFile = SessionFiles | OtherFile | NestedDirectory | undefined;

/** For an agent whose sessions are archived, it covers the attachments and subagents too. */
export interface CompressionForecast {
  /** The lengths of the files, and the disk bytes that removing them frees. */
  contentBytes: number;
  sourceBytes: number;
  outputBytes: number;
}

interface ArchiveContents {
  /** Uncompressed. `contentBytes` has the attachments too, but no shared files. */
  transcriptBytes: number;
  contentBytes: number;
  /** The member names of `SessionFiles.attachments`. */
  attachments: string[];
  latestMtimeMs: number;
  subagents: { member: string; mtimeMs: number; summary: Summary }[];
}

/** The result of scanning a transcript. It depends only on the file, so the index can cache it. */
export interface Summary {
  /** Absent if the file could not be read as a transcript. */
  agent?: AgentId;
  sessionId: string;
  title: string;
  project: string;
  model?: string;
  /** The `sessionId` that it was forked or spawned from. It is shown under that session, but its files are its own. */
  originId?: string;
  /** `originId` spawned it, so it accepts no input from the user. */
  isSpawned?: boolean;
  /** Where the agent records it more exactly than the mtime does. Idle days still use the mtime. */
  lastActiveMs?: number;
  /** A sentence that names the damaged line, and what a resume loses. */
  damage?: string;
  /** JSON for the agent's own rules. */
  details?: unknown;
  /** Present for a `.tar.zst`. */
  archive?: ArchiveContents;
  /** Of the uncompressed content. */
  breakdown: Breakdown;
  /** The number of records that a strip edits. */
  stripRecordCount: number;
  /** The bytes that a strip removes from the uncompressed content. */
  stripBytes: number;
  /** The same on disk. For a compressed file it is an estimate. */
  stripDiskBytes: number;
  /** A rough estimate of its compressed size, for where there is no `forecast`. */
  compressedSize: number;
  /** Present if the scan was asked for it. */
  forecast?: CompressionForecast;
  /** Why it cannot be read or stripped, whatever its age. */
  skipReason?: SkipReason;
}

export interface Session extends SessionFiles {
  parent: Session | undefined;
  summary: Summary;
  /** The session that `summary.originId` names, if it exists. */
  origin?: Session;
  /** The scan did not read it, so `summary` is empty. */
  isDeferred?: boolean;
  /** Caches whether another file exists at `activePath`. */
  hasActiveCopy?: boolean;
}

/** The result of scanning a set of directories. */
export interface Store {
  sessions: Session[];
  otherFiles: OtherFile[];
  directories: AgentDirectory[];
  /** Directories and files that could not be read. */
  failures: FileProblem[];
  /** Paths that were skipped intentionally, but that a user may expect to be scanned. */
  notes: FileProblem[];
}
