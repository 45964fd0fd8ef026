import { Bot, Brain, FoldVertical, Info, Wrench } from "lucide-react";
import { memo, type ReactElement, useState } from "react";
import type { ConversationRow } from "../../../shared/transcript.ts";
import { openTranscript } from "../../state/navigation.ts";
import { Button } from "../../ui/Button.tsx";
import { removeMarkdownMarkers } from "../../ui/text.ts";
import { Fold } from "./Fold.tsx";
import { Images } from "./Images.tsx";
import { Markdown } from "./Markdown.tsx";
import { RowDetail, type RowProps } from "./RowDetail.tsx";

const MAX_INLINE_NOTICE_LENGTH = 120;
const TIME_FORMAT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

const getFirstLine = (text: string): string =>
  removeMarkdownMarkers(/\S.{0,200}/.exec(text)?.[0].replace(/^# /, "") ?? "");

/** The row's text as Markdown. One that is too long for a page can be shown in full, as plain text. */
function Prose({ id, row }: RowProps): ReactElement {
  const [isExpanded, setExpanded] = useState(false);
  if (isExpanded) return <RowDetail id={id} row={row} />;
  return (
    <>
      <Markdown text={row.text} />
      {row.isTruncated && (
        <Button variant="link" onPress={() => setExpanded(true)}>
          Show more of this long message
        </Button>
      )}
    </>
  );
}

function RowBody({ id, row }: RowProps): ReactElement {
  const { role, text } = row;
  const prose = <Prose id={id} row={row} />;
  const images = <Images id={id} row={row} />;
  if (role === "user" || role === "assistant") {
    return (
      <div className="message">
        {prose}
        {images}
      </div>
    );
  }
  if (role === "tool") {
    const badge = (
      <>
        {row.imageCount > 0 && (
          <span className="badge">{row.imageCount > 1 ? `${row.imageCount} images` : "Image"}</span>
        )}
        {row.isError && <span className="badge tone-danger">Failed</span>}
      </>
    );
    return (
      <Fold icon={row.subagentId ? Bot : Wrench} label={row.toolName || "Tool"} summary={text} badge={badge}>
        <RowDetail id={id} row={row} />
        {images}
      </Fold>
    );
  }
  if (row.isCompaction) {
    return (
      <Fold icon={FoldVertical} label="Compaction" summary="Earlier turns were summarized for the model">
        {text && prose}
      </Fold>
    );
  }
  if (role === "reasoning") {
    return (
      <Fold icon={Brain} label="Reasoning" summary={getFirstLine(text)}>
        {prose}
      </Fold>
    );
  }
  const isShort = text.length <= MAX_INLINE_NOTICE_LENGTH && !text.trim().includes("\n");
  return (
    <>
      <Fold icon={row.subagentId ? Bot : Info} summary={getFirstLine(text)}>
        {!isShort && prose}
      </Fold>
      {images}
    </>
  );
}

function TurnHeading({ row: { turn, timestampMs } }: { row: ConversationRow }): ReactElement {
  return (
    <h3 className="cluster small">
      You
      <span className="muted grow">Turn {turn + 1}</span>
      {timestampMs && <span className="muted">{TIME_FORMAT.format(timestampMs)}</span>}
    </h3>
  );
}

export const Row = memo(function Row({ id, row, isMarked }: RowProps & { isMarked: boolean }): ReactElement {
  const { role, subagentId } = row;
  return (
    <div
      className="message-row"
      data-role={row.isCompaction ? "compaction" : role}
      data-turn={row.turn}
      data-marked={isMarked || undefined}
    >
      {role === "user" && <TurnHeading row={row} />}
      {role === "assistant" && <span className="visually-hidden">Answer</span>}
      <RowBody id={id} row={row} />
      {subagentId && (
        <div className="subagent-link">
          <Button variant="link" onPress={() => openTranscript(subagentId)}>
            Open the subagent
          </Button>
        </div>
      )}
    </div>
  );
});
