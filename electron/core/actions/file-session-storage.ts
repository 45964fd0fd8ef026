import fs from "node:fs";
import path from "node:path";
import type { ActionKind } from "../../../shared/runs.ts";
import { readEnvironment } from "../agents/environment.ts";
import { AGENTS } from "../agents/registry.ts";
import { type Swap, swapIfUnchanged } from "../files/checked-swap.ts";
import { syncFile } from "../files/durability.ts";
import { FILE_CHANGED, throwSkip } from "../files/errors.ts";
import { getAllocatedBytes, getFileId } from "../files/file-state.ts";
import { pathExists } from "../files/paths.ts";
import { copyPermissions } from "../files/permissions.ts";
import type { SourceFile } from "../files/source-file.ts";
import { assertFreeSpace, TempFile } from "../files/temp-file.ts";
import type { JobContext } from "../model/action.ts";
import type { JobResult } from "../model/job.ts";
import type { SessionLocation } from "../model/session.ts";
import { createThreadState } from "./thread-state.ts";

export type ChangeTarget = SessionLocation & { kind: ActionKind };

/** For a caller outside a run, which has no journal, undo data or progress. */
function createStandaloneContext(): JobContext {
  const ignore = (): void => {};
  return {
    ...createThreadState(),
    environment: readEnvironment(),
    agentDirectories: [],
    undoWriter: undefined,
    onProgress: ignore,
    releaseMutex: ignore,
    recordIntent: ignore,
    markApplied: ignore,
    reportSummary: ignore,
  };
}

/** The result of putting `output`, once it is synced, at `outputPath` in place of `source`. */
export function measureChange(source: SourceFile, output: fs.BigIntStats, outputPath: string): JobResult {
  return {
    shrunkBytes: source.size - Number(output.size),
    freedBytes: getAllocatedBytes(source.stat) - getAllocatedBytes(output),
    outputPath,
    outputId: getFileId(output),
  };
}

/** Performs every change to a transcript on disk: staging, the agent's write lock and the checked swap. */
export class FileSessionStorage {
  readonly context: JobContext;

  constructor(context?: JobContext) {
    this.context = context ?? createStandaloneContext();
  }

  createTempFile(target: string, requiredBytes: number): TempFile {
    assertFreeSpace(path.dirname(target), requiredBytes);
    return new TempFile(target);
  }

  /** Gives `temp` the permissions and times of `source`, releases the thread's mutex, and syncs it. */
  async finishTempFile(temp: TempFile, source: SourceFile): Promise<void> {
    copyPermissions(source, temp);
    temp.setTimes(source.stat);
    this.context.releaseMutex();
    await syncFile(temp.fd);
  }

  /** Renames `temp` over `source`, or throws and replaces nothing. */
  replace(target: ChangeTarget, source: SourceFile, temp: TempFile): Promise<void> {
    return this.#swap(target, source, measureChange(source, temp.readStat(), source.path), {
      commit: () => temp.renameOver(source.path),
      saveTail: tail => fs.appendFileSync(source.path, tail),
    });
  }

  /** Publishes `temp` at `destination`, which must not exist, and removes `source`, under one hold of the write lock. */
  replaceAt(
    destination: string,
    target: ChangeTarget,
    source: SourceFile,
    temp: TempFile,
    saveTail: Swap["saveTail"],
  ): Promise<void> {
    const commit = (): void => {
      temp.moveTo(destination);
      try {
        if (!source.isCurrent()) throwSkip(FILE_CHANGED);
        fs.unlinkSync(source.path);
      } catch (error) {
        // If `source` has vanished, the copy is the only one.
        if (pathExists(source.path)) fs.unlinkSync(destination);
        throw error;
      }
    };
    return this.#swap(target, source, measureChange(source, temp.readStat(), destination), { commit, saveTail });
  }

  /** Removes a transcript whose content is safe elsewhere. `saveTail` receives a last-moment append. */
  remove(target: ChangeTarget, source: SourceFile, result: JobResult, saveTail: Swap["saveTail"]): Promise<void> {
    return this.#swap(target, source, result, { commit: () => fs.unlinkSync(source.path), saveTail });
  }

  /** Throws if a running agent may have the session open. */
  async assertClosed(target: ChangeTarget): Promise<void> {
    const { agentDirectories, environment, releaseMutex, findOpenSessions } = this.context;
    releaseMutex();
    const reason = (await findOpenSessions(target.agent, agentDirectories, environment)).getSkipReason(
      target,
      target.kind,
    );
    if (reason) throwSkip(reason);
  }

  async #swap(
    target: ChangeTarget,
    source: SourceFile,
    result: JobResult,
    { commit, saveTail }: Pick<Swap, "commit" | "saveTail">,
  ): Promise<void> {
    const { environment, syncDirectory, recordIntent, markApplied } = this.context;
    await this.assertClosed(target);
    recordIntent(result);
    await swapIfUnchanged(source, {
      withLock: change => AGENTS[target.agent].withWriteLock(target, change, environment),
      commit(): void {
        commit();
        markApplied(result);
      },
      saveTail,
      syncDirectory,
    });
  }
}
