import fs from "node:fs";
import path from "node:path";
import type { OtherFileKind } from "../../../../shared/other-files.ts";
import type { SkipReason } from "../../../../shared/sessions.ts";
import { getCountedSize } from "../../files/file-state.ts";
import { isDirectory, isInside } from "../../files/paths.ts";
import { isTempFile } from "../../files/temp-file.ts";
import type { DirectoryWalker, Environment } from "../../model/agent.ts";
import type { AgentDirectory, ListedFile, OtherFile, SessionFiles } from "../../model/session.ts";
import { ARCHIVE_DIRECTORY_NAME, getArchivePath, getArtifactDirectory } from "../archive-paths.ts";
import { getFileKind, getOwnerName, parseSessionId } from "./file-kinds.ts";
import { getPiRoot, hasAgentLayout, SESSIONS_DIRECTORY_NAME, TRANSCRIPT_TREES } from "./locations.ts";
import { isLockFile } from "./locks.ts";
import { isOpenClawDirectory } from "./skip-rule.ts";

const TRANSCRIPT_NAME = /\.jsonl(\.gz)?$/;
/** Transcripts in these are a project's fixtures, not the user's sessions. */
const EXCLUDED_DIRECTORIES = new Set(["node_modules", ".git"]);

const NO_ARCHIVE: SkipReason = {
  code: "unsupported",
  message: "It is not in an agent directory's sessions directory, so it has no archive.",
};
const DETACHED: SkipReason = { code: "unsupported", message: "It is in a subdirectory that has no session beside it." };
const ARCHIVE_SUFFIX = ".tar.zst";
const SESSION_SUFFIXES = [".jsonl", ".jsonl.gz", ARCHIVE_SUFFIX];
const BLOBS_DIRECTORY_NAME = "blobs";
const OPENCLAW_ADVICE = "It is OpenClaw's. Ballast changes nothing there.";

interface Position {
  /** The same directory under `sessions`. Absent outside an agent directory's transcript trees. */
  activeDirectory: string | undefined;
  /** The number of directories below the transcript tree. */
  depth: number;
  /** The transcript whose artifact directory this is in. */
  parent: SessionFiles | undefined;
}

/** Lists an agent directory, or any directory of transcripts. It follows a link only to a transcript tree or a project. */
export class FileLister {
  readonly #location: AgentDirectory;
  readonly #walker: DirectoryWalker;
  readonly #piRoot: string;

  constructor(location: AgentDirectory, walker: DirectoryWalker, environment: Environment) {
    this.#location = location;
    this.#walker = walker;
    this.#piRoot = getPiRoot(environment);
  }

  *list(): Generator<ListedFile> {
    const { agentDirectory } = this.#location;
    const position = { activeDirectory: undefined, depth: 0, parent: undefined };
    if (!hasAgentLayout(agentDirectory)) return yield* this.#listDirectory(agentDirectory, position);
    const activeDirectory = path.join(agentDirectory, SESSIONS_DIRECTORY_NAME);
    for (const tree of TRANSCRIPT_TREES) {
      yield* this.#listDirectory(path.join(agentDirectory, tree), { ...position, activeDirectory });
    }
    yield* this.#listDirectory(agentDirectory, position, false);
  }

  /** Unless `isRecursive`, a subdirectory without a session is an other file: it contains extensions or caches. */
  *#listDirectory(directory: string, position: Position, isRecursive = true): Generator<ListedFile> {
    const subdirectories = new Set<string>();
    const links: string[] = [];
    const files = new Set<string>();
    for (const entry of this.#walker.listDirectory(directory)) {
      if (entry.isDirectory()) subdirectories.add(entry.name);
      else if (entry.isSymbolicLink() && isDirectory(path.join(directory, entry.name))) links.push(entry.name);
      else files.add(entry.name);
    }
    const listSubdirectory = (name: string, parent = position.parent): Generator<ListedFile> => {
      const activeDirectory = position.activeDirectory && path.join(position.activeDirectory, name);
      return this.#listDirectory(path.join(directory, name), { activeDirectory, depth: position.depth + 1, parent });
    };
    const containsArchives = !position.parent && (position.activeDirectory ?? directory) !== directory;
    const sidecars = this.#extractSidecars(directory, files);
    for (const name of files) {
      const file = directory + path.sep + name;
      if (!TRANSCRIPT_NAME.test(name) && !(containsArchives && name.endsWith(ARCHIVE_SUFFIX))) {
        yield this.#readOtherFile(file, position.parent);
        continue;
      }
      const session = this.#readSession(file, directory, name, position);
      if (!session) continue;
      const failureCount = this.#walker.failures.length;
      for (const sidecar of sidecars.get(name) ?? []) {
        session.attachments.push(sidecar);
        session.artifactBytes += yield* this.#walker.measureTree(sidecar);
      }
      if (isRecursive && subdirectories.size > 0 && subdirectories.delete(getArtifactDirectory(name))) {
        session.attachments.push(getArtifactDirectory(file));
        yield* listSubdirectory(getArtifactDirectory(name), session);
      }
      const failure = this.#walker.failures[failureCount];
      if (failure) session.moveSkipReason = { code: "unsupported", message: `${failure.path} cannot be read.` };
      yield session;
    }
    for (const name of subdirectories) {
      const subdirectory = path.join(directory, name);
      if (position.parent) yield* listSubdirectory(name);
      else if (!isRecursive || EXCLUDED_DIRECTORIES.has(name)) yield* this.#listOtherTree(subdirectory);
      else if (this.#isOrphan(subdirectory, position)) yield this.#createOtherFile(subdirectory, "orphan");
      else {
        // If it is an agent directory, the caller lists it first, and the walker then has no entries left for it.
        if (!position.activeDirectory) yield { type: "directory", path: subdirectory };
        yield* listSubdirectory(name);
      }
    }
    // Links come last, so that a directory that is also here under its own name is listed by that name.
    for (const name of position.parent ? [] : links) {
      const link = path.join(directory, name);
      if (position.activeDirectory && position.depth === 0) yield* listSubdirectory(name);
      else if (isRecursive) {
        this.#walker.notes.push({
          path: link,
          message: "It is a link to a directory. To scan it, add that directory.",
        });
      } else if (name === BLOBS_DIRECTORY_NAME) yield* this.#listOtherTree(link);
    }
    yield undefined;
  }

  /** Removes from `files` the copies and sidecars of its transcripts, and returns their paths by transcript name. */
  #extractSidecars(directory: string, files: Set<string>): Map<string | undefined, string[]> {
    const names = [...files].filter(name => files.has(getOwnerName(name) ?? ""));
    if (names.length === 0 || isOpenClawDirectory(directory)) return new Map();
    for (const name of names) files.delete(name);
    const paths = names.map(name => path.join(directory, name));
    return Map.groupBy(paths, file => getOwnerName(path.basename(file)));
  }

  /** An interrupted archive or restore leaves a session's artifacts in the other tree. Those are no orphans. */
  #isOrphan(directory: string, { activeDirectory }: Position): boolean {
    if (!parseSessionId(directory)) return false;
    const activePath = activeDirectory && path.join(activeDirectory, path.basename(directory));
    const stems = activePath ? [activePath, getArchivePath(this.#location.agentDirectory, activePath)] : [];
    return !stems.some(stem => SESSION_SUFFIXES.some(suffix => fs.existsSync(stem + suffix)));
  }

  *#listOtherTree(directory: string): Generator<ListedFile> {
    const name = path.basename(directory);
    if (name === SESSIONS_DIRECTORY_NAME) return;
    if (name !== BLOBS_DIRECTORY_NAME && name !== ARCHIVE_DIRECTORY_NAME) {
      return yield this.#createOtherFile(directory, getFileKind(name));
    }
    for (const entry of this.#walker.listDirectory(directory)) {
      const file = directory + path.sep + entry.name;
      if (name === BLOBS_DIRECTORY_NAME && !isTempFile(file)) yield this.#createOtherFile(file, "blob");
      else if (entry.name !== SESSIONS_DIRECTORY_NAME) yield this.#readOtherFile(file, undefined);
    }
  }

  #readSession(file: string, directory: string, name: string, position: Position): SessionFiles | undefined {
    const { activeDirectory, depth, parent } = position;
    const state = this.#walker.readState(file);
    if (!state) return undefined;
    return {
      type: "session",
      path: file,
      agent: isInside(this.#piRoot, file) ? "pi" : this.#location.agent,
      agentDirectory: this.#location.agentDirectory,
      activePath: (activeDirectory ?? directory) + path.sep + name.replace(/\.(jsonl\.gz|tar\.zst)$/, ".jsonl"),
      isArchived: activeDirectory !== undefined && activeDirectory !== directory,
      parent,
      state,
      attachments: [],
      artifactBytes: 0,
      moveSkipReason: !activeDirectory ? NO_ARCHIVE : depth > 1 && !parent ? DETACHED : undefined,
    };
  }

  #readOtherFile(file: string, parent: SessionFiles | undefined): OtherFile | undefined {
    const name = path.basename(file);
    const kind = isTempFile(file) ? "temporary" : getFileKind(name);
    if (parent && kind !== "temporary" && !isLockFile(name)) {
      parent.artifactBytes += getCountedSize(this.#walker.readState(file));
      return undefined;
    }
    // A run removes some files of these kinds.
    if (["temporary", "lock", "backup"].includes(kind) && isOpenClawDirectory(path.dirname(file))) {
      return { ...this.#createOtherFile(file, kind === "backup" ? kind : "unknown"), advice: OPENCLAW_ADVICE };
    }
    return this.#createOtherFile(file, kind);
  }

  #createOtherFile(file: string, kind: OtherFileKind): OtherFile {
    return { type: "other", kind, path: file, ...this.#location };
  }
}
