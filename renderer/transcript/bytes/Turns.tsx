import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ReactElement } from "react";
import { formatBytes } from "../../../shared/format.ts";
import type { SortOrder } from "../../../shared/transcript.ts";
import { callMain } from "../../bridge.ts";
import { reportFailure } from "../../state/notices.ts";
import { Button } from "../../ui/Button.tsx";
import { ErrorState } from "../../ui/states.tsx";
import { usePagedList } from "../../ui/use-paged-list.ts";
import { VirtualList } from "../../ui/VirtualList.tsx";
import { TurnMarks } from "../TurnMarks.tsx";
import type { ViewProps } from "../use-outline.ts";
import { Pane } from "./Pane.tsx";
import { Records } from "./Records.tsx";

type Props = ViewProps & { order: SortOrder; activeTurn: number; onActivate: (turn: number) => void };

export function Turns({ id, outline, order, activeTurn, onActivate }: Props): ReactElement {
  const { turnCount, keptTurn, revision } = outline;
  const { data: rank = 0 } = useQuery({
    queryKey: ["turnRank", id, revision, activeTurn],
    queryFn: () => callMain("transcript.turnRank", { id, turn: activeTurn }),
    placeholderData: keepPreviousData,
    enabled: order === "size",
  });
  const list = usePagedList(order === "size" ? rank : activeTurn, {
    queryKey: ["turns", id, revision, order],
    fetchPage: range => callMain("transcript.turns", { id, order, ...range }),
  });
  if (list.error)
    return <ErrorState title="The turns cannot be read" message={list.error.message} onRetry={list.refetch} />;

  async function activateItem(offset: number): Promise<void> {
    if (order === "position") return onActivate(offset);
    const turn = list.getItem(offset) ?? (await callMain("transcript.turns", { id, order, offset, limit: 1 })).items[0];
    onActivate(turn.index);
  }

  const keptTurnLink = keptTurn !== undefined && (
    <Button variant="link" onPress={() => onActivate(keptTurn)}>
      Go to the kept turn
    </Button>
  );
  return (
    <>
      <Pane title="Turns" aside={keptTurnLink}>
        <VirtualList
          label="Turns"
          count={turnCount}
          list={list}
          onActivate={offset => reportFailure(activateItem(offset))}
        >
          {turn => (
            <>
              <span className="turn-number muted small">{turn.index + 1}</span>
              <bdi className={`truncate grow ${turn.isOffPath || !turn.label ? "muted" : ""}`}>
                {turn.label || "No prompt"}
              </bdi>
              <TurnMarks turn={turn} />
              <span className="amount muted">{formatBytes(turn.bytes)}</span>
            </>
          )}
        </VirtualList>
      </Pane>
      <Records key={activeTurn} {...{ id, outline, order }} turn={activeTurn} />
    </>
  );
}
