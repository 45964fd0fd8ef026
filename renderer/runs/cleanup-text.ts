import { AGENT_LABELS } from "../../shared/agents.ts";
import { formatBytes, formatQuantity } from "../../shared/format.ts";
import { EXPIRY_WARNING_DAYS, type Expiry } from "../../shared/overview.ts";
import type { PlanFigures } from "../../shared/runs.ts";

/** The bytes that the run frees, minus its undo data. */
export const getNetBytes = ({ bytes, undoBytes }: PlanFigures): number => bytes - undoBytes;

/** "~4.2 MB" for a gain, "costs ~4.2 MB" for a loss. */
export const formatEstimate = (bytes: number): string => `${bytes < 0 ? "costs " : ""}~${formatBytes(Math.abs(bytes))}`;

export function formatCleanupLabel(plan: PlanFigures): string {
  const bytes = getNetBytes(plan);
  if (plan.sessionCount + plan.fileCount === 0) return "Nothing to free up";
  return bytes > 0 ? `Free up ${formatBytes(bytes)}` : `Clean up · ${formatEstimate(bytes)}`;
}

export const describeExpiry = ({ agent, retentionDays, sessionCount }: Expiry): string =>
  `${AGENT_LABELS[agent]} deletes sessions after ${formatQuantity(retentionDays, "idle day")}: ` +
  `it may delete ${formatQuantity(sessionCount, "session")} within ${EXPIRY_WARNING_DAYS} days.`;

/** The lines of the clean-up plan that a setting turns on. */
export const OPTIONAL_LINES = [
  {
    kind: "strip",
    setting: "cleanStrips",
    label: "Strip idle sessions that stay",
    description: "They stay in the picker. The model loses its earlier hidden reasoning.",
  },
  {
    kind: "delete",
    setting: "cleanDeletesStale",
    label: "Delete stale files",
    description: "Old copies, temporary files and stored images that no session needs.",
  },
  {
    kind: "backup",
    setting: "cleanBacksUp",
    label: "Back up expiring sessions",
    description: "Archives a copy of those that Claude Code will soon delete. It costs space.",
  },
] as const;
