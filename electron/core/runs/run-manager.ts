import fs from "node:fs";
import type { RunKind, RunView } from "../../../shared/runs.ts";
import type { Plan, RunRequest } from "../model/plan.ts";
import { recordActivations } from "../sessions/marks.ts";
import { scanStore } from "../sessions/scan.ts";
import { createPlan } from "./create-plan.ts";
import type { Journal } from "./journal.ts";
import type { RunState } from "./journal-format.ts";
import { readOutcomes } from "./outcomes.ts";
import { restrictRequest } from "./policy.ts";
import type { CheckpointSink } from "./run-checkpoints.ts";
import { type DriverContext, driveRun } from "./run-driver.ts";
import { createRunView, isReversal, RunHistory } from "./run-history.ts";
import { createRunId, getRunKind } from "./run-id.ts";
import { RunLocks } from "./run-locks.ts";
import { RunRecorder } from "./run-recorder.ts";

export interface RunServices extends Pick<DriverContext, "dataDirectory" | "environment" | "pool"> {
  checkpoints: CheckpointSink;
  /** The request built from the current settings. */
  createRequest(kind: RunKind): RunRequest;
}

export type RunOptions = Pick<DriverContext, "signal" | "agreedPlan" | "onPlan" | "onReport" | "onScanProgress"> & {
  onProgress?: (run: RunView) => void;
};

/** Plans, starts and resumes runs. */
export class RunManager extends RunHistory {
  readonly #services: RunServices;

  constructor(services: RunServices) {
    super(services.dataDirectory);
    this.#services = services;
  }

  /** A dry run. */
  plan(request: RunRequest, options: RunOptions = {}): Promise<Plan> {
    return createPlan(request, { ...this.#services, ...options });
  }

  async start(request: RunRequest, options: RunOptions = {}): Promise<RunView> {
    for (const paused of request.needsReview ? await this.listResumable() : []) {
      if (paused.status === "awaiting_input" && paused.kind === request.kind) await this.dismiss(paused.id);
    }
    const journal = this.getJournal(createRunId(request.kind));
    return this.#withRecorder(journal, false, async recorder => {
      await journal.append("request", [request]);
      return this.#drive(recorder, request, options);
    });
  }

  /** Plans again, and executes only what both plans allow. Resuming a paused review approves it. */
  async resume(id: string, options: RunOptions & { withoutUndo?: boolean } = {}): Promise<RunView> {
    const current = this.#services.createRequest(getRunKind(id));
    return this.#withRecorder(this.getJournal(id), true, async (recorder, previous) => {
      const original = (await recorder.journal.read("request")).at(-1);
      if (!original) throw new Error(`The journal of run ${id} is damaged, so it cannot resume. Start a new run.`);
      const request = restrictRequest(original, current);
      if (options.withoutUndo) request.policy.keepsUndoData = false;
      recorder.state.isApproved ||= previous?.status === "awaiting_input";
      return this.#drive(recorder, request, options);
    });
  }

  /** Ends a resumable run. Its changes remain, and can still be undone. */
  dismiss(id: string): Promise<void> {
    return this.#withRecorder(this.getJournal(id), true, recorder => {
      recorder.state.isDismissed = true;
      return this.#cleanUp(recorder);
    });
  }

  /** Marks the runs whose process was killed as interrupted, and removes what they left. */
  async recover(): Promise<void> {
    for (const journal of this.listIds().map(id => this.getJournal(id))) {
      if (!journal.isAbandoned) continue;
      // Another process may be doing the same, or the run was killed before its first step or after its last.
      await this.#withRecorder(journal, true, recorder => this.#cleanUp(recorder)).catch(() => {});
    }
  }

  async #withRecorder<Result>(
    journal: Journal,
    isResume: boolean,
    work: (recorder: RunRecorder, previous: RunState | undefined) => Promise<Result>,
  ): Promise<Result> {
    if (isResume && !journal.isInMemory && !fs.existsSync(journal.directory))
      throw new Error(`There is no run "${journal.id}" on this computer.`);
    let recorder: RunRecorder | undefined;
    try {
      using _lock = journal.lock();
      const previous = isResume ? await journal.readState() : undefined;
      if (isResume && (!previous || previous.status === "completed" || previous.isDismissed))
        throw new Error(`Run ${journal.id} has already ended.`);
      if (isResume) await this.undo.removeUnusedData(journal.id);
      recorder = new RunRecorder(journal, this.undo, this.#services.checkpoints, previous);
      return await work(recorder, previous);
    } finally {
      await this.#recordActivations(journal);
      if (recorder?.state.status === "completed" && !recorder.hasThread) await journal.discard();
      if (journal.isInMemory) this.memoryJournals.set(journal.id, journal);
    }
  }

  /** Records each restored or undone session as active from now on. */
  async #recordActivations(journal: Journal): Promise<void> {
    if (!isReversal(journal.id)) return;
    try {
      recordActivations(
        this.#services.dataDirectory,
        (await readOutcomes(journal)).flatMap(outcome => outcome.outputId ?? []),
      );
    } catch {
      // The run has already warned that the data directory cannot be written.
    }
  }

  async #cleanUp(recorder: RunRecorder): Promise<void> {
    const { journal, state } = recorder;
    await recorder.recount();
    const directories = (await journal.read("plan")).flatMap(job => job.agentDirectory || []);
    const { otherFiles } = await scanStore(directories, { ...this.#services, shouldDefer: () => true });
    using locks = new RunLocks(this.#services.environment);
    await locks.removeStaleFiles(otherFiles);
    await recorder.finish("interrupted", state.isDismissed ? undefined : getRunKind(journal.id));
  }

  async #drive(recorder: RunRecorder, request: RunRequest, options: RunOptions): Promise<RunView> {
    const { journal, state } = recorder;
    const onProgress = (pendingBytes: number): void => {
      const totals = { ...state.totals, processedBytes: Math.round(state.totals.processedBytes + pendingBytes) };
      options.onProgress?.(createRunView(journal.id, state, totals, true, false));
    };
    const totals = await driveRun(recorder, request, { ...this.#services, ...options, onProgress });
    return createRunView(journal.id, state, totals, false, recorder.hasInvertibleJobs);
  }
}
