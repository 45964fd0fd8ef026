import { formatBytes } from "../../../../shared/format.ts";
import type { SkipReason } from "../../../../shared/sessions.ts";
import type { Session, SessionFiles, Summary } from "../../model/session.ts";
import { getActivitySkipReason } from "../../sessions/activity.ts";

export function getContentSkipReason(summary: Summary, minBytes = 0): SkipReason | undefined {
  const { skipReason, stripRecordCount, stripDiskBytes, breakdown } = summary;
  if (skipReason) return skipReason;
  if (summary.damage) return { code: "unsupported", message: `It is damaged. ${summary.damage}` };
  if (stripRecordCount === 0) {
    const invalid =
      breakdown.other > 0 ? ` Lines that are not valid records (${formatBytes(breakdown.other)}) stay whole.` : "";
    return { code: "clean", message: `It has no replay data that can be removed.${invalid}` };
  }
  if (stripDiskBytes >= minBytes) return undefined;
  return { code: "small", message: `A strip would free only ${formatBytes(stripDiskBytes)}.` };
}

const getParents = ({ parent }: SessionFiles): SessionFiles[] => (parent ? [parent, ...getParents(parent)] : []);

/** An active session also protects its subagents. */
export const getIdleSkipReason = (session: Session, idleDays: number, nowMs: number): SkipReason | undefined =>
  getActivitySkipReason("It", [session], idleDays, nowMs) ??
  getActivitySkipReason("The session that it belongs to", getParents(session), idleDays, nowMs);
