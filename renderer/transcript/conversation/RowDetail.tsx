import { useQuery } from "@tanstack/react-query";
import { type ReactElement, useState } from "react";
import { formatCount } from "../../../shared/format.ts";
import type { ConversationRow } from "../../../shared/transcript.ts";
import { callMain } from "../../bridge.ts";
import { Button } from "../../ui/Button.tsx";
import { Banner, Spinner } from "../../ui/states.tsx";
import { listArguments } from "./tool-arguments.ts";

/** Laying out more than this at once would stall the page. */
const STEP_LENGTH = 50_000;
const DIFF_START = /^(\*\*\* Begin Patch|diff --git |@@ )/m;
const DIFF_CHANGES = /^((?:\+.*\n?)+|(?:-.*\n?)+)/m;

export type RowProps = { id: string; row: ConversationRow };

function colorDiff(text: string): (string | ReactElement)[] {
  // `split` puts each captured run of lines at an odd index.
  return text.split(DIFF_CHANGES).map((part, index) => {
    const Change = part.startsWith("+") ? "ins" : "del";
    // biome-ignore lint/suspicious/noArrayIndexKey: a part's index is its only identity.
    return index % 2 === 0 ? part : <Change key={index}>{part}</Change>;
  });
}

function PlainText({ label, text, tone }: { label: string; text: string; tone?: string }): ReactElement {
  const [length, setLength] = useState(STEP_LENGTH);
  const visibleText = text.slice(0, length);
  return (
    <div className="plain-text">
      {label && <bdi className="small muted">{label}</bdi>}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it. */}
      <pre className="mono selectable" data-tone={tone} tabIndex={0}>
        {DIFF_START.test(visibleText) ? colorDiff(visibleText) : visibleText}
      </pre>
      {text.length > length && (
        <Button variant="link" onPress={() => setLength(length + STEP_LENGTH)}>
          Show {formatCount(Math.min(STEP_LENGTH, text.length - length))} more characters
        </Button>
      )}
    </div>
  );
}

/** A tool call's arguments and result, or a long message, read when it is shown. */
export function RowDetail({ id, row }: RowProps): ReactElement {
  const { data, error } = useQuery({
    // A live session's call can get its result later, which replaces `row`.
    queryKey: ["texts", id, row],
    queryFn: () => callMain("transcript.texts", { id, row: row.index }),
  });
  if (error) return <Banner tone="warning">{error.message}</Banner>;
  if (!data) return <Spinner />;
  const { message, result } = data;
  const isTool = row.role === "tool";
  const parts = !message ? [] : isTool ? listArguments(message.text) : [{ label: "", text: message.text }];
  return (
    <>
      {parts.map(part => (
        <PlainText key={part.label} {...part} />
      ))}
      {result?.text && <PlainText label={row.isError ? "Error" : "Result"} text={result.text} />}
      {isTool && !result?.text && row.imageCount === 0 && (
        <p className="small muted">{result ? "No output." : "No result was recorded."}</p>
      )}
      {(message?.isTruncated || result?.isTruncated) && (
        <p className="small muted">Only the first 1 MB can be shown here. Export as Markdown has all of it.</p>
      )}
    </>
  );
}
