import { formatCount, formatQuantity } from "./format.ts";
import type { PrunePreview } from "./thread-edits.ts";
import type { DisplayStatus, TaskGroup } from "./threads.ts";

export const STATUS_LABELS: Record<DisplayStatus, string> = {
  running: "Running",
  awaiting_input: "Awaiting input",
  completed: "Completed",
  failed: "Failed",
  interrupted: "Interrupted",
  unfinished: "Unfinished",
  unreadable: "Unreadable",
};

/** "search ×3, rank". */
export const formatTasks = (next: TaskGroup[]): string =>
  next.map(({ node, taskCount }) => (taskCount > 1 ? `${node} ×${taskCount}` : node)).join(", ");

const UNITS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
  ["s", 1_000],
] as const;

/** "840 ms", "2.4 s", "12 min". */
export function formatDuration(ms: number): string {
  const [unit, size] = UNITS.find(([, size]) => Math.abs(ms) >= size) ?? ["ms", 1];
  const amount = ms / size;
  return `${Number(amount.toFixed(Math.abs(amount) < 10 ? 1 : 0))} ${unit}`;
}

/** "437 of 502 steps from 17 threads, deleting 9 idle threads". */
export function formatPruneCounts(
  counts: Pick<PrunePreview, "stepCount" | "totalStepCount" | "threadCount" | "deletedThreadCount">,
): string {
  const { stepCount, totalStepCount, threadCount, deletedThreadCount } = counts;
  const deleted = deletedThreadCount > 0 ? `, deleting ${formatQuantity(deletedThreadCount, "idle thread")}` : "";
  return `${formatCount(stepCount)} of ${formatQuantity(totalStepCount, "step")} from ${formatQuantity(threadCount, "thread")}${deleted}`;
}
