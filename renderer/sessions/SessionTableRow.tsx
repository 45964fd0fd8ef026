// biome-ignore-all lint/a11y: the grid has the focus and handles keys. Virtual rows cannot be table elements.
import { Check, ChevronRight, CornerDownRight, Pin } from "lucide-react";
import { type MouseEvent, memo, type ReactElement } from "react";
import { AGENT_LABELS } from "../../shared/agents.ts";
import { formatBytes } from "../../shared/format.ts";
import type { ByteKind, SkipReason } from "../../shared/sessions.ts";
import { openTranscript } from "../state/navigation.ts";
import type { MenuPosition } from "../ui/ContextMenu.tsx";
import { formatAge } from "../ui/time.ts";
import { type Group, getDisplayedBytes } from "./groups.ts";
import { getStatusLabel } from "./listing.ts";
import { toggleExpanded, toggleSelected } from "./view-store.ts";

const SKIP_REASON_TONES: Partial<Record<SkipReason["code"], string>> = {
  live: "tone-warning",
  locked: "tone-warning",
  unreadable: "tone-danger",
  error: "tone-danger",
};

interface Props {
  group: Group;
  index: number;
  top: number;
  selected: boolean;
  active: boolean;
  expanded: boolean;
  kind: ByteKind | undefined;
  projectName: string;
  maxReclaimableBytes: number;
  onClick: (event: MouseEvent, index: number) => void;
  onOpenMenu: (index: number, position: MenuPosition) => void;
}

/** Click handlers that call `action` and do not propagate to the row. */
const createCellHandlers = (action: () => void) => ({
  onClick(event: MouseEvent): void {
    event.stopPropagation();
    action();
  },
  onDoubleClick: (event: MouseEvent): void => event.stopPropagation(),
});

export const SessionTableRow = memo(function SessionTableRow(props: Props): ReactElement {
  const { group, index, top, selected, active, expanded, kind, maxReclaimableBytes, onClick } = props;
  const { row, children } = group;
  const reclaimableBytes = getDisplayedBytes(group);
  const isPlanned = group.reclaimableBytes !== 0;
  const skipReason = row.cleanup?.skipReason;
  const tone = skipReason && SKIP_REASON_TONES[skipReason.code];
  const damage = row.damage ?? children.find(child => child.damage)?.damage;
  return (
    <div
      id={`session-${row.id}`}
      className="table-row"
      role="row"
      aria-rowindex={index + 2}
      aria-level={row.parentId ? 2 : 1}
      aria-expanded={children.length > 0 ? expanded : undefined}
      aria-selected={selected}
      data-active={active || undefined}
      data-ready={isPlanned || undefined}
      style={{ top }}
      onClick={event => onClick(event, index)}
      onContextMenu={event => props.onOpenMenu(index, { left: event.clientX, top: event.clientY })}
      onDoubleClick={() => openTranscript(row.id)}
    >
      <div role="gridcell" className="cell-select" {...createCellHandlers(() => toggleSelected(row.id))}>
        <span className="checkbox">{selected && <Check aria-hidden />}</span>
      </div>
      <div role="gridcell" className="cluster">
        {row.parentId && <CornerDownRight aria-hidden className="muted" />}
        <bdi className="truncate" title={row.title}>
          {row.title}
        </bdi>
        {row.isPinned && <Pin aria-hidden={false} role="img" aria-label="Pinned" className="muted" />}
        {damage && (
          <span className="badge tone-danger" title={damage}>
            Damaged
          </span>
        )}
        {row.undoable && <span className="badge">Stripped</span>}
        {children.length > 0 && (
          <span
            className="badge expander"
            title="Subagents and forks"
            {...createCellHandlers(() => toggleExpanded(row.id))}
          >
            {children.length}
            <ChevronRight aria-hidden />
          </span>
        )}
      </div>
      <div role="gridcell" className="path truncate muted" title={row.project}>
        <bdi dir="ltr">{row.project && props.projectName}</bdi>
      </div>
      <div role="gridcell" className="muted">
        {row.agent && AGENT_LABELS[row.agent]}
      </div>
      <div role="gridcell" className="cell-number muted">
        {formatAge(row.lastActiveMs)}
      </div>
      <div role="gridcell" className="cell-number">
        {formatBytes(kind ? group.breakdown[kind] : group.size)}
      </div>
      <div role="gridcell" className="cell-reclaimable">
        <span className="amount">{reclaimableBytes > 0 ? `~${formatBytes(reclaimableBytes)}` : "–"}</span>
        {reclaimableBytes > 0 && (
          <span className="reclaimable-bar" style={{ width: `${(reclaimableBytes / maxReclaimableBytes) * 100}%` }} />
        )}
      </div>
      <div role="gridcell" className={`cell-status truncate ${tone ?? ""}`} title={skipReason?.message}>
        {getStatusLabel(group)}
      </div>
    </div>
  );
});
