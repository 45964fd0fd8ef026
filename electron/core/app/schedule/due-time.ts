import type { ScheduleInterval } from "../../../../shared/schedule.ts";
import { DAY_MS } from "../../sessions/activity.ts";

const INTERVAL_MS = { daily: DAY_MS, weekly: 7 * DAY_MS, off: Number.POSITIVE_INFINITY };
/** Schedulers start a little late. Without this margin, each run would be an hour later than the one before. */
const START_TOLERANCE_MS = 10 * 60_000;

/** A success in the future means that the clock was wrong, and must not postpone the runs. */
export function getDueTimeMs(interval: ScheduleInterval, lastSuccessAt: string | undefined, nowMs: number): number {
  const lastSuccessMs = lastSuccessAt && Date.parse(lastSuccessAt) <= nowMs ? Date.parse(lastSuccessAt) : 0;
  return lastSuccessMs + INTERVAL_MS[interval] - START_TOLERANCE_MS;
}

/** The first start of a local hour after `timeMs`, which is when the scheduler runs the command. */
export const getNextHour = (timeMs: number): Date => new Date(new Date(timeMs).setMinutes(60, 0, 0));
