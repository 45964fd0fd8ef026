import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ReactElement, useEffect, useRef, useState } from "react";
import { formatBytes, formatCount } from "../../../shared/format.ts";
import type { PreviewLine, RecordSummary } from "../../../shared/transcript.ts";
import { callMain } from "../../bridge.ts";
import { Segmented } from "../../ui/fields.tsx";
import { ErrorState, LoadingState } from "../../ui/states.tsx";
import type { ViewProps } from "../use-outline.ts";
import { Pane } from "./Pane.tsx";

const SIDES = [
  { value: "before", label: "Before" },
  { value: "after", label: "After" },
] as const;

function PreviewLines({ lines, side }: { lines: PreviewLine[]; side: "before" | "after" }): ReactElement {
  const ref = useRef<HTMLElement>(null);
  const Changed = side === "before" ? "del" : "ins";
  // biome-ignore lint/correctness/useExhaustiveDependencies: scrolls to the first change whenever `lines` changes.
  useEffect(() => void ref.current?.querySelector("del, ins")?.scrollIntoView({ block: "center" }), [lines]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it.
    <section ref={ref} className="record-lines mono selectable" tabIndex={0} aria-label={`The record ${side} a strip`}>
      {lines.map(({ depth, text, foldedBytes, isChanged }, index) => {
        const Line = isChanged ? Changed : "div";
        return (
          // biome-ignore lint/suspicious/noArrayIndexKey: a line's index is its only identity.
          <Line key={index} style={{ paddingLeft: `${Math.min(depth, 12) * 2 + 3}ch` }}>
            {text}
            {foldedBytes > 0 && <span className="badge">{formatBytes(foldedBytes)} more</span>}
          </Line>
        );
      })}
    </section>
  );
}

function formatStripEffect({ reclaimableBytes, isKept }: RecordSummary): string {
  if (reclaimableBytes > 0) return `A strip removes ${formatBytes(reclaimableBytes)}`;
  return isKept ? "Kept whole: the model needs its latest turn" : "A strip leaves this record as it is";
}

export function RecordDiff({ id, outline, record }: ViewProps & { record: RecordSummary }): ReactElement {
  const [selectedSide, setSide] = useState<"before" | "after">("before");
  const { line } = record;
  const {
    data: preview,
    error,
    refetch,
  } = useQuery({
    queryKey: ["preview", id, outline.revision, line],
    queryFn: () => callMain("transcript.preview", { id, line }),
    placeholderData: keepPreviousData,
  });
  const side = record.reclaimableBytes > 0 ? selectedSide : "before";
  const sideControl = record.reclaimableBytes > 0 && (
    <Segmented label="Side" options={SIDES} value={side} onChange={setSide} />
  );
  return (
    <Pane
      title={outline.isStrippable ? formatStripEffect(record) : `Line ${formatCount(line + 1)}`}
      aside={sideControl}
    >
      {error && <ErrorState title="This record cannot be shown" message={error.message} onRetry={refetch} />}
      {!error &&
        (preview ? <PreviewLines lines={preview[side]} side={side} /> : <LoadingState label="Reading the record…" />)}
      {preview?.isTruncated && <p className="record-note small muted">The record goes on past what is shown here.</p>}
    </Pane>
  );
}
