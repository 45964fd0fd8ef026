import { Play, Undo2 } from "lucide-react";
import type { ReactElement } from "react";
import type { RunView } from "../../shared/runs.ts";
import { Button } from "../ui/Button.tsx";
import { resumeRun, showDialog, startRun, useRunActive } from "./run-store.ts";

/** The actions available for a stopped run. */
export function RunActions({ run }: { run: RunView }): ReactElement {
  const isRunActive = useRunActive();
  const isPaused = run.status === "awaiting_input";
  return (
    <>
      {run.undoable && (
        <Button icon={Undo2} isDisabled={isRunActive} onPress={() => startRun({ kind: "undo", run: run.id })}>
          Undo
        </Button>
      )}
      {run.resumable && run.noSpaceCount > 0 && (
        <Button isDisabled={isRunActive} onPress={() => showDialog({ type: "without-undo", run })}>
          Go on without undo…
        </Button>
      )}
      {run.resumable && (
        <Button
          icon={Play}
          isDisabled={isRunActive}
          onPress={() => (isPaused ? showDialog({ type: "review", run }) : resumeRun(run.id))}
        >
          {isPaused ? "Review and resume" : "Resume"}
        </Button>
      )}
    </>
  );
}
