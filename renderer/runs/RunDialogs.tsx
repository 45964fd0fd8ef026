import type { ReactElement, ReactNode } from "react";
import { formatBytes, formatQuantity } from "../../shared/format.ts";
import { RUN_LABELS } from "../../shared/runs.ts";
import { useSessions } from "../state/sessions-store.ts";
import { Button } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { PlanDialog } from "./PlanDialog.tsx";
import { ReviewDialog } from "./ReviewDialog.tsx";
import { RunPanel } from "./RunPanel.tsx";
import { freeUndoData, type RunProposal, resumeRun, showDialog, startRun, useRuns } from "./run-store.ts";
import { getIrreversibleWarning, IRREVERSIBLE_WARNINGS } from "./run-text.ts";

const closeDialog = (): void => showDialog(undefined);

type ConfirmDialogProps = { title: string; action: string; onConfirm: () => void; children: ReactNode };

/** Confirms an irreversible action. Reversible actions need no confirmation. */
function ConfirmDialog({ title, action, onConfirm, children }: ConfirmDialogProps): ReactElement {
  const confirm = (
    <Button variant="danger" onPress={onConfirm}>
      {action}
    </Button>
  );
  return (
    <Dialog title={title} onClose={closeDialog} actions={confirm}>
      {children}
    </Dialog>
  );
}

function IrreversibleDialog({ request, kinds, quantity, bytes }: RunProposal): ReactElement {
  const verb = request.kind === "clean" ? "Clean up" : RUN_LABELS[request.kind].name;
  return (
    <ConfirmDialog
      title={`${verb} ${quantity} for good?`}
      action={`${verb} and free ${formatBytes(bytes)}`}
      onConfirm={() => startRun({ ...request, withoutUndo: true })}
    >
      <p>Undo is off, so this cannot be taken back.</p>
      <p className="muted">{kinds.flatMap(kind => IRREVERSIBLE_WARNINGS[kind] ?? []).join(" ")}</p>
    </ConfirmDialog>
  );
}

function FreeUndoDialog(): ReactElement {
  const undoSize = formatBytes(useSessions(state => state.overview.undoBytes));
  return (
    <ConfirmDialog title="Delete all undo data?" action={`Free ${undoSize}`} onConfirm={freeUndoData}>
      <p>
        This frees {undoSize} now. The strips, deletions and prunes made so far can then no longer be undone. Archived
        and compressed sessions can still be restored.
      </p>
    </ConfirmDialog>
  );
}

export function RunDialogs(): ReactElement | null {
  const dialog = useRuns(state => state.dialog);
  if (!dialog) return null;
  switch (dialog.type) {
    case "review":
      return <ReviewDialog run={dialog.run} />;
    case "cleanup-plan":
      return <PlanDialog />;
    case "free-undo":
      return <FreeUndoDialog />;
    case "details":
      return (
        <Dialog wide title={`${RUN_LABELS[dialog.run.kind].name} details`} closeLabel="Close" onClose={closeDialog}>
          <RunPanel runId={dialog.run.id} />
        </Dialog>
      );
    case "irreversible":
      return <IrreversibleDialog {...dialog} />;
    case "without-undo":
      return (
        <ConfirmDialog
          title="Go on without undo?"
          action={`${RUN_LABELS[dialog.run.kind].name} without undo`}
          onConfirm={() => resumeRun(dialog.run.id, true)}
        >
          <p>
            The disk has no free space for the undo data of {formatQuantity(dialog.run.noSpaceCount, "file")}. Changing
            the rest without it cannot be taken back.
          </p>
          <p className="muted">{getIrreversibleWarning(dialog.run.kind)}</p>
        </ConfirmDialog>
      );
  }
}
