import type { Dirent } from "node:fs";
import type { OtherFileKind } from "../../../shared/other-files.ts";
import type { ActionKind } from "../../../shared/runs.ts";
import type { FileProblem, LiveAgent, SkipReason } from "../../../shared/sessions.ts";
import type { Content, Cuts, ProgressCallback } from "./content.ts";
import type { Message, Position, RecordHeader } from "./message.ts";
import type {
  AgentDirectory,
  FileState,
  ListedFile,
  OtherFile,
  Session,
  SessionFiles,
  SessionLocation,
  Summary,
} from "./session.ts";

/** Where to look for agents and their processes. It is plain data, so that workers receive it with each task. */
export interface Environment {
  homeDirectory: string;
  variables: Record<string, string | undefined>;
  /** A directory in the format of Linux's `/proc`. Without one, the system's own tools list the processes. */
  procDirectory: string | undefined;
}

/** File system access for one scan. It records each failure, and enters each real directory once. */
export interface DirectoryWalker {
  readonly notes: FileProblem[];
  readonly failures: FileProblem[];
  /** Returns no entries for a directory that is missing, was listed before under any path, or failed. */
  listDirectory(directory: string): Dirent[];
  /** Returns `undefined` for a file that is missing or failed. Does not follow a symbolic link. */
  readState(file: string): FileState | undefined;
  /** Sums the lengths of the files in a tree, or of one file. It yields often, so that a large tree causes no stall. */
  measureTree(root: string): Generator<undefined, number>;
}

export interface LiveSkipReason extends SkipReason {
  holder: LiveAgent;
}

/** A snapshot of the sessions that running agents may have open. */
export interface OpenSessions {
  /** Equal for two snapshots that would skip the same sessions. */
  readonly signature: string;
  getSkipReason(session: SessionLocation, action: ActionKind): LiveSkipReason | undefined;
}

/** A lock that is held for a whole run. Directories that share a lock have the same `path`. */
export interface RunLock {
  path: string;
  /** Throws `FileSkippedError` if another process holds it. */
  acquire(): Disposable;
  /** Present if the lock can be checked without taking it. */
  isHeld?(): boolean;
}

/** Finds the shared files, such as blobs, that a stream of transcript bytes refers to. */
export interface ReferenceCollector {
  update(bytes: Buffer): void;
  /** The referenced files that exist. */
  getPaths(): string[];
}

export interface StaleFileQuery {
  agentDirectory: string;
  /** Other directories whose transcripts may refer to its files. */
  addedDirectories: string[];
  idleBeforeMs: number;
  environment: Environment;
}

export type StaleFile = Pick<OtherFile, "path" | "kind">;

/** What the Bytes view shows of a strip and a resume. Lines are 0-based. */
export interface LineTraits {
  cuts: Cuts;
  /** Of each line, whether or not a strip removes them. */
  replayBytes: number[];
  /** The latest replay turn, which a strip keeps verbatim. */
  keptLines: Set<number>;
  /** Entries that continue from an entry other than the one above. */
  branchLines: Set<number>;
  /** Entries that a resume does not pass through. */
  offPathLines: Set<number>;
}

interface ArchiveRules {
  /** The subdirectories of an agent directory, other than that of its transcripts, that contain attachments. */
  attachmentDirectoryNames: string[];
  /** The subdirectory that contains the files of its `ReferenceCollector`. */
  sharedDirectoryName?: string;
  /** The keys by which a record names itself and its parent. They show whether one file continues another. */
  idKey: string;
  parentIdKeys: string[];
}

export interface StripRules {
  /** The agent overwrites this many leading bytes in place, so an undo does not compare them. */
  mutablePrefixLength: number;
  findCuts(content: Content, onProgress?: ProgressCallback): Promise<{ summary: Summary; cuts: Cuts }>;
  inspectLines(content: Content): Promise<LineTraits>;
}

export interface MessageOptions {
  /** Messages of other roles are neither decoded nor yielded. By default, all roles. */
  roles?: readonly Message["role"][];
  /** The most bytes of a record to decode into one `text`. By default, no limit. */
  maxTextBytes?: number;
  /** Replaces `maxTextBytes` for the role `tool`. */
  maxToolBytes?: number;
  /** Requests the images' data, and locates stored images. Without it, an image has only its `mediaType`. */
  images?: { agentDirectory: string; environment: Environment };
  onProgress?: ProgressCallback;
  /** Called for each line, before its messages are yielded. */
  onRecord?: (header: RecordHeader) => void;
}

export interface Agent {
  /** The name of its command, if that is not its id. */
  programName?: string;
  /** The subdirectory of an agent directory that contains its transcripts. */
  sessionsDirectoryName: string;
  /** A second such subdirectory, to which the agent itself moves transcripts. */
  otherSessionsDirectoryName?: string;
  /** The action that frees space in its sessions without loss. */
  losslessAction: "archive" | "compress";
  /** The environment variables by which it locates its files. A scheduled run restores them. */
  locationVariables: string[];
  /** The default and overridden agent directories, whether or not they exist. */
  getDirectories(environment: Environment): string[];
  /** Directories outside its agent directories that are only counted, such as caches. */
  getExtraDirectories?(environment: Environment): { path: string; kind: OtherFileKind; advice?: string }[];
  /** A directory that its settings name for new sessions. A relative one applies to each project. */
  readSessionDirectorySetting?(agentDirectory: string, environment: Environment): string | undefined;
  /** Present if the agent itself deletes the files that are older than some days, by their mtime. */
  getRetentionDays?(agentDirectory: string, environment: Environment): number;
  /** Whether a directory that the user added has this agent's layout. */
  isAgentDirectory(directory: string, environment: Environment): boolean;
  /** Lists each file once. A session comes after its subagents, when its `artifactBytes` are complete. */
  listFiles(directory: AgentDirectory, walker: DirectoryWalker, environment: Environment): Iterable<ListedFile>;
  /** Claims a file that another agent has listed, if its name shows that it is this agent's transcript. */
  readLooseFile?(file: SessionLocation, walker: DirectoryWalker): SessionFiles | undefined;
  /** Whether `content`, which another agent has listed and rejected, starts like a transcript of this agent's. */
  recognizeTranscript?(content: Content): Promise<boolean>;
  /** Throws `FileSkippedError` for a file that is no transcript or exceeds a limit. */
  scanTranscript(content: Content, onProgress?: ProgressCallback): Promise<Summary>;
  /** Called after a scan. It replaces each `summary` that depends on other files, which the index cannot cache. */
  completeSummaries?(sessions: readonly Session[]): Promise<void>;
  /**
   * Yields the conversation in file order, without injected context or repeated events. Reading `from` the position of a
   * message yields the same messages for each line that a read from the start yields any for. It may add repeated ones.
   */
  readMessages(content: Content, from?: Position, options?: MessageOptions): AsyncIterable<Message>;
  /** Yields the earlier messages that `content` inherits from other transcripts. Their positions are in those. */
  readInheritedMessages?(content: Content, agentDirectory: string): AsyncIterable<Message>;
  /** Builds the agent's own rules, such as its pins, from all of its `sessions`. */
  createSkipRule(
    sessions: readonly Session[],
    environment: Environment,
  ): (session: SessionLocation & { summary: Summary }, action: ActionKind) => SkipReason | undefined;
  /** Whether that rule may depend on a session's id, which only a scan finds. */
  hasPins?(agentDirectory: string, environment: Environment): boolean;
  /** Never rejects: what cannot be checked counts as open. */
  findOpenSessions(agentDirectories: readonly string[], environment: Environment): Promise<OpenSessions>;
  getRunLocks(agentDirectory: string, environment: Environment): RunLock[];
  /** Calls `change`, which replaces or removes the transcript, under the agent's own write lock. */
  withWriteLock(session: SessionLocation, change: () => void, environment: Environment): Promise<void>;
  /** Removes those of the listed `lock` files that a killed run left. The caller holds the run locks. */
  removeStaleLocks?(files: SessionLocation[], environment: Environment): Promise<void>;
  /**
   * The program and arguments that resume a root session in its project, once it is at its `activePath`. No id or
   * path in them can be taken for a flag. Empty if this agent must not open the session.
   */
  getResumeCommand(session: Session): string[];
  /** The environment variables without which that command would not use the session's agent directory. */
  getResumeVariables(session: Session, environment: Environment): Record<string, string>;
  /** Finds the idle files that no session needs. It rejects if a file that could need one cannot be read. */
  findStaleFiles?(query: StaleFileQuery, onProgress: ProgressCallback): Promise<StaleFile[]>;
  createReferenceCollector?(agentDirectory: string, environment: Environment): ReferenceCollector;
  /** Present if its `losslessAction` is to archive. */
  archiveRules?: ArchiveRules;
  /** Absent if its transcripts cannot be stripped. */
  stripRules?: StripRules;
}
