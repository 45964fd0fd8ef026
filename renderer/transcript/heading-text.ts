import { sumBy } from "../../shared/collections.ts";
import { formatBytes, formatQuantity } from "../../shared/format.ts";
import type { SessionRow } from "../../shared/sessions.ts";

/** A linked session is a fork, or a thread that Codex spawned. */
export const getChildNoun = ({ isSubagent }: SessionRow): string => (isSubagent ? "subagent" : "linked session");

/** "2 subagents and 1 linked session". */
export const formatChildCounts = (childRows: SessionRow[]): string =>
  [...Map.groupBy(childRows, getChildNoun)].map(([noun, rows]) => formatQuantity(rows.length, noun)).join(" and ");

/** The total includes `childRows`, as in the Sessions table. */
export function formatSize({ size }: SessionRow, childRows: SessionRow[]): string {
  const childBytes = sumBy(childRows, child => child.size);
  const total = `${formatBytes(size + childBytes)} on disk`;
  if (childRows.length === 0) return total;
  return `${total}: ${formatBytes(size)} here, ${formatBytes(childBytes)} in ${formatChildCounts(childRows)}`;
}
