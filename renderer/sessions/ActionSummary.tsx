import type { ReactElement } from "react";
import { formatBytes } from "../../shared/format.ts";
import { RUN_LABELS } from "../../shared/runs.ts";
import type { SessionRow } from "../../shared/sessions.ts";
import type { Group } from "./groups.ts";

function describeCleanup({
  cleanup,
  archived,
  isBackup,
  isCompressed,
  isSubagent,
  actions,
}: SessionRow): string | undefined {
  if (cleanup?.skipReason) return `The clean-up leaves it. ${cleanup.skipReason.message}`;
  if (cleanup) {
    const change = `${cleanup.bytes < 0 ? "costs" : "frees"} about ${formatBytes(Math.abs(cleanup.bytes))}`;
    return `The clean-up will ${RUN_LABELS[cleanup.kind].name.toLowerCase()} it, which ${change}.`;
  }
  const { bytes = 0, skipReason } = actions.restore ?? {};
  const restoreText = skipReason?.message ?? (bytes < 0 ? `A restore takes about ${formatBytes(-bytes)}.` : "");
  if (isBackup) return "It is an archived copy of a session that is also in its agent's picker.";
  if (archived) return `It is archived, and out of its agent's picker. ${restoreText}`;
  if (isCompressed) return `It is compressed, and resumes as before. ${restoreText}`;
  return isSubagent ? "It moves with the session that it belongs to." : undefined;
}

function describeStrip({ undoable, actions: { strip } }: SessionRow): string | undefined {
  if (undoable) return "It has been stripped, and that can still be undone.";
  return strip?.skipReason && `No strip: ${strip.skipReason.message}`;
}

/** What the clean-up does with `group`, then its damage or why a strip skips it. */
export function ActionSummary({ group: { row } }: { group: Group }): ReactElement {
  const cleanupText = describeCleanup(row);
  const detail = row.damage ?? describeStrip(row);
  return (
    <div className="small selectable grow">
      <p className="truncate" title={cleanupText}>
        {cleanupText}
      </p>
      <p className={`truncate toned ${row.damage ? "tone-danger" : ""}`} title={detail}>
        {detail}
      </p>
    </div>
  );
}
