import { type KeyboardEvent, type ReactElement, type ReactNode, useMemo } from "react";
import { formatBytes, formatCount, formatQuantity } from "../../shared/format.ts";
import type { TranscriptOutline, TurnSlice } from "../../shared/transcript.ts";
import { getIndexAfterKey, toVerticalKey } from "../ui/list-keys.ts";
import { Spinner } from "../ui/states.tsx";
import { TurnBar } from "./TurnBar.tsx";
import { MARKS, TurnMarks } from "./TurnMarks.tsx";

const TURNS_PER_PAGE_KEY = 10;

interface Props {
  outline: TranscriptOutline;
  activeTurn: number;
  onActivate: (turn: number) => void;
  /** Controls for the start of its heading row. */
  children: ReactNode;
}

function formatSlice({ firstTurn, lastTurn, bytes, largestTurn, largestTurnBytes }: TurnSlice): string {
  const [first, last, largest] = [firstTurn, lastTurn, largestTurn].map(turn => formatCount(turn + 1));
  if (firstTurn === lastTurn) return `Turn ${first}: ${formatBytes(bytes)}`;
  return `Turns ${first}–${last}: ${formatBytes(bytes)}. The largest is turn ${largest}: ${formatBytes(largestTurnBytes)}`;
}

/** A column chart of bytes per turn, which is also a slider over the turns. */
export function TurnChart({ outline, activeTurn, onActivate, children }: Props): ReactElement {
  const { slices, turnCount, isComplete } = outline;
  const current = slices.findLast(slice => slice.firstTurn <= activeTurn);
  const columns = useMemo(() => {
    const maxBytes = Math.max(1, ...slices.map(slice => slice.bytes));
    return slices.map(slice => (
      <>
        <TurnBar slice={slice} style={{ height: `${(slice.bytes / maxBytes) * 100}%` }} />
        <span className="slice-marks">
          <TurnMarks turn={slice} />
        </span>
      </>
    ));
  }, [slices]);

  function onKeyDown(event: KeyboardEvent): void {
    const turn = getIndexAfterKey(toVerticalKey(event.key), activeTurn, turnCount, TURNS_PER_PAGE_KEY + 1);
    if (turn === undefined) return;
    event.preventDefault();
    onActivate(turn);
  }

  return (
    <section className="turn-chart" aria-label="Turns by size">
      <div className="cluster">
        {children}
        <span className="grow" />
        {MARKS.filter(({ name }) => slices.some(slice => slice[name])).map(({ name, icon: Icon, label }) => (
          <span key={name} className="cluster mark-legend small muted">
            <Icon aria-hidden className={`mark mark-${name}`} />
            {label}
          </span>
        ))}
        {slices.some(slice => slice.isOffPath) && (
          <span className="mark-legend small muted">Faded: not on the resumed path</span>
        )}
        <h2 className="cluster mark-legend small muted">
          {!isComplete && <Spinner />}
          Turn {formatCount(activeTurn + 1)} of{" "}
          {isComplete ? formatCount(turnCount) : `at least ${formatCount(turnCount)}`}
        </h2>
      </div>
      <div
        className="slices"
        role="slider"
        tabIndex={0}
        aria-label="Turn"
        aria-valuemin={1}
        aria-valuemax={turnCount}
        aria-valuenow={activeTurn + 1}
        aria-valuetext={`${activeTurn + 1} of ${formatQuantity(turnCount, "turn")}`}
        data-dense={slices.length > 120 || undefined}
        onKeyDown={onKeyDown}
      >
        {slices.map((slice, index) => (
          <div
            key={slice.firstTurn}
            className="slice"
            title={formatSlice(slice)}
            data-current={slice === current || undefined}
            data-off-path={slice.isOffPath || undefined}
            onPointerDown={() => onActivate(slice.largestTurn)}
          >
            {columns[index]}
          </div>
        ))}
      </div>
    </section>
  );
}
