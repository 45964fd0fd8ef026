import path from "node:path";
import pMap from "p-map";
import { getErrorMessage } from "../../../shared/format.ts";
import { AGENTS } from "../agents/registry.ts";
import { createErrorSummary, createSummary } from "../agents/summary.ts";
import { CancelledError } from "../files/errors.ts";
import { yieldToEventLoop } from "../files/event-loop.ts";
import { FileWalker, type VisitedFiles } from "../files/file-walker.ts";
import { getRealPath, isDirectory } from "../files/paths.ts";
import type { Environment } from "../model/agent.ts";
import type { AgentDirectory, OtherFile, Session, SessionFiles, Store, Summary } from "../model/session.ts";
import type { TaskRunner } from "../model/worker.ts";
import { listArchivedSubagents } from "./archive-listing.ts";
import { Batcher } from "./batcher.ts";
import { isInRoot, listRoot, resolveRoots, type ScanRoot } from "./discovery.ts";
import { resolveOrigins } from "./origins.ts";
import type { FileScan, FileToScan, scanFiles } from "./scan-files.ts";
import { ScanIndex } from "./scan-index.ts";
import { isCompressed } from "./session.ts";

export interface ScanTasks {
  scanFiles: typeof scanFiles;
}

export interface ScanContext {
  dataDirectory: string;
  environment: Environment;
  pool: TaskRunner<ScanTasks>;
  signal?: AbortSignal;
  /** Selects the sessions that the scan does not read, if the index does not have them. */
  shouldDefer?: (session: Session) => boolean;
  /** Adds `Summary.forecast`, which takes a second pass over the files. */
  needsForecasts?: boolean;
  /** Stops the listing after this many sessions, so the result is incomplete. */
  sessionLimit?: number;
  onSession?: (session: Session) => void;
  onScanProgress?: (scannedBytes: number, foundBytes: number) => void;
}

/** With what `measureUsage` needs to continue. */
export interface ScannedStore extends Store {
  roots: ScanRoot[];
  visited: VisitedFiles;
}

class StoreScanner {
  readonly #context: ScanContext;
  readonly #walker = new FileWalker();
  readonly #sessions: Session[] = [];
  readonly #otherFiles: OtherFile[] = [];
  readonly #directories = new Map<string, AgentDirectory>();
  readonly #pendingBatches: Promise<void>[] = [];
  #listedCount = 0;
  #foundBytes = 0;
  #scannedBytes = 0;

  constructor(context: ScanContext) {
    this.#context = context;
  }

  get #isAtLimit(): boolean {
    return this.#listedCount === this.#context.sessionLimit;
  }

  async scan(roots: ScanRoot[]): Promise<ScannedStore> {
    const settings = roots.map(root => this.#readSessionDirectorySetting(root));
    // A deferred session has no project to resolve a setting against.
    await this.#scanRoots(roots, settings.some(Boolean) ? undefined : this.#context.shouldDefer);
    const settingRoots = roots
      .flatMap((root, index) => this.#resolveSetting(root, settings[index]))
      .filter(({ agentDirectory }) => !roots.some(root => root.agentDirectory === agentDirectory));
    await this.#scanRoots(settingRoots, this.#context.shouldDefer);
    for (const [agent, sessions] of Map.groupBy(this.#sessions, session => session.agent))
      await AGENTS[agent].completeSummaries?.(sessions);
    resolveOrigins(this.#sessions);
    const { failures, notes, visited } = this.#walker;
    const directories = [...this.#directories.values()];
    return { sessions: this.#sessions, otherFiles: this.#otherFiles, directories, failures, notes, roots, visited };
  }

  #readSessionDirectorySetting({ agent, agentDirectory, parts }: ScanRoot): string | undefined {
    try {
      return parts ? undefined : AGENTS[agent].readSessionDirectorySetting?.(agentDirectory, this.#context.environment);
    } catch (error) {
      const message = `Its settings cannot be read, so sessions in other directories may be missing: ${getErrorMessage(error)}`;
      this.#walker.notes.push({ path: agentDirectory, message });
      return undefined;
    }
  }

  #resolveSetting({ agent, agentDirectory }: ScanRoot, setting: string | undefined): ScanRoot[] {
    if (!setting) return [];
    const sessions = this.#sessions.filter(session => session.agentDirectory === agentDirectory);
    const projects = new Set(path.isAbsolute(setting) ? [setting] : sessions.map(({ summary }) => summary.project));
    const directories = [...projects].filter(path.isAbsolute).map(project => path.resolve(project, setting));
    return [...new Set(directories.filter(isDirectory).map(getRealPath))].map(found => ({
      agent,
      agentDirectory: found,
    }));
  }

  async #scanRoots(roots: ScanRoot[], shouldDefer: ScanContext["shouldDefer"]): Promise<void> {
    const { dataDirectory, signal } = this.#context;
    const indexes = roots.map(root => new ScanIndex(dataDirectory, root.agentDirectory));
    for (const [rootIndex, root] of roots.entries()) await this.#listRoot(root, indexes[rootIndex], shouldDefer);
    // A batch rejects only when it is cancelled.
    await Promise.allSettled(this.#pendingBatches);
    const isComplete = !signal?.aborted && !this.#isAtLimit;
    await Promise.all(roots.map((root, rootIndex) => indexes[rootIndex].save(isComplete && !root.parts)));
    if (signal?.aborted) throw new CancelledError();
  }

  async #listRoot(root: ScanRoot, index: ScanIndex, shouldDefer: ScanContext["shouldDefer"]): Promise<void> {
    const { environment, signal } = this.#context;
    if (this.#isAtLimit) return;
    await index.load();
    const batcher = new Batcher<Session>(batch => {
      const scanned = this.#scanBatch(batch, index);
      scanned.catch(() => {}); // `scan` awaits it.
      this.#pendingBatches.push(scanned);
    });
    for (const file of listRoot(root, this.#walker, environment)) {
      await yieldToEventLoop();
      if (signal?.aborted) return;
      if (!file || !isInRoot(root, file.path, "activePath" in file ? file.activePath : file.path)) continue;
      const { agent, agentDirectory } = file;
      if (!this.#directories.has(agentDirectory)) this.#directories.set(agentDirectory, { agent, agentDirectory });
      if (file.type === "other") {
        this.#otherFiles.push(file);
        continue;
      }
      const cached = file.state.isRegular ? index.findSummary(file, this.#needsForecast(file)) : createSummary();
      // The same object, since its subagents refer to it as their parent.
      const session = Object.assign(file, { summary: cached ?? createSummary() }) as Session;
      this.#foundBytes += file.state.size;
      session.isDeferred = !cached && shouldDefer?.(session);
      if (cached || session.isDeferred) {
        this.#addSession(session, session.summary);
        this.#addProgress(file.state.size);
      } else batcher.add(session, file.state.size);
      this.#listedCount++;
      if (this.#isAtLimit) break;
    }
    batcher.flush();
  }

  #needsForecast(files: SessionFiles): boolean {
    const isWithParent = files.parent && AGENTS[files.agent].losslessAction === "archive";
    return !!this.#context.needsForecasts && !isWithParent && !files.isArchived && !isCompressed(files);
  }

  async #scanBatch(sessions: Session[], index: ScanIndex): Promise<void> {
    const { environment } = this.#context;
    const scans = await this.#scanOnWorker(
      sessions.map(session => {
        const { path, agent, agentDirectory, attachments, state } = session;
        const measure = this.#needsForecast(session) ? { agent, agentDirectory, attachments, environment } : undefined;
        return [path, agent, state.revision, measure];
      }),
    );
    for (const [sessionIndex, session] of sessions.entries()) {
      const scan = scans[sessionIndex];
      if (!scan) continue;
      session.state = scan.state ?? session.state;
      this.#addSession(session, scan.summary);
      index.add(session);
    }
  }

  /** If a worker crashes, its files are scanned again one at a time, so that only the file that caused it fails. */
  async #scanOnWorker(files: FileToScan[]): Promise<(FileScan | undefined)[]> {
    const { pool, signal } = this.#context;
    try {
      return await pool.run("scanFiles", files, { signal, onProgress: byteCount => this.#addProgress(byteCount) });
    } catch (error) {
      if (files.length === 1 || error instanceof CancelledError) return [{ summary: createErrorSummary(error) }];
      return (await pMap(files, file => this.#scanOnWorker([file]), { concurrency: 1 })).flat();
    }
  }

  #addSession(session: Session, summary: Summary): void {
    session.summary = summary;
    session.agent = summary.agent ?? session.agent;
    for (const added of [...listArchivedSubagents(session), session]) {
      this.#sessions.push(added);
      this.#context.onSession?.(added);
    }
  }

  #addProgress(byteCount: number): void {
    this.#scannedBytes += byteCount;
    this.#context.onScanProgress?.(Math.min(this.#scannedBytes, this.#foundBytes), this.#foundBytes);
  }
}

/** Finds and scans the transcripts in `directories`. A file that is in the index costs one `stat`. */
export const scanStore = (directories: readonly string[], context: ScanContext): Promise<ScannedStore> =>
  new StoreScanner(context).scan(resolveRoots(directories, context.environment));
