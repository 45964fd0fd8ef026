import { type ReactElement, useState } from "react";
import type { SessionRow } from "../../../shared/sessions.ts";
import type { SortOrder } from "../../../shared/transcript.ts";
import { Segmented } from "../../ui/fields.tsx";
import { getKindShares, ShareBar } from "../../ui/ShareBar.tsx";
import { LoadingState } from "../../ui/states.tsx";
import type { ViewProps } from "../use-outline.ts";
import { Artifacts } from "./Artifacts.tsx";
import { Records } from "./Records.tsx";
import { Turns } from "./Turns.tsx";

const LISTS = [
  { value: "turns", label: "Turns" },
  { value: "records", label: "All records" },
  { value: "artifacts", label: "Artifacts" },
] as const;
const ORDERS = [
  { value: "position", label: "In order" },
  { value: "size", label: "Largest first" },
] as const;

type Props = ViewProps & { row: SessionRow; activeTurn: number; onActivate: (turn: number) => void };

export function BytesView({ id, outline, row, activeTurn, onActivate }: Props): ReactElement {
  const [list, setList] = useState<(typeof LISTS)[number]["value"]>("turns");
  const [order, setOrder] = useState<SortOrder>("position");
  // A compressed row's breakdown has only its size on disk.
  const isCompressed = row.breakdown.archived > 0;
  const listProps = { id, outline, order };
  return (
    <>
      <div className="transcript-breakdown">
        <ShareBar label="What its bytes are" shares={getKindShares(isCompressed ? outline.breakdown : row.breakdown)} />
      </div>
      <div className="transcript-bar cluster">
        <Segmented label="List" options={LISTS} value={list} onChange={setList} />
        <Segmented label="Order" options={ORDERS} value={order} onChange={setOrder} />
        {isCompressed && <span className="muted small">These sizes are uncompressed.</span>}
      </div>
      {outline.isComplete ? (
        <div key={order} className="panes" data-list={list}>
          {list === "turns" && <Turns {...listProps} activeTurn={activeTurn} onActivate={onActivate} />}
          {list === "records" && <Records {...listProps} />}
          {list === "artifacts" && <Artifacts {...listProps} />}
        </div>
      ) : (
        <LoadingState label="Reading the whole session…" />
      )}
    </>
  );
}
