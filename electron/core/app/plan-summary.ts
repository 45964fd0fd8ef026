import { sumBy } from "../../../shared/collections.ts";
import type { PlanFigures, PlanSummary } from "../../../shared/runs.ts";
import { ACTIONS } from "../actions/registry.ts";
import { yieldToEventLoop } from "../files/event-loop.ts";
import type { Job } from "../model/job.ts";
import type { Plan, PlanEntry, Policy, StoreSnapshot } from "../model/plan.ts";
import type { Session } from "../model/session.ts";
import { selectAction } from "../runs/select-action.ts";
import { getRootSession } from "../sessions/session.ts";

/** The lower day counts that the plan offers as a way to free more. */
const SUGGESTED_DAYS = { archiveIdleDays: 7, compressIdleDays: 1 };

type PlannedJob = { job: Job; session?: Session };

function sumFigures(jobs: readonly PlannedJob[], { keepsUndoData }: Policy): PlanFigures {
  return {
    sessionCount: new Set(jobs.flatMap(({ session }) => (session ? getRootSession(session) : []))).size,
    fileCount: sumBy(jobs, ({ session }) => !session),
    size: sumBy(jobs, ({ job }) => job.size),
    bytes: sumBy(jobs, ({ job }) => job.forecastBytes),
    undoBytes: sumBy(jobs, ({ job }) => keepsUndoData && job.undoForecastBytes),
  };
}

async function replanEntries(
  entries: readonly PlanEntry[],
  policy: Policy,
  snapshot: StoreSnapshot,
): Promise<PlannedJob[]> {
  const planned: PlannedJob[] = [];
  for (const { session } of entries) {
    const result = session && selectAction(session, policy, snapshot);
    if (result && "kind" in result) planned.push({ session, job: result });
    await yieldToEventLoop();
  }
  return planned;
}

/** Returns a snapshot under which no day count, pin or running agent excludes a session. */
export const disableRules = (snapshot: StoreSnapshot): StoreSnapshot => ({
  ...snapshot,
  // The 5-minute minimum is a rule as well.
  nowMs: Number.POSITIVE_INFINITY,
  isSelection: true,
  getAgentSkipReason: () => undefined,
  getLiveSkipReason: () => undefined,
});

/** What the sessions that each rule excludes would free without it. */
async function summarizeExclusions(
  { request, entries }: Plan,
  snapshot: StoreSnapshot,
): Promise<Pick<PlanSummary, "exclusions" | "suggestion">> {
  const policy = {
    ...request.policy,
    actions: request.policy.actions.filter(kind => ACTIONS[kind].inverse),
  };
  const withoutRules = disableRules(snapshot);
  const skipped = entries.filter(entry => entry.skipReason && !entry.session?.parent);
  const exclusions: PlanSummary["exclusions"] = [];
  for (const group of Map.groupBy(skipped, entry => entry.skipReason?.code).values()) {
    const figures = sumFigures(await replanEntries(group, policy, withoutRules), policy);
    const { skipReason } = group[0];
    if (skipReason && figures.bytes > 0)
      exclusions.push({ ...figures, code: skipReason.code, message: skipReason.message });
  }
  const days = {
    archiveIdleDays: Math.min(policy.archiveIdleDays, SUGGESTED_DAYS.archiveIdleDays),
    compressIdleDays: Math.min(policy.compressIdleDays, SUGGESTED_DAYS.compressIdleDays),
  };
  const recent = skipped.filter(entry => entry.skipReason?.code === "fresh");
  const { bytes } = sumFigures(await replanEntries(recent, { ...policy, ...days }, snapshot), policy);
  const suggestion =
    bytes > 0 ? { bytes, archiveDays: days.archiveIdleDays, compressDays: days.compressIdleDays } : undefined;
  return { exclusions: exclusions.sort((a, b) => b.bytes - a.bytes), suggestion };
}

/** Describes a plan for the window's dialog and for a dry run. */
export async function summarizePlan(plan: Plan, snapshot: StoreSnapshot): Promise<Omit<PlanSummary, "id">> {
  const jobs = plan.entries.flatMap(({ job, session }) => (job ? { job, session } : []));
  const { policy } = plan.request;
  const lines = [...Map.groupBy(jobs, ({ job }) => job.kind)].map(([kind, group]) => ({
    kind,
    ...sumFigures(group, policy),
  }));
  return {
    ...sumFigures(jobs, policy),
    lines: lines.sort((a, b) => b.bytes - a.bytes),
    ...(await summarizeExclusions(plan, snapshot)),
  };
}
