import { Pruner } from "../../checkpoints/langgraph/prune.ts";
import { truncateWal, vacuumStore } from "../../checkpoints/langgraph/vacuum.ts";
import { CancelledError, FileSkippedError, throwSkip } from "../../files/errors.ts";
import type { JobContext } from "../../model/action.ts";
import type { Section, UndoWriter } from "../../model/undo.ts";
import type { PruneJob } from "./job.ts";
import { formatThreadIds, type PruneUndoDetails, trackStoreSize, translateStoreError } from "./store-change.ts";

async function saveUndoData(pruner: Pruner, job: PruneJob, writer: UndoWriter, context: JobContext): Promise<void> {
  const sections: Section[] = [];
  const details: PruneUndoDetails = { backupLengths: [] };
  for (const { backup, size } of pruner.createBackups()) {
    sections.push(await writer.writeSection(async sink => sink.write(backup)));
    details.backupLengths.push(backup.length);
    context.onProgress(size);
  }
  // An empty identity matches no file, so the entry is kept after a kill. Restoring a row that was not deleted is harmless.
  writer.addEntry({ kind: "prune", path: job.path, key: "", identity: "", restoredBytes: job.size, sections, details });
  context.releaseMutex();
  await writer.commit();
}

export async function pruneStore(job: PruneJob, context: JobContext): Promise<void> {
  const { path, threads } = job;
  const measureResult = trackStoreSize(path);
  /** Set once a transaction has removed rows. */
  let outputId: string | undefined;
  let changedIds: string[];
  try {
    using pruner = new Pruner(path, threads);
    if (context.undoWriter && threads.length > 0) await saveUndoData(pruner, job, context.undoWriter, context);
    let pendingId: string | undefined;
    const batches = pruner.deleteRows(evidence => {
      pendingId = JSON.stringify(evidence);
      context.recordIntent(measureResult(pendingId));
    });
    for await (const size of batches) {
      outputId = pendingId;
      context.onProgress(context.undoWriter ? size : 2 * size);
    }
    changedIds = [...pruner.changedIds];
  } catch (error) {
    if (outputId === undefined) throw translateStoreError(error);
    // The job counts as done from here on, so that its undo data is kept.
    context.markApplied(measureResult(outputId));
    await truncateWal(path);
    context.markApplied(measureResult(outputId));
    if (!(error instanceof CancelledError)) throw translateStoreError(error);
    throw new FileSkippedError(
      "changed",
      "It was stopped part of the way. Prune again to finish and to shrink the file.",
    );
  }

  const changedReason = {
    code: "changed",
    message: `Skipped, because they were written after the plan was made: ${formatThreadIds(changedIds)}.`,
  } as const;
  if (outputId === undefined && threads.length > 0) throwSkip(changedReason);
  if (outputId !== undefined) context.markApplied(measureResult(outputId));
  const vacuumReason = await vacuumStore(path);
  if (outputId !== undefined || !vacuumReason) context.markApplied(measureResult(outputId ?? "null"));
  if (changedIds.length > 0)
    throwSkip(
      vacuumReason ? { ...vacuumReason, message: `${vacuumReason.message} ${changedReason.message}` } : changedReason,
    );
  if (vacuumReason) throwSkip(vacuumReason);
}
