import { formatQuantity } from "../../../shared/format.ts";
import type { SkipReason } from "../../../shared/sessions.ts";
import type { SessionFiles } from "../model/session.ts";

export const DAY_MS = 86_400_000;
/** Regardless of the settings, a file written in the last five minutes is in use. */
export const MIN_IDLE_MS = 5 * 60_000;

export const getIdleCutoffMs = (idleDays: number, nowMs: number): number =>
  nowMs - Math.max(idleDays * DAY_MS, MIN_IDLE_MS);

/** Returns a reason, which starts with `subject`, if one of `sessions` has not been idle for `idleDays`. */
export function getActivitySkipReason(
  subject: string,
  sessions: readonly SessionFiles[],
  idleDays: number,
  nowMs: number,
): SkipReason | undefined {
  const cutoffMs = getIdleCutoffMs(idleDays, nowMs);
  if (sessions.every(session => session.state.mtimeMs <= cutoffMs)) {
    if (!sessions.some(({ activatedAtMs = 0 }) => activatedAtMs > nowMs - idleDays * DAY_MS)) return undefined;
    return {
      code: "fresh",
      message: `${subject} was restored or put back in the last ${formatQuantity(idleDays, "day")}.`,
    };
  }
  const period = idleDays * DAY_MS <= MIN_IDLE_MS ? "5 minutes" : idleDays === 1 ? "day" : `${idleDays} days`;
  return { code: "fresh", message: `${subject} was active in the last ${period}.` };
}
