import { FileQuestion } from "lucide-react";
import { type ReactElement, useState } from "react";
import type { SessionRow } from "../../shared/sessions.ts";
import { useRunActive } from "../runs/run-store.ts";
import { useNavigation } from "../state/navigation.ts";
import { rescan } from "../state/sessions-store.ts";
import { Button } from "../ui/Button.tsx";
import { Segmented } from "../ui/fields.tsx";
import { Banner, EmptyState, ErrorState, LoadingState } from "../ui/states.tsx";
import { BytesView } from "./bytes/BytesView.tsx";
import { Conversation, type ConversationStart } from "./conversation/Conversation.tsx";
import { TurnChart } from "./TurnChart.tsx";
import { useOutline } from "./use-outline.ts";

const VIEWS = [
  { value: "conversation", label: "Conversation" },
  { value: "bytes", label: "Bytes" },
] as const;

/** The chart of the turns, over the Conversation or the Bytes view. Both views share one active turn. */
export function Views({ row }: { row: SessionRow }): ReactElement {
  const { id } = row;
  const { data: outline, error, refetch } = useOutline(row);
  const line = useNavigation(state => state.line);
  const isRunActive = useRunActive();
  const [view, setView] = useState<(typeof VIEWS)[number]["value"]>("conversation");
  const [turn, setTurn] = useState(0);
  // Each jump has its own key, which restarts the conversation there.
  const [jump, setJump] = useState<{ key: number; start: ConversationStart }>({ key: 0, start: { line: line ?? 0 } });
  const jumpToStart = (start: ConversationStart): void => setJump(({ key }) => ({ key: key + 1, start }));

  function retryRead(): void {
    // The file may have moved, as it does when another process archives it.
    rescan();
    refetch();
  }

  if (!outline) {
    if (!error) return <LoadingState label="Opening the session…" />;
    return <ErrorState title="This session cannot be read" message={error.message} onRetry={retryRead} />;
  }
  if (outline.turnCount === 0) {
    if (outline.error) return <ErrorState title="This session cannot be read" message={outline.error} />;
    return <EmptyState icon={FileQuestion} title="There is nothing in this file" />;
  }
  const activeTurn = Math.min(turn, outline.turnCount - 1);
  const activateTurn = (nextTurn: number): void => {
    setTurn(nextTurn);
    jumpToStart({ turn: nextTurn });
  };
  return (
    <>
      {error && !isRunActive && (
        <Banner tone="warning" actions={<Button onPress={retryRead}>Try again</Button>}>
          This session can no longer be read. {error.message}
        </Banner>
      )}
      {outline.error && <Banner tone="warning">Only part of this session could be read. {outline.error}</Banner>}
      <TurnChart outline={outline} activeTurn={activeTurn} onActivate={activateTurn}>
        <Segmented
          label="View"
          options={VIEWS}
          value={view}
          onChange={nextView => {
            setView(nextView);
            activateTurn(activeTurn);
          }}
        />
      </TurnChart>
      {view === "bytes" ? (
        <BytesView id={id} outline={outline} row={row} activeTurn={activeTurn} onActivate={activateTurn} />
      ) : (
        <Conversation
          key={jump.key}
          {...{ id, outline, start: jump.start }}
          markedLine={line}
          onJump={jumpToStart}
          onTurnChange={setTurn}
        />
      )}
    </>
  );
}
