import fs from "node:fs";
import path from "node:path";
import { restoreRows } from "../../checkpoints/langgraph/restore-rows.ts";
import { truncateWal } from "../../checkpoints/langgraph/vacuum.ts";
import { FileSkippedError, throwSkip, toSkipReason } from "../../files/errors.ts";
import { getFileId } from "../../files/file-state.ts";
import { getSqliteErrorCode } from "../../files/sqlite.ts";
import type { JobContext } from "../../model/action.ts";
import type { UndoRecord } from "../../model/undo.ts";
import { CORRUPT_UNDO_DATA, openSection } from "../undo/undo-file.ts";
import { UndoStore } from "../undo/undo-store.ts";
import { formatThreadIds, type PruneUndoDetails, trackStoreSize, translateStoreError } from "./store-change.ts";

async function* readBackups(record: UndoRecord, context: JobContext): AsyncGenerator<Buffer> {
  const { backupLengths } = record.details as PruneUndoDetails;
  for (const [index, length] of [...backupLengths.entries()].reverse()) {
    await using section = openSection(record, index);
    const backup = Buffer.allocUnsafe(length);
    for (let offset = 0; offset < length;)
      offset += (await section.read(backup.subarray(offset))) || throwSkip(CORRUPT_UNDO_DATA);
    yield backup;
    context.onProgress(Math.floor(record.restoredBytes / backupLengths.length));
  }
}

/** A later prune may have removed the checkpoints that this one's rows belong under. */
async function assertLatestPrune(record: UndoRecord): Promise<void> {
  const store = new UndoStore(path.join(record.file, "../../.."));
  const { records } = await store.readRecords(
    store.listRuns().filter(run => run.startsWith("prune-") && run > record.run),
  );
  const later = records.findLast(other => other.path === record.path);
  if (later) throw new FileSkippedError("error", `The store was pruned again. Undo ${later.run} first.`);
}

/** If it fails after a partial restore, the undo data is kept, and a second undo restores the rest. */
export async function revertPrune(record: UndoRecord, context: JobContext): Promise<void> {
  await assertLatestPrune(record);
  const measureResult = trackStoreSize(record.path);
  const { restoredCount, skippedIds } = await restoreRows(record.path, readBackups(record, context))
    .catch(error => {
      if (getSqliteErrorCode(error) === undefined) throw error;
      const { code, message } = toSkipReason(translateStoreError(error));
      throw new FileSkippedError(code, `${message} Some steps may be back already; undo again for the rest.`);
    })
    .finally(() => fs.existsSync(record.path) && truncateWal(record.path));
  const reason = {
    code: "changed",
    message: `Not put back, because they were deleted or replaced after the prune: ${formatThreadIds(skippedIds)}.`,
  } as const;
  // If no thread matches, this may be another file at the same path, and the undo data is kept for the right one.
  if (restoredCount > 0 || skippedIds.length === 0)
    context.markApplied(measureResult(getFileId(fs.statSync(record.path, { bigint: true }))));
  if (skippedIds.length > 0) throwSkip(reason);
}
