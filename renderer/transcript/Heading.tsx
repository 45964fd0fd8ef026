import { ArrowLeft, CornerLeftUp, Download, FolderOpen, Pin, PinOff } from "lucide-react";
import { type ReactElement, useMemo } from "react";
import { AGENT_LABELS } from "../../shared/agents.ts";
import type { SessionRow } from "../../shared/sessions.ts";
import { callMain } from "../bridge.ts";
import { ResumeButton } from "../resume/ResumeButton.tsx";
import { getProjectName } from "../sessions/groups.ts";
import { openTranscript, showScreen } from "../state/navigation.ts";
import { reportFailure, showNotice } from "../state/notices.ts";
import { useSessions } from "../state/sessions-store.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { formatAge } from "../ui/time.ts";
import { ChildMenu } from "./ChildMenu.tsx";
import { formatSize, getChildNoun } from "./heading-text.ts";

async function exportMarkdown(id: string): Promise<void> {
  const name = await callMain("transcript.export", { id });
  if (name) showNotice({ message: `Exported to ${name}.`, failed: false });
}

export function Heading({ row }: { row: SessionRow }): ReactElement {
  const { id, parentId } = row;
  const rows = useSessions(state => state.rows);
  const childRows = useMemo(() => [...rows.values()].filter(other => other.parentId === id), [rows, id]);
  const details = [
    row.project && getProjectName(row.project),
    row.agent && AGENT_LABELS[row.agent],
    parentId && getChildNoun(row),
    row.isPinned && "pinned",
    row.archived && "archived",
    formatSize(row, childRows),
    `active ${formatAge(row.lastActiveMs).toLowerCase()}`,
  ];
  return (
    <div className="transcript-heading cluster">
      <IconButton icon={ArrowLeft} label="Back to sessions" onPress={() => showScreen("sessions")} />
      <div className="grow">
        <h1 className="truncate selectable">{row.title}</h1>
        <p className="muted small truncate" title={row.path}>
          {details.filter(Boolean).join(" · ")}
        </p>
      </div>
      {parentId && (
        <Button icon={CornerLeftUp} onPress={() => openTranscript(parentId)}>
          Parent session
        </Button>
      )}
      {childRows.length > 0 && <ChildMenu childRows={childRows} />}
      <ResumeButton row={row} />
      <IconButton
        icon={row.isPinned ? PinOff : Pin}
        label={row.isPinned ? "Unpin" : "Pin"}
        onPress={() => reportFailure(callMain("sessions.pin", { ids: [id], isPinned: !row.isPinned }))}
      />
      <IconButton icon={Download} label="Export as Markdown" onPress={() => reportFailure(exportMarkdown(id))} />
      <IconButton
        icon={FolderOpen}
        label="Show in file manager"
        onPress={() => reportFailure(callMain("sessions.reveal", { id }))}
      />
    </div>
  );
}
