import fs from "node:fs";
import { AGENTS } from "../../agents/registry.ts";
import { FileSkippedError } from "../../files/errors.ts";
import { getAllocatedBytes, getFileId, readStat } from "../../files/file-state.ts";
import { getAncestors, isInside } from "../../files/paths.ts";
import type { JobContext } from "../../model/action.ts";
import type { AgentJob, JobResult } from "../../model/job.ts";
import { DAY_MS } from "../../sessions/activity.ts";
import { type ActiveLocation, type ArchivedCopy, openArchivedCopy } from "../archive/archived-copy.ts";
import { assertNotDiverged, compareCopies } from "../archive/compare-copies.ts";
import { isSameFile } from "../archive/entries.ts";
import { Extractor, getTargetName } from "../archive/extract-copy.ts";
import type { Removal } from "../archive/remove-entries.ts";

export interface RestoreJob extends AgentJob, ActiveLocation {
  /** It undoes a backup: it writes nothing, and removes the archive if the session still has all of its content. */
  discardsCopy?: boolean;
}

/** Removes `copy`, and the directories of the archive that are then empty. */
function removeCopy(copy: ArchivedCopy, { path, agentDirectory }: RestoreJob): Removal {
  const removal = copy.remove();
  try {
    for (const directory of getAncestors(path).filter(parent => isInside(agentDirectory, parent))) {
      const allocatedBytes = getAllocatedBytes(fs.lstatSync(directory));
      fs.rmdirSync(directory);
      removal.freedBytes += allocatedBytes;
    }
  } catch {
    // It has other entries, is a symbolic link, or was removed by another job.
  }
  return removal;
}

export async function restoreSession(job: RestoreJob, context: JobContext): Promise<void> {
  await using copy = await openArchivedCopy(job.path, job);
  // This pass also checks the whole archive, so that a bad one is refused before anything is written.
  const comparisons = await compareCopies(copy, job, context.onProgress);
  const createResult = (sizes: Pick<JobResult, "shrunkBytes" | "freedBytes">): JobResult => ({
    shrunkBytes: sizes.shrunkBytes,
    freedBytes: sizes.freedBytes,
    outputPath: job.activePath,
    outputId: getFileId(fs.lstatSync(job.activePath, { bigint: true })),
  });
  if (job.discardsCopy) {
    const isRedundant = comparisons.every(
      ({ relation, live }) =>
        (relation === "equal" || relation === "longer") && live && isSameFile(live, readStat(live.path)),
    );
    if (!isRedundant)
      throw new FileSkippedError("needless", "The backup stays: it holds what the session no longer has.");
    return context.markApplied(createResult(removeCopy(copy, job)));
  }
  assertNotDiverged(copy, comparisons);
  // An agent that deletes old files would delete the session again immediately, and later the archive is its only copy.
  const retentionDays = AGENTS[job.agent].getRetentionDays?.(job.agentDirectory, context.environment);
  const nowMs = retentionDays === undefined ? undefined : Date.now();
  const extractor = new Extractor(copy, comparisons, job, context, nowMs);
  await extractor.extract();

  const notes = copy.entries.flatMap((entry, index) => {
    const name = getTargetName(entry, comparisons[index]);
    return name === entry.name ? [] : `${entry.name} has changed since, so its archived version is ${name}.`;
  });
  const expiry = new Date(Date.now() + (retentionDays ?? 0) * DAY_MS);
  if (retentionDays !== undefined && expiry.getFullYear() < 10_000)
    notes.unshift(
      `Unless it is used, its agent deletes it after ${expiry.toISOString().slice(0, 10)}. Its archive is kept.`,
    );
  const result = createResult({ shrunkBytes: -extractor.grownBytes, freedBytes: -extractor.allocation.bytes });
  result.note = notes.join(" ") || undefined;
  context.markApplied(result);
  const removal = retentionDays === undefined ? removeCopy(copy, job) : undefined;
  result.shrunkBytes += removal?.shrunkBytes ?? 0;
  result.freedBytes += removal?.freedBytes ?? 0;
  context.recordIntent(result);
}
