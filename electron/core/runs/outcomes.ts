import type { RunTotals } from "../../../shared/runs.ts";
import type { SkipReason } from "../../../shared/sessions.ts";
import { ACTIONS } from "../actions/registry.ts";
import { isFailure } from "../files/errors.ts";
import { yieldToEventLoop } from "../files/event-loop.ts";
import { pathExists } from "../files/paths.ts";
import type { JobResult } from "../model/job.ts";
import type { Journal } from "./journal.ts";
import type { Outcome, PlannedJob } from "./journal-format.ts";

type JobName = Pick<PlannedJob, "kind" | "path" | "title" | "sessionKey">;

export const createSkippedOutcome = ({ kind, path, title }: JobName, reason: SkipReason): Outcome => ({
  ...{ kind, path, title, reason, shrunkBytes: 0, freedBytes: 0, step: 0 },
  status: isFailure(reason) ? "failed" : "skipped",
});

/** With a `reason`, the job failed after it took effect. */
export const createDoneOutcome = (
  { kind, path, title, sessionKey }: JobName,
  result: JobResult,
  reason?: SkipReason,
): Outcome => ({
  ...{ kind, path, title, sessionKey, reason, step: 0, ...result },
  status: "done",
});

function isInEffect({ kind, path, shrunkBytes, freedBytes, outputPath, outputId }: Outcome): boolean {
  try {
    // Version 1 has no evidence, but a session that was moved and is back has been restored.
    if (outputPath === undefined || outputId === undefined) return !ACTIONS[kind].inverse || !pathExists(path);
    return ACTIONS[kind].recoverJob(path, { shrunkBytes, freedBytes, outputPath, outputId }) !== undefined;
  } catch {
    return true; // Evidence that cannot be read does not refute it.
  }
}

/** Journals the changes that a killed process or worker made without reporting them. Returns their outcomes. */
export async function recoverIntents(journal: Journal): Promise<Outcome[]> {
  const intents = await journal.read("intents");
  if (intents.length === 0) return [];
  const reported = new Set((await journal.read("outcomes")).map(outcome => outcome.outputId));
  const recovered = intents.filter(intent => !reported.has(intent.outputId) && isInEffect(intent));
  await journal.append("outcomes", recovered);
  journal.remove("intents");
  return recovered;
}

/** A resumed run retries its jobs, so the last outcome for each path counts. */
export const readOutcomes = async (journal: Journal): Promise<Outcome[]> => [
  ...new Map((await journal.read("outcomes")).map(outcome => [outcome.path, outcome])).values(),
];

/** The outcomes as the disk shows them now: a change that was undone or replaced since is `superseded`. */
export async function readCurrentOutcomes(journal: Journal): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  for (const outcome of await readOutcomes(journal)) {
    const isSuperseded = outcome.status === "done" && !isInEffect(outcome);
    outcomes.push(isSuperseded ? { ...outcome, status: "superseded", shrunkBytes: 0, freedBytes: 0 } : outcome);
    await yieldToEventLoop();
  }
  return outcomes;
}

export const EMPTY_COUNTS = { done: 0, skipped: 0, failed: 0, superseded: 0, shrunkBytes: 0, freedBytes: 0 };

/** `doneKeys` contains the `sessionKey` of each outcome that `totals` counts as done. */
export function addOutcomes(totals: RunTotals, outcomes: readonly Outcome[], doneKeys = new Set<string>()): RunTotals {
  for (const { status, sessionKey, shrunkBytes, freedBytes } of outcomes) {
    totals[status]++;
    if (status === "done" && sessionKey) doneKeys.add(sessionKey);
    totals.shrunkBytes += shrunkBytes;
    totals.freedBytes += freedBytes;
  }
  totals.doneSessions = doneKeys.size;
  return totals;
}

export const hasInverse = ({ kind, status }: Outcome): boolean =>
  status === "done" && ACTIONS[kind].inverse !== undefined;
