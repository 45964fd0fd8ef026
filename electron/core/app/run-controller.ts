import type { FileOutcome, RunView } from "../../../shared/runs.ts";
import type { Page, WorkspaceRequest, WorkspaceResponses } from "../../../shared/workspace-ipc.ts";
import { ACTIONS, getRunAction } from "../actions/registry.ts";
import type { Plan, RunRequest } from "../model/plan.ts";
import type { Outcome } from "../runs/journal-format.ts";
import { readCurrentOutcomes } from "../runs/outcomes.ts";
import type { RunOptions } from "../runs/run-manager.ts";
import { getActivePath, getRootSession } from "../sessions/session.ts";
import type { Catalog } from "./catalog.ts";
import type { EmitEvent } from "./row-publisher.ts";
import type { Services } from "./services.ts";
import { getRowId } from "./session-rows.ts";

const PROGRESS_INTERVAL_MS = 250;
const STATUS_ORDER: FileOutcome["status"][] = ["failed", "skipped", "done", "superseded"];

const getPage = <Item>(items: Item[], { offset, limit }: { offset: number; limit: number }): Page<Item> => ({
  total: items.length,
  items: items.slice(offset, offset + limit),
});

const getOutcomeRowId = ({ path }: Outcome): string => getRowId({ path, activePath: getActivePath(path) });

/** Converts the page's calls to requests, executes one run at a time, and reports its progress. */
export class RunController {
  readonly #getServices: () => Services;
  readonly #catalog: Catalog;
  readonly #emit: EmitEvent;
  #active: { abortController: AbortController; finished: Promise<unknown> } | undefined;
  #cachedOutcomes: { runId: string; outcomes: Promise<Outcome[]> } | undefined;

  constructor(getServices: () => Services, catalog: Catalog, emit: EmitEvent) {
    this.#getServices = getServices;
    this.#catalog = catalog;
    this.#emit = emit;
  }

  get isBusy(): boolean {
    return this.#active !== undefined;
  }

  async start(call: WorkspaceRequest<"runs.start">): Promise<RunView> {
    const request = await this.#createRequest(call);
    const shownPlan = call.planId === undefined ? undefined : this.#catalog.plans.get(call.planId);
    // The catalog plans only the jobs that come from sessions.
    const agreedPlan = getRunAction(call.kind)?.jobSource
      ? undefined
      : (shownPlan ?? (await this.#catalog.planShown(request)));
    return this.startPlan(request, agreedPlan);
  }

  /** Executes a plan that the page showed, under `request`. */
  startPlan(request: RunRequest, agreedPlan: Plan | undefined): Promise<RunView> {
    return this.#execute(options => this.#getServices().runs.start(request, { ...options, agreedPlan }));
  }

  resume({ id, withoutUndo }: WorkspaceRequest<"runs.resume">): Promise<RunView> {
    return this.#execute(options => this.#getServices().runs.resume(id, { ...options, withoutUndo }));
  }

  /** Settles once the run has recorded where it stopped. */
  async cancel(): Promise<void> {
    this.#active?.abortController.abort();
    await this.#active?.finished;
  }

  /** The run that `ballast undo` would reverse, else the latest that still has undo data. */
  async findUndoableRun(): Promise<RunView | undefined> {
    const { runs } = this.#getServices();
    const id = await runs
      .findLatestUndoable()
      .catch(() => runs.listIds().find(id => runs.undo.listFiles(id).length > 0));
    return id === undefined ? undefined : runs.getRun(id);
  }

  async listPlannedJobs(call: WorkspaceRequest<"runs.plan">): Promise<WorkspaceResponses["runs.plan"]> {
    const { runs, settings } = this.#getServices();
    const journal = runs.getJournal(call.id);
    const keepsUndoData = (await journal.read("request")).at(-1)?.policy.keepsUndoData || settings.get().undo;
    const jobs = (await journal.read("plan")).sort((a, b) => b.size - a.size);
    return { ...getPage(jobs, call), isIrreversible: !keepsUndoData && jobs.some(job => ACTIONS[job.kind].revertJob) };
  }

  async listOutcomes(call: WorkspaceRequest<"runs.outcomes">): Promise<WorkspaceResponses["runs.outcomes"]> {
    // The page requests ranges of rows, starting at offset 0.
    if (call.offset === 0) this.#cachedOutcomes = undefined;
    const isMatch = ({ step, status }: Outcome): boolean =>
      step === (call.step ?? step) && status === (call.status ?? status);
    const { total, items } = getPage((await this.#getOutcomes(call.id)).filter(isMatch), call);
    return { total, items: items.map(outcome => ({ ...outcome, id: getOutcomeRowId(outcome) })) };
  }

  #getOutcomes(runId: string): Promise<Outcome[]> {
    if (this.#cachedOutcomes?.runId !== runId) {
      const getOrder = (outcome: Outcome): number => STATUS_ORDER.indexOf(outcome.status);
      const outcomes = readCurrentOutcomes(this.#getServices().runs.getJournal(runId));
      this.#cachedOutcomes = { runId, outcomes: outcomes.then(all => all.sort((a, b) => getOrder(a) - getOrder(b))) };
    }
    return this.#cachedOutcomes.outcomes;
  }

  async #createRequest({ kind, ids, run, review, withoutUndo }: WorkspaceRequest<"runs.start">): Promise<RunRequest> {
    const services = this.#getServices();
    const action = getRunAction(kind);
    const usesUndoData = action?.jobSource === "undoData";
    if (usesUndoData && !run && !ids) throw new Error("Select a run or some sessions to undo.");
    // A file of the run may no longer be in the list.
    const outcomes = run && ids?.some(id => !this.#catalog.findSession(id)) ? await this.#getOutcomes(run) : [];
    const pathsOfRun = new Map(outcomes.map(outcome => [getOutcomeRowId(outcome), outcome.path]));
    const getPaths = (id: string): string | string[] => {
      const session = this.#catalog.findSession(id);
      // A rewrite and its undo apply to one transcript. All other actions apply to a session with its subagents.
      return session && !action?.rewritesInPlace && !usesUndoData
        ? getRootSession(session).path
        : this.#catalog.getPaths(id);
    };
    const selection = ids && [...new Set(ids.flatMap(id => pathsOfRun.get(id) ?? getPaths(id)))];
    // Undo data is kept unless the user has confirmed the opposite, or will in the review.
    const keepsUndoData = review ? services.settings.get().undo : !withoutUndo;
    return services.createRequest(kind, { selection, undoRun: run, needsReview: review, policy: { keepsUndoData } });
  }

  async #execute(drive: (options: RunOptions) => Promise<RunView>): Promise<RunView> {
    if (this.#active) throw new Error("Another run is still in progress.");
    const abortController = new AbortController();
    let lastEvent = { timeMs: 0, planned: -1 };
    const onProgress = (run: RunView): void => {
      if (performance.now() - lastEvent.timeMs < PROGRESS_INTERVAL_MS && run.totals.planned === lastEvent.planned)
        return;
      lastEvent = { timeMs: performance.now(), planned: run.totals.planned };
      this.#emit("run", run);
    };
    this.#catalog.pause();
    this.#catalog.plans.clear();
    const running = drive({ signal: abortController.signal, onProgress });
    this.#active = { abortController, finished: running.catch(() => {}) };
    try {
      const run = await running;
      this.#emit("run", run);
      return run;
    } finally {
      this.#active = undefined;
      this.#cachedOutcomes = undefined;
      this.#catalog.scan();
    }
  }
}
