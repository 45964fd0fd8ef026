import fs from "node:fs";
import { setImmediate } from "node:timers/promises";
import { splitIntoChunks } from "../../../shared/collections.ts";
import { getErrorMessage } from "../../../shared/format.ts";
import { EMPTY_OVERVIEW, type Overview } from "../../../shared/overview.ts";
import type { LiveAgent, SkipReason } from "../../../shared/sessions.ts";
import { CancelledError } from "../files/errors.ts";
import type { LiveSkipReason } from "../model/agent.ts";
import type { Plan, RunRequest, StoreSnapshot } from "../model/plan.ts";
import type { OtherFile, Session } from "../model/session.ts";
import { addFileDeletions } from "../runs/file-planner.ts";
import { planStore } from "../runs/planner.ts";
import { createSnapshot, findAllOpenSessions, type OpenSessionsByAgent } from "../runs/snapshot.ts";
import { type ScannedStore, scanStore } from "../sessions/scan.ts";
import { measureUsage } from "../sessions/usage.ts";
import { findExpiry } from "./expiry.ts";
import { OfferedPlans } from "./offered-plans.ts";
import { RowPrefetch } from "./row-prefetch.ts";
import { type EmitEvent, ROWS_PER_EVENT, RowPublisher } from "./row-publisher.ts";
import type { Services } from "./services.ts";
import { createBaseRow, createRowFactory, getRowId, readUndoState } from "./session-rows.ts";
import { createDiskUsage, groupOtherFiles, type OtherFileGroup } from "./usage-view.ts";

export interface CatalogListener {
  /** A scan or a run starts. */
  onBusy(): void;
  /** The list is complete. `sessions` is keyed by row id. */
  onIdle(sessions: ReadonlyMap<string, Session>): void;
}

const FLUSH_INTERVAL_MS = 60;
const POLL_INTERVAL_MS = 2_000;

const getSignature = (open: OpenSessionsByAgent): string =>
  Object.values(open)
    .map(sessions => sessions.signature)
    .join();

const isLiveSkipReason = (reason: SkipReason | undefined): reason is LiveSkipReason => reason?.code === "live";

/** The sessions behind the page's rows. It scans, sends rows as they arrive, and detects agents that start or quit. */
export class Catalog {
  readonly plans = new OfferedPlans();
  readonly #getServices: () => Services;
  readonly #emit: EmitEvent;
  readonly #listener: CatalogListener;
  readonly #rows: RowPublisher;
  readonly #pollTimer: NodeJS.Timeout;
  readonly #prefetch: RowPrefetch;
  #isClosed = false;
  #overview = EMPTY_OVERVIEW;
  #abortController: AbortController | undefined;
  /** What the page's rows were made from. */
  #shown: { store: ScannedStore; snapshot: StoreSnapshot; signature: string } | undefined;
  /** No scan or run has started since. */
  #isCurrent = false;
  #otherGroups: OtherFileGroup[] = [];

  constructor(getServices: () => Services, emit: EmitEvent, listener: CatalogListener) {
    this.#listener = listener;
    this.#getServices = getServices;
    this.#emit = emit;
    this.#rows = new RowPublisher(emit);
    this.#prefetch = new RowPrefetch(getServices());
    this.#pollTimer = setInterval(() => this.#poll(), POLL_INTERVAL_MS).unref();
  }

  findSession(id: string): Session | undefined {
    return this.#rows.sessions.get(id);
  }

  listSessions(): Session[] {
    return [...this.#rows.sessions.values()];
  }

  getSession(id: string): Session {
    const session = this.#rows.sessions.get(id);
    if (!session) throw new Error("That session is no longer in the list.");
    return session;
  }

  /** The paths of the files behind a `SessionRow` or an `OtherFileRow`. */
  getPaths(id: string): string[] {
    return [this.#rows.sessions.get(id) ?? this.#getOtherFiles(id)].flat().map(file => file.path);
  }

  #getOtherFiles(id: string): OtherFile[] {
    const group = this.#otherGroups.find(({ row }) => row.id === id);
    if (!group) throw new Error("That session is no longer in the list.");
    return group.files;
  }

  /** Plans `request` for the sessions as the page shows them. */
  async planShown(request: RunRequest): Promise<Plan | undefined> {
    const shown = this.#shown;
    const isComplete = request.selection === undefined || this.#isCurrent;
    return shown && isComplete
      ? addFileDeletions(await planStore(request, shown.store, shown.snapshot), shown.snapshot, this.#getServices())
      : undefined;
  }

  async sendPrefetched(): Promise<undefined> {
    this.#rows.send(await this.#prefetch.takeRows());
  }

  /** Replaces any scan in progress. */
  scan(): void {
    this.#replaceWork(signal => this.#runScan(signal));
  }

  /** Sends the rows again without listing the files, after something that they depend on has changed. */
  refreshRows(): void {
    const store = this.#isCurrent ? this.#shown?.store : undefined;
    this.#updateOverview({ isReplanning: true });
    if (store) this.#replaceWork(signal => this.#publishStore(store, signal));
    else this.scan();
  }

  /** Releases the workers for a run, which ends with a scan. */
  pause(): void {
    this.#listener.onBusy();
    this.#prefetch.cancel();
    this.#abortController?.abort();
    this.#isCurrent = false;
  }

  /** Removes all rows, so that the next scan sends each as soon as it is found. */
  reset(overview: Partial<Overview>): void {
    this.pause();
    this.#shown = undefined;
    this.#otherGroups = [];
    this.#rows.remove(this.#rows.sessions.keys());
    this.#updateOverview({ ...EMPTY_OVERVIEW, usage: undefined, ...overview });
  }

  close(): void {
    this.pause();
    this.#isClosed = true;
    clearInterval(this.#pollTimer);
  }

  #replaceWork(work: (signal: AbortSignal) => Promise<void>): void {
    this.pause();
    if (this.#isClosed) return;
    this.#abortController = new AbortController();
    const { signal } = this.#abortController;
    work(signal).catch(error => {
      if (signal.aborted || error instanceof CancelledError) return;
      this.#updateOverview({
        scanning: false,
        isReplanning: false,
        problems: [{ path: "", message: `The scan failed: ${getErrorMessage(error)}` }],
      });
    });
  }

  async #runScan(signal: AbortSignal): Promise<void> {
    const services = this.#getServices();
    const { environment } = services;
    const paths = services.listDirectories();
    const directories = paths.map(path => ({ path, exists: fs.existsSync(path) }));
    this.#updateOverview({ scanning: true, scannedBytes: 0, foundBytes: 0, directories });
    const snapshot = createSnapshot([], await findAllOpenSessions([], environment), services);
    const arrived: Session[] = [];
    let progress = {};
    const flush = (): void => {
      if (signal.aborted) return;
      // Rows that the page has are not updated until the scan ends, so that nothing flickers.
      const unsent = arrived.splice(0).filter(session => !this.#rows.sessions.has(getRowId(session)));
      this.#rows.send(unsent.map(session => [session, createBaseRow(session, snapshot)]));
      this.#updateOverview(progress);
    };
    const timer = setInterval(flush, FLUSH_INTERVAL_MS);
    const store = await scanStore(paths, {
      ...services,
      signal,
      needsForecasts: true,
      onSession: session => arrived.push(session) >= ROWS_PER_EVENT && flush(),
      onScanProgress: (scannedBytes, foundBytes) => {
        progress = { scannedBytes, foundBytes };
      },
    }).finally(() => clearInterval(timer));
    flush();
    await this.#publishStore(store, signal);
  }

  async #publishStore(store: ScannedStore, signal: AbortSignal): Promise<void> {
    const services = this.#getServices();
    const { settings, environment } = services;
    const open = await findAllOpenSessions(store.directories, environment);
    const snapshot = createSnapshot(store.sessions, open, services);
    const problems = [...store.failures, ...store.notes];
    const undo = await readUndoState(store, services).catch(error => {
      problems.push({ path: "", message: `The undo data cannot be listed: ${getErrorMessage(error)}` });
      return { undoable: undefined, undoBytes: 0 };
    });
    const plans = settings.problem ? {} : await this.plans.create(services, store, snapshot, signal);
    const createRow = createRowFactory(services, snapshot, undo.undoable);
    const staleIds = new Set(this.#rows.sessions.keys());
    const liveAgents = new Map<string, LiveAgent>();
    for (const sessions of splitIntoChunks(store.sessions, ROWS_PER_EVENT)) {
      await setImmediate();
      signal.throwIfAborted();
      for (const row of this.#rows.send(sessions.map(session => [session, createRow(session)]))) {
        staleIds.delete(row.id);
        const reason = [row.cleanup?.skipReason, row.actions.strip?.skipReason].find(isLiveSkipReason);
        if (reason) liveAgents.set(reason.message, reason.holder);
      }
    }
    signal.throwIfAborted();
    this.#rows.remove(staleIds);
    this.#shown = { store, snapshot, signature: getSignature(open) };
    this.#isCurrent = true;
    this.#listener.onIdle(this.#rows.sessions);
    const { undoBytes } = undo;
    const topLevel = Map.groupBy(store.sessions, session => !session.parent && session.agentDirectory);
    this.#updateOverview({
      scanning: false,
      problems,
      settingsProblem: settings.problem,
      liveAgents: [...liveAgents.values()],
      undoBytes,
      plans,
      isReplanning: false,
      expiries: store.directories.flatMap(
        directory => findExpiry(directory, topLevel.get(directory.agentDirectory) ?? [], environment) ?? [],
      ),
    });
    const usage = await measureUsage(store, { ...services, signal });
    signal.throwIfAborted();
    this.#otherGroups = groupOtherFiles(usage.otherFiles);
    this.#updateOverview({
      usage: createDiskUsage(usage, this.#otherGroups),
      problems: [...problems, ...usage.failures],
    });
  }

  async #poll(): Promise<void> {
    const { settings, environment } = this.#getServices();
    // It emits a change if another process has written the file.
    settings.get();
    const shown = this.#shown;
    if (!shown || !this.#isCurrent) return;
    const signature = getSignature(await findAllOpenSessions(shown.store.directories, environment));
    if (shown === this.#shown && this.#isCurrent && signature !== shown.signature) this.refreshRows();
  }

  #updateOverview(change: Partial<Overview>): void {
    this.#overview = { ...this.#overview, ...change };
    this.#emit("overview", this.#overview);
  }
}
