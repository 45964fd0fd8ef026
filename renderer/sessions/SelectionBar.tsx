import { ArrowRight } from "lucide-react";
import { memo, type ReactElement } from "react";
import { formatBytes, formatCount, formatQuantity } from "../../shared/format.ts";
import { ScreenBar } from "../runs/RunBar.tsx";
import { openTranscript } from "../state/navigation.ts";
import { Button } from "../ui/Button.tsx";
import { ActionSummary } from "./ActionSummary.tsx";
import { countSessions, deduplicateGroups, type Group, sumSizes } from "./groups.ts";
import { SessionActions } from "./SessionActions.tsx";
import { selectGroups } from "./view-store.ts";

export const SelectionBar = memo(function SelectionBar(props: { visible: Group[]; selection: Group[] }): ReactElement {
  const { visible, selection } = props;
  return (
    <ScreenBar label="Selection">
      {selection.length === 0 && visible.length > 0 && (
        <p className="cluster grow muted small">
          <span className="grow">
            {formatQuantity(countSessions(visible), "session")} · {formatBytes(sumSizes(visible))}
          </span>
          Double-click a session to open it. Right-click for its actions.
        </p>
      )}
      {selection.length === 1 && <ActionSummary group={selection[0]} />}
      {selection.length > 1 && (
        <div className="cluster grow">
          <strong>{formatCount(selection.length)} selected</strong>
          <span className="muted">{formatBytes(sumSizes(deduplicateGroups(selection)))}</span>
          <Button variant="quiet" onPress={() => selectGroups([])}>
            Deselect
          </Button>
        </div>
      )}
      <SessionActions groups={selection} />
      {selection.length === 1 && (
        <Button icon={ArrowRight} onPress={() => openTranscript(selection[0].row.id)}>
          Open
        </Button>
      )}
    </ScreenBar>
  );
});
