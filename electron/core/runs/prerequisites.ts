// Executes the jobs that are allowed only after other jobs, such as the deletion of a fork's base.
import { sumBy } from "../../../shared/collections.ts";
import type { SkipReason } from "../../../shared/sessions.ts";
import type { Job } from "../model/job.ts";
import type { OtherFile } from "../model/session.ts";
import { Executor, type ExecutorOptions } from "./executor.ts";
import { createSkippedOutcome } from "./outcomes.ts";
import type { RunRecorder } from "./run-recorder.ts";

const PREREQUISITE_FAILED: SkipReason = { code: "changed", message: "A session that needs it was not deleted." };

/** Executes `jobs` in as many passes as their `prerequisites` need. Returns those that failed for lack of space. */
export async function executeInOrder(
  jobs: Job[],
  otherFiles: readonly OtherFile[],
  recorder: RunRecorder,
  options: ExecutorOptions,
): Promise<Job[]> {
  const donePaths = new Set<string>();
  const isReady = ({ prerequisites = [] }: Job): boolean => prerequisites.every(path => donePaths.has(path));
  const onReport: ExecutorOptions["onReport"] = (job, report) => {
    if (report.result && !report.reason) donePaths.add(job.path);
    options.onReport?.(job, report);
  };
  const withoutSpace: Job[][] = [];
  let pending = jobs;
  do {
    const ready = pending.filter(isReady);
    pending = pending.filter(job => !isReady(job));
    withoutSpace.push(await new Executor(recorder, { ...options, onReport }).execute(ready, otherFiles));
  } while (pending.some(isReady));
  const outcomes = pending.map(job => createSkippedOutcome(job, PREREQUISITE_FAILED));
  await recorder.addOutcomes(
    outcomes,
    sumBy(pending, job => job.size),
  );
  return withoutSpace.flat();
}
