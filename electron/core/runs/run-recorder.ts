import { sumBy } from "../../../shared/collections.ts";
import type { RunStatus, RunTotals } from "../../../shared/runs.ts";
import type { UndoStore } from "../actions/undo/undo-store.ts";
import type { Journal } from "./journal.ts";
import type { Outcome, PlannedJob, RunState } from "./journal-format.ts";
import { addOutcomes, EMPTY_COUNTS, hasInverse, readCurrentOutcomes, recoverIntents } from "./outcomes.ts";
import { CheckpointQueue, type CheckpointSink } from "./run-checkpoints.ts";
import { getRunKind } from "./run-id.ts";

/** A checkpointer keeps 50 steps. The last is overwritten, so that a run that is resumed often keeps its first ones. */
const LAST_STEP = 49;
const PROGRESS_STEP_COUNT = 24;

const createState = (): RunState => ({
  step: -1,
  status: "running",
  startedAt: new Date().toISOString(),
  totals: {
    scanned: 0,
    planned: 0,
    plannedBytes: 0,
    forecastBytes: 0,
    processedBytes: 0,
    undoBytes: 0,
    ...EMPTY_COUNTS,
  },
  isPlanned: false,
  isApproved: false,
  isDismissed: false,
  noSpaceCount: 0,
  warnings: [],
});

/** Subtracts what the run itself keeps on disk now: its undo data and its journal. */
export async function subtractOwnData(totals: RunTotals, journal: Journal, undo: UndoStore): Promise<RunTotals> {
  const { size, allocatedBytes } = await undo.measureUsage([journal.id]);
  // An undo's negative `undoBytes` are those that it released.
  const releasedBytes = Math.max(0, -totals.undoBytes);
  const freedBytes =
    totals.freedBytes + releasedBytes - allocatedBytes - (totals.done > 0 ? journal.allocatedBytes : 0);
  return { ...totals, undoBytes: size - releasedBytes, freedBytes };
}

/** Writes a run's state to its journal and, as a thread, to the checkpointer. */
export class RunRecorder {
  readonly journal: Journal;
  /** Its `totals.freedBytes` does not yet subtract the run's own data. */
  readonly state: RunState;
  /** Some job can be reversed without undo data. */
  hasInvertibleJobs = false;
  /** A worker crashed, so only the intents show what it changed. */
  hasLostReports = false;
  readonly #undo: UndoStore;
  readonly #checkpoints: CheckpointQueue;
  /** A run that ends without a change creates no thread, so its steps are buffered until the first change. */
  #hasThread: boolean;
  #progressStep = 0;
  readonly #doneKeys = new Set<string>();

  constructor(journal: Journal, undo: UndoStore, sink: CheckpointSink, previous?: RunState) {
    this.journal = journal;
    this.#undo = undo;
    this.#checkpoints = new CheckpointQueue(journal.id, sink);
    this.#hasThread = previous !== undefined;
    this.state = { ...(previous ?? createState()), status: "running", noSpaceCount: 0, error: undefined, warnings: [] };
  }

  get hasThread(): boolean {
    return this.#hasThread;
  }

  async setPlan(jobs: readonly PlannedJob[]): Promise<void> {
    const [plannedBytes, forecastBytes] = [sumBy(jobs, job => job.size), sumBy(jobs, job => job.forecastBytes)];
    const plannedSessions = new Set(jobs.flatMap(job => job.sessionKey ?? [])).size;
    Object.assign(this.state.totals, { planned: jobs.length, plannedSessions, plannedBytes, forecastBytes });
    this.journal.remove("plan");
    await this.journal.append("plan", [...jobs]);
    this.state.isPlanned = true;
  }

  /** Recounts the journal's outcomes against the disk, and returns those that `shouldCount` selects. */
  async recount(shouldCount: (outcome: Outcome) => boolean = () => true): Promise<Outcome[]> {
    await recoverIntents(this.journal);
    const outcomes = (await readCurrentOutcomes(this.journal)).filter(shouldCount);
    this.#doneKeys.clear();
    addOutcomes(Object.assign(this.state.totals, EMPTY_COUNTS), outcomes, this.#doneKeys);
    this.hasInvertibleJobs = outcomes.some(hasInverse);
    return outcomes;
  }

  setRemainingBytes(remainingBytes: number): void {
    this.state.totals.processedBytes = this.state.totals.plannedBytes - remainingBytes;
    this.#progressStep = this.#getProgressStep();
  }

  /** Adds a step whenever `processedBytes` completes another fraction of the plan, independently of the batches. */
  async addOutcomes(outcomes: readonly Outcome[], processedBytes = 0): Promise<void> {
    addOutcomes(this.state.totals, outcomes, this.#doneKeys).processedBytes += processedBytes;
    // Such a run has one job, so the reason of that job is the run's.
    if (this.state.isStoreRun) this.state.warnings.push(...outcomes.flatMap(({ reason }) => reason?.message ?? []));
    this.hasInvertibleJobs ||= outcomes.some(hasInverse);
    const step = Math.min(this.state.step + 1, LAST_STEP);
    await this.journal.append(
      "outcomes",
      outcomes.map(outcome => ({ ...outcome, step })),
    );
    if (this.#getProgressStep() <= this.#progressStep) return;
    this.#progressStep = this.#getProgressStep();
    await this.addStep("running", this.#progressStep < PROGRESS_STEP_COUNT ? getRunKind(this.journal.id) : "done");
  }

  async addStep(status: RunStatus, next?: string, totals = this.state.totals): Promise<void> {
    Object.assign(this.state, { status, step: Math.min(this.state.step + 1, LAST_STEP) });
    this.#checkpoints.add({ ...this.state, totals }, next);
    this.#hasThread ||= totals.done > 0 || (status !== "running" && status !== "completed");
    if (this.#hasThread) this.#checkpoints.startSending();
    await this.journal.append("steps", [this.state]);
  }

  /** Records the last step of this attempt, and returns the totals as they are on disk. */
  async finish(status: RunStatus, next?: string): Promise<RunTotals> {
    const { journal, state } = this;
    if (this.hasLostReports) await this.recount();
    journal.remove("intents");
    if (status === "completed" || state.isDismissed) journal.remove("request", "plan");
    const totals = await subtractOwnData(state.totals, journal, this.#undo);
    await this.addStep(status, next, totals);
    const warnings = [this.#hasThread ? await this.#checkpoints.flush() : undefined, journal.writeError];
    state.warnings.push(...warnings.flatMap(warning => warning ?? []));
    if (state.warnings.length > 0) await journal.append("steps", [state]);
    return totals;
  }

  #getProgressStep(): number {
    const { processedBytes, plannedBytes } = this.state.totals;
    return Math.floor((PROGRESS_STEP_COUNT * processedBytes) / Math.max(1, plannedBytes));
  }
}
