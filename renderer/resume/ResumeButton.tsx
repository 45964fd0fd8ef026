import { Terminal } from "lucide-react";
import type { ReactElement } from "react";
import type { SessionRow } from "../../shared/sessions.ts";
import { callMain } from "../bridge.ts";
import { trackRun, useRunActive } from "../runs/run-store.ts";
import { reportFailure, showNotice } from "../state/notices.ts";
import { Button } from "../ui/Button.tsx";

async function copyResumeCommand({ id, archived }: SessionRow): Promise<void> {
  if (archived) {
    const run = await trackRun(callMain("runs.start", { kind: "restore", ids: [id] }));
    // The run bar shows the reason.
    if (run.totals.done === 0) throw new Error("The session was not restored, so no command was copied.");
  }
  const { warning } = await callMain("resume.copy", { id });
  const message = warning ? `Command copied. ${warning}` : "Command copied. Paste it into a terminal.";
  showNotice({ message, failed: Boolean(warning) });
}

/** Copies the terminal command that resumes the session of `row`, after restoring it if it is archived. */
export function ResumeButton({ row }: { row: SessionRow }): ReactElement {
  const isRunActive = useRunActive();
  return (
    <Button
      icon={Terminal}
      isDisabled={row.archived && isRunActive}
      onPress={() => reportFailure(copyResumeCommand(row))}
    >
      {row.archived ? "Restore and copy command" : "Copy command"}
    </Button>
  );
}
