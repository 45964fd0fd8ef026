import fs from "node:fs";
import path from "node:path";
import { pickFields } from "../../../shared/collections.ts";
import type { RunTotals, RunView } from "../../../shared/runs.ts";
import { getRunAction } from "../actions/registry.ts";
import { UndoStore } from "../actions/undo/undo-store.ts";
import { listPaths } from "../files/paths.ts";
import { getRunsDirectory, Journal } from "./journal.ts";
import type { RunState } from "./journal-format.ts";
import { addOutcomes, EMPTY_COUNTS, hasInverse, readCurrentOutcomes } from "./outcomes.ts";
import { compareNewestFirst, getRunKind, isRunId } from "./run-id.ts";
import { subtractOwnData } from "./run-recorder.ts";

export const isReversal = (id: string): boolean => getRunAction(getRunKind(id))?.isReversal === true;

export function createRunView(
  id: string,
  state: RunState,
  totals: RunTotals,
  isActive: boolean,
  hasInvertibleJobs: boolean,
): RunView {
  const { status, isDismissed } = state;
  return {
    id,
    kind: getRunKind(id),
    status: status === "running" && !isActive ? "interrupted" : status,
    totals,
    resumable: !isActive && status !== "completed" && !isDismissed,
    undoable: !isActive && (hasInvertibleJobs || totals.undoBytes > 0),
    ...pickFields(state, ["startedAt", "noSpaceCount", "isStoreRun", "error", "warnings"]),
  };
}

/** Reads and expires the runs of one data directory, whichever process started them. */
export class RunHistory {
  readonly undo: UndoStore;
  /** The journals that are not on disk, so that this process can still show and resume their runs. */
  protected readonly memoryJournals = new Map<string, Journal>();
  readonly #dataDirectory: string;

  constructor(dataDirectory: string) {
    this.#dataDirectory = dataDirectory;
    this.undo = new UndoStore(dataDirectory);
  }

  /** Newest first. */
  listIds(): string[] {
    const journalled = listPaths(getRunsDirectory(this.#dataDirectory)).map(directory => path.basename(directory));
    const ids = new Set([...journalled, ...this.undo.listRuns(), ...this.memoryJournals.keys()]);
    return [...ids].filter(isRunId).sort(compareNewestFirst);
  }

  getJournal(id: string): Journal {
    if (!isRunId(id)) throw new Error(`There is no run "${id}".`);
    return this.memoryJournals.get(id) ?? new Journal(this.#dataDirectory, id);
  }

  /** Its totals are read from the disk, so they follow an undo, a restore and the expiry of undo data. */
  async getRun(id: string): Promise<RunView | undefined> {
    const journal = isRunId(id) ? this.getJournal(id) : undefined;
    const state = await journal?.readState();
    if (!journal || !state) return undefined;
    const outcomes = await readCurrentOutcomes(journal);
    const totals = await subtractOwnData(
      addOutcomes({ ...state.totals, ...EMPTY_COUNTS }, outcomes),
      journal,
      this.undo,
    );
    return createRunView(id, state, totals, journal.isLocked, outcomes.some(hasInverse));
  }

  async listResumable(): Promise<RunView[]> {
    const views: (RunView | undefined)[] = [];
    for (const id of this.listIds()) if (this.getJournal(id).hasRequest) views.push(await this.getRun(id));
    return views.flatMap(view => (view?.resumable ? view : []));
  }

  /** The run that `ballast undo` selects. The search throws at a run that freed space and cannot be undone. */
  async findLatestUndoable(): Promise<string | undefined> {
    for (const id of this.listIds().filter(id => !isReversal(id))) {
      if (this.undo.listFiles(id).length > 0) return id;
      const run = await this.getRun(id);
      if (run?.undoable) return id;
      if (run?.totals.done && run.totals.freedBytes > 0)
        throw new Error(
          `The latest run, ${id}, kept no undo data, or it has expired. To undo an earlier run, name it.`,
        );
    }
    return undefined;
  }

  /** Deletes the undo data saved before `beforeMs`. One run's failure does not stop the others, and is thrown last. */
  async expireUndoData(beforeMs: number, runs = this.undo.listRuns()): Promise<void> {
    const idle = runs.filter(id => !isRunId(id) || !this.getJournal(id).isLocked);
    const results = await Promise.allSettled(idle.map(id => this.undo.expireRun(id, beforeMs)));
    for (const result of results) if (result.status === "rejected") throw result.reason;
  }

  /** Deletes the journals last changed before `beforeMs`, except those of runs that have undo data. */
  async expireJournals(beforeMs: number): Promise<void> {
    for (const directory of listPaths(getRunsDirectory(this.#dataDirectory))) {
      const id = path.basename(directory);
      const isExpired =
        isRunId(id) && fs.statSync(directory).mtimeMs < beforeMs && this.undo.listFiles(id).length === 0;
      if (isExpired && !this.getJournal(id).isLocked) await fs.promises.rm(directory, { recursive: true, force: true });
    }
  }
}
