import * as z from "zod/mini";
import { formatBytes, formatQuantity } from "./format.ts";
import type { RunTotals } from "./runs.ts";

export const scheduleInterval = z.enum(["daily", "weekly", "off"]);
export type ScheduleInterval = z.infer<typeof scheduleInterval>;

export const SCHEDULER_LABELS = {
  systemd: "systemd",
  cron: "cron",
  launchd: "launchd",
  schtasks: "Task Scheduler",
} as const;
export type SchedulerId = keyof typeof SCHEDULER_LABELS;

export interface ScheduledRun {
  startedAt: string;
  /** A run in which single files failed is `completed`, with `errors`. */
  status: "running" | "completed" | "failed" | "interrupted";
  /** Absent if it changed nothing. */
  runId?: string;
  changedCount: number;
  freedBytes: number;
  /** Changes that were undone or restored since. No other figure counts them. */
  revertedCount?: number;
  /** One entry for each kind of reason, with the message of its first session. */
  skipped: { label: string; count: number; message: string }[];
  errors: string[];
}

export interface Schedule {
  interval: ScheduleInterval;
  scheduler?: SchedulerId;
  /** The argv that the scheduler runs. Empty while the schedule is off. */
  command: string[];
  nextRunAt?: string;
  lastRun?: ScheduledRun;
  /** Why it may not run as configured. Turning it on again repairs it, as far as Ballast can. */
  problem?: string;
  /** The app has offered it, or the user has set it. */
  wasOffered: boolean;
}

/** The sessions that a run changed, excluding subagents, or its files if it changed no session. */
export const countChanges = ({ doneSessions, done }: RunTotals): number => doneSessions || done;

export const formatDateTime = (isoTime: string): string =>
  new Date(isoTime).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export function describeScheduledRun({
  status,
  changedCount,
  freedBytes,
  revertedCount,
  errors,
}: ScheduledRun): string {
  if (status === "running") return "Running now.";
  const gain = freedBytes < 0 ? `Used ${formatBytes(-freedBytes)} more for` : `Freed ${formatBytes(freedBytes)} from`;
  const change = changedCount > 0 && `${gain} ${formatQuantity(changedCount, "session")}.`;
  const reversal = revertedCount && `${formatQuantity(revertedCount, "change")} undone or restored since.`;
  const ending = {
    completed: errors.length > 0 && "Some files failed.",
    failed: "It failed.",
    interrupted: "It was interrupted.",
  }[status];
  return [change, reversal, ending].filter(Boolean).join(" ") || "There was nothing to free.";
}

/** The schedule's problem, else the failure of its last run while it is on. */
export function describeScheduleFailure({ interval, problem, lastRun }: Schedule): string | undefined {
  if (problem || interval === "off" || !lastRun) return problem;
  const cause = lastRun.errors[0] ?? (lastRun.status === "interrupted" && "It was interrupted.");
  return cause ? `The scheduled run of ${formatDateTime(lastRun.startedAt)} failed. ${cause}` : undefined;
}
