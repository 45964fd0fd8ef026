import { Check, CircleHelp, type LucideIcon, Pause, Play, TriangleAlert, X } from "lucide-react";
import type { ReactNode } from "react";
import { STATUS_LABELS } from "../../shared/thread-text.ts";
import type { DisplayStatus } from "../../shared/threads.ts";

/** Each status has a shape as well as a colour. */
export const STATUS_ICONS: Record<DisplayStatus, LucideIcon> = {
  running: Play,
  awaiting_input: CircleHelp,
  completed: Check,
  failed: X,
  interrupted: Pause,
  unfinished: Pause,
  unreadable: TriangleAlert,
};

export function StatusMark({ status, withLabel }: { status: DisplayStatus; withLabel?: boolean }): ReactNode {
  const Icon = STATUS_ICONS[status];
  const label = STATUS_LABELS[status];
  return (
    <span className="status-mark" data-status={status} title={withLabel ? undefined : label}>
      <Icon strokeWidth={2.5} {...(withLabel ? { "aria-hidden": true } : { role: "img", "aria-label": label })} />
      {withLabel && label}
    </span>
  );
}
