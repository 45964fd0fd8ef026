import { type ReactNode, useMemo, useState } from "react";
import { isRawNumber } from "../../../shared/exact-json.ts";
import { formatBytes } from "../../../shared/format.ts";
import { truncateText } from "../../ui/text.ts";
import { VirtualTree } from "../VirtualTree.tsx";
import { splitTexts } from "./diff.ts";
import { type Change, flattenNodes, formatPreview, type ValueNode } from "./value-nodes.ts";
import "./values.css";

const SIGNS: Record<Change, string> = { added: "+", removed: "−", changed: "~" };
const INLINE_TEXT_LENGTH = 40;
const MAX_TEXT_LENGTH = 20_000;
const CONTEXT_LENGTH = 200;

export function ValueTree({ label, nodes }: { label: string; nodes: ValueNode[] }): ReactNode {
  const [expansions, setExpansions] = useState<ReadonlyMap<string, boolean>>(new Map());
  const [activeId, setActiveId] = useState<string>();
  const rows = useMemo(() => flattenNodes(nodes, expansions), [nodes, expansions]);
  const active = rows.find(({ id }) => id === activeId)?.node;
  return (
    <>
      <VirtualTree
        label={label}
        rows={rows}
        rowHeight={24}
        activeId={activeId}
        onActivate={({ id }) => setActiveId(id)}
        onExpand={({ id }, expanded) => setExpansions(new Map(expansions).set(id, expanded))}
      >
        {({ node, expanded }) => <ValueLine node={node} expanded={expanded} />}
      </VirtualTree>
      {typeof active?.value === "string" && <FullText text={active.value} oldValue={active.oldValue} />}
    </>
  );
}

function ValueLine({ node, expanded }: { node: ValueNode; expanded: boolean | undefined }): ReactNode {
  const { label, value, oldValue, change, size } = node;
  return (
    <span className="value-line" data-change={change}>
      {change && (
        <span className="sign" role="img" aria-label={change}>
          {SIGNS[change]}
        </span>
      )}
      <span className="key">{label.slice(0, 200)}</span>
      {Array.isArray(value) && value.length > 0 && <span className="length">({value.length})</span>}
      {oldValue !== undefined && <del>{formatPreview(oldValue)}</del>}
      {oldValue !== undefined && <span className="length">→</span>}
      <span className="value" data-type={isRawNumber(value) ? "number" : typeof value}>
        {value !== undefined && !expanded && formatPreview(value)}
      </span>
      {size && (
        <span className="size">
          {formatBytes(size.bytes)}
          <span className="share">
            <span style={{ width: `${size.share * 100}%` }} />
          </span>
        </span>
      )}
    </span>
  );
}

/** The active row's text, if it may not fit on one line. For a changed text, the part that differs. */
function FullText({ text, oldValue }: { text: string; oldValue: unknown }): ReactNode {
  const parts = useMemo(
    () => (typeof oldValue === "string" ? splitTexts(oldValue, text) : undefined),
    [oldValue, text],
  );
  if (text.length <= INLINE_TEXT_LENGTH && (parts?.oldText.length ?? 0) <= INLINE_TEXT_LENGTH) return null;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it.
    <section className="full-text" aria-label="Full text" tabIndex={0}>
      {parts ? (
        <>
          {parts.start.length > CONTEXT_LENGTH ? `…${parts.start.slice(-CONTEXT_LENGTH)}` : parts.start}
          <del>{truncateText(parts.oldText, MAX_TEXT_LENGTH)}</del>
          <ins>{truncateText(parts.newText, MAX_TEXT_LENGTH)}</ins>
          {truncateText(parts.end, CONTEXT_LENGTH)}
        </>
      ) : (
        truncateText(text, MAX_TEXT_LENGTH)
      )}
    </section>
  );
}
