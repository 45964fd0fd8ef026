import type { Dirent } from "node:fs";
import path from "node:path";
import { isDirectory } from "../../files/paths.ts";
import { isTempFile } from "../../files/temp-file.ts";
import type { DirectoryWalker } from "../../model/agent.ts";
import type { AgentDirectory, ListedFile, OtherFile, SessionFiles } from "../../model/session.ts";
import { ARCHIVE_DIRECTORY_NAME } from "../archive-paths.ts";
import {
  findTranscripts,
  getSessionId,
  isUuid,
  PROJECTS_DIRECTORY_NAME,
  SUBAGENT_PREFIX,
  TRANSCRIPT_EXTENSION,
} from "./locations.ts";
import { type Classification, classifyName } from "./other-files.ts";

/** The entries of these are named after the session that they belong to. */
export const ATTACHMENT_DIRECTORY_NAMES = new Set([
  "file-history",
  "session-env",
  "tasks",
  "image-cache",
  "uploads",
  "debug",
]);

/** An archive is at `archive/projects/<bucket>/<id>.tar.zst`. */
const ARCHIVE_DEPTH = 2;

const getPath = (entry: Dirent): string => entry.parentPath + path.sep + entry.name;
const isTranscript = (entry: Dirent): boolean => !entry.isDirectory() && entry.name.endsWith(TRANSCRIPT_EXTENSION);
const resolvesToDirectory = (entry: Dirent): boolean =>
  entry.isDirectory() || (entry.isSymbolicLink() && isDirectory(getPath(entry)));

/** Lists an agent directory. It enters only the trees that contain files of sessions. */
export class FileLister {
  readonly #location: AgentDirectory;
  readonly #walker: DirectoryWalker;
  readonly #transcripts: string[] = [];
  /** By session id, the attachments that no session has claimed yet. */
  readonly #attachments = new Map<string, Dirent[]>();

  constructor(location: AgentDirectory, walker: DirectoryWalker) {
    this.#location = location;
    this.#walker = walker;
  }

  *list(): Generator<ListedFile> {
    for (const entry of this.#walker.listDirectory(this.#location.agentDirectory)) {
      if (!resolvesToDirectory(entry)) yield this.#createOtherFile(entry);
      else if (entry.name === PROJECTS_DIRECTORY_NAME) yield* this.#listProjects(getPath(entry));
      else if (entry.name === ARCHIVE_DIRECTORY_NAME) yield* this.#listArchives(getPath(entry));
      else if (ATTACHMENT_DIRECTORY_NAMES.has(entry.name)) yield* this.#listAttachmentDirectory(entry);
      else yield this.#createOtherFile(entry);
    }
    const transcripts = new Set(this.#transcripts);
    for (const file of transcripts) yield* this.#listSession(file, transcripts);
    yield* this.#listUnclaimedAttachments();
  }

  *#listProjects(directory: string): Generator<ListedFile> {
    for (const bucket of this.#walker.listDirectory(directory)) {
      if (!resolvesToDirectory(bucket)) {
        yield this.#createOtherFile(bucket);
        continue;
      }
      const entries = this.#walker.listDirectory(getPath(bucket));
      const ids = new Set(entries.filter(isTranscript).map(entry => getSessionId(entry.name)));
      for (const entry of entries) {
        if (isTranscript(entry)) this.#transcripts.push(getPath(entry));
        else if (isUuid(entry.name) || (ids.has(entry.name) && entry.name !== "memory")) this.#addAttachment(entry);
        else yield this.#createOtherFile(entry);
      }
      yield;
    }
  }

  *#listArchives(directory: string, depth = 0): Generator<ListedFile> {
    for (const entry of this.#walker.listDirectory(directory)) {
      const file = getPath(entry);
      if (depth < ARCHIVE_DEPTH && resolvesToDirectory(entry)) yield* this.#listArchives(file, depth + 1);
      else if (depth === ARCHIVE_DEPTH && entry.name.endsWith(".tar.zst")) {
        const session = this.#readSession(file, undefined);
        const bucket = path.join(this.#location.agentDirectory, PROJECTS_DIRECTORY_NAME, path.basename(directory));
        const activePath = path.join(bucket, getSessionId(file) + TRANSCRIPT_EXTENSION);
        yield session && { ...session, activePath, isArchived: true };
      } else yield this.#createOtherFile(entry);
    }
  }

  *#listAttachmentDirectory(directory: Dirent): Generator<ListedFile> {
    for (const entry of this.#walker.listDirectory(getPath(directory))) {
      yield isUuid(getSessionId(entry.name))
        ? this.#addAttachment(entry)
        : this.#createOtherFile(entry, classifyName(directory.name));
    }
  }

  #addAttachment(entry: Dirent): undefined {
    const id = getSessionId(entry.name);
    this.#attachments.set(id, [...(this.#attachments.get(id) ?? []), entry]);
  }

  *#listSession(file: string, transcripts: Set<string>): Generator<ListedFile> {
    const session = this.#readSession(file, undefined);
    if (!session) return;
    const id = getSessionId(file);
    // A session that changed its working directory has a directory in another bucket, which is its own unless a
    // transcript with the same id is beside it.
    const { own = [], foreign = [] } = Object.groupBy(this.#attachments.get(id) ?? [], entry => {
      const sibling = getPath(entry) + TRANSCRIPT_EXTENSION;
      return sibling !== file && transcripts.has(sibling) ? "foreign" : "own";
    });
    this.#attachments.set(id, foreign);
    session.attachments = own.map(getPath);
    const failureCount = this.#walker.failures.length;
    for (const entry of own) yield* this.#listAttachment(entry, session);
    const failure = this.#walker.failures[failureCount];
    if (failure) session.moveSkipReason = { code: "unsupported", message: `${failure.path} cannot be read.` };
    yield session;
  }

  *#listAttachment(entry: Dirent, session: SessionFiles): Generator<ListedFile> {
    const file = getPath(entry);
    if (entry.isDirectory()) {
      for (const child of this.#walker.listDirectory(file)) yield* this.#listAttachment(child, session);
    } else if (isTranscript(entry) && entry.name.startsWith(SUBAGENT_PREFIX)) yield this.#readSession(file, session);
    else if (isTempFile(file)) yield this.#createOtherFile(entry);
    else {
      session.artifactBytes += yield* this.#walker.measureTree(file);
      yield;
    }
  }

  /** The walker omits a bucket that failed or that another agent directory shares, so the buckets are read again. */
  *#listUnclaimedAttachments(): Generator<ListedFile> {
    const entries = [...this.#attachments.values()].flat();
    if (entries.length === 0) return;
    let transcripts: Map<string, string[]> | undefined;
    try {
      transcripts = findTranscripts(this.#location.agentDirectory);
    } catch {
      // The walker has reported the bucket. Any attachment may belong to a session in it.
    }
    for (const entry of entries) {
      const isOrphan = transcripts?.has(getSessionId(entry.name)) === false;
      yield this.#createOtherFile(entry, { kind: isOrphan ? "orphan" : "unknown" });
    }
  }

  #readSession(file: string, parent: SessionFiles | undefined): SessionFiles | undefined {
    const state = this.#walker.readState(file);
    if (!state) return undefined;
    const files = { path: file, activePath: file, isArchived: false, parent, state, attachments: [], artifactBytes: 0 };
    return { type: "session", ...this.#location, ...files };
  }

  #createOtherFile(entry: Dirent, classification: Classification = classifyName(entry.name)): OtherFile {
    const file = getPath(entry);
    return {
      type: "other",
      ...this.#location,
      path: file,
      ...(isTempFile(file) ? { kind: "temporary" } : classification),
    };
  }
}
