// The commands for a selection, shared by the bottom bar and the context menu.
import { formatBytes, formatCount, formatQuantity } from "../../shared/format.ts";
import { RUN_LABELS } from "../../shared/runs.ts";
import { SESSION_ACTIONS, SKIP_REASON_LABELS } from "../../shared/sessions.ts";
import { callMain } from "../bridge.ts";
import { formatEstimate } from "../runs/cleanup-text.ts";
import { hasActiveRun, requestRun, useRuns } from "../runs/run-store.ts";
import { openTranscript } from "../state/navigation.ts";
import { reportFailure } from "../state/notices.ts";
import type { Command } from "../ui/ContextMenu.tsx";
import { estimateActions } from "./estimates.ts";
import type { Group } from "./groups.ts";

export const revealFile = (id: string): void => reportFailure(callMain("sessions.reveal", { id }));

/** One command for each action that applies to some of `selection`. One that skips all of it is disabled. */
export function listRunCommands(selection: Group[]): Command[] {
  const estimates = estimateActions(selection);
  return (["undo", ...SESSION_ACTIONS] as const).flatMap((kind): Command | [] => {
    const { ids, sessionCount, bytes, hasCompressedFiles, skipReason } = estimates[kind];
    const isExact = kind === "strip" && !hasCompressedFiles;
    const verb = kind === "undo" ? "Undo strip" : RUN_LABELS[kind].name;
    if (sessionCount === 0) return skipReason ? { label: verb, detail: SKIP_REASON_LABELS[skipReason.code] } : [];
    const quantity = formatQuantity(sessionCount, "session");
    return {
      label: selection.length > 1 || sessionCount > 1 ? `${verb} ${formatCount(sessionCount)}` : verb,
      detail: bytes <= 0 || kind === "delete" ? undefined : isExact ? formatBytes(bytes) : formatEstimate(bytes),
      execute: () => requestRun({ request: { kind, ids }, kinds: [kind], quantity, bytes }),
    };
  });
}

/** `target` is the row that the menu was opened on. */
export function listMenuCommands(target: Group, selection: Group[]): Command[] {
  const isRunActive = hasActiveRun(useRuns.getState());
  const { id, isPinned, isSubagent } = target.row;
  const togglePinned = (): void =>
    reportFailure(callMain("sessions.pin", { ids: selection.map(group => group.row.id), isPinned: !isPinned }));
  return [
    { label: "Open", execute: () => openTranscript(id) },
    ...(isSubagent ? [] : [{ label: isPinned ? "Unpin" : "Pin", execute: togglePinned }]),
    ...(isRunActive ? [] : listRunCommands(selection)),
    { label: "Show in file manager", execute: () => revealFile(id) },
  ];
}
