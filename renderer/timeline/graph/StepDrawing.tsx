import type { ReactNode } from "react";
import { formatBytes, formatQuantity } from "../../../shared/format.ts";
import { formatDuration, formatTasks, STATUS_LABELS } from "../../../shared/thread-text.ts";
import { STATUS_ICONS } from "../StatusMark.tsx";
import { countTasks, type EdgeSegment, type StepLayout } from "./layout.ts";

export const COLUMN_WIDTH = 92;
const CENTER = COLUMN_WIDTH / 2;
const FIRST_ROW_Y = 76;
const BAR_BASE_Y = 40;
const BAR_HEIGHT = 20;
const MAX_CURVES = 5;

export interface GraphScale {
  maxSize: number;
  maxElapsedMs: number;
  rowHeight: number;
  /** The height of the drawing, without its labels. */
  height: number;
}

export function getGraphScale(steps: StepLayout[]): GraphScale {
  const getMax = (getValue: (step: StepLayout) => number): number =>
    steps.reduce((max, step) => Math.max(max, getValue(step)), 0);
  const maxRow = getMax(({ row }) => row);
  const rowHeight = Math.min(34, 136 / maxRow);
  const [maxSize, maxElapsedMs] = [getMax(({ size }) => size) || 1, getMax(({ elapsedMs = 0 }) => elapsedMs) || 1];
  return { maxSize, maxElapsedMs, rowHeight, height: FIRST_ROW_Y + 20 + maxRow * rowHeight };
}

/** From the previous column to this one. A straight edge has one curve for each of its parallel tasks. */
function getEdgePath({ fromRow, toRow }: EdgeSegment, rowHeight: number, taskCount = 1): string {
  const [fromX, fromY, y] = [CENTER - COLUMN_WIDTH, FIRST_ROW_Y + fromRow * rowHeight, FIRST_ROW_Y + toRow * rowHeight];
  if (fromY !== y || taskCount < 2)
    return `M${fromX} ${fromY}C${fromX + 22} ${fromY} ${fromX + 12} ${y} ${fromX + 40} ${y}H${CENTER}`;
  const curveCount = Math.min(taskCount, MAX_CURVES);
  const curves = Array.from({ length: curveCount }, (_, index) => {
    const curveY = y + (index - (curveCount - 1) / 2) * (curveCount > 3 ? 5 : 9);
    return `M${fromX} ${y}h13C${fromX + 25} ${y} ${fromX + 21} ${curveY} ${fromX + 34} ${curveY}H${CENTER - 34}C${CENTER - 21} ${curveY} ${CENTER - 25} ${y} ${CENTER - 13} ${y}h13`;
  });
  return curves.join("");
}

interface Props {
  step: StepLayout;
  /** Without a status icon the step is a plain dot. */
  hasIcon: boolean;
  scale: GraphScale;
}

/** From the top: the step's size as a bar, its duration as the width of its edge, its dot, and its label. */
export function StepDrawing({ step, hasIcon, scale }: Props): ReactNode {
  const { status, row, taskCount, gapCount, elapsedMs, isAbandoned } = step;
  const Icon = STATUS_ICONS[status];
  // The question mark has its own ring, which is drawn just outside the dot.
  const iconSize = status === "awaiting_input" ? 24 : 12;
  const y = FIRST_ROW_Y + row * scale.rowHeight;
  const barHeight = Math.max(2, (BAR_HEIGHT * step.size) / scale.maxSize);
  const edgeWidth = 1.5 + (3.5 * Math.max(0, elapsedMs ?? 0)) / scale.maxElapsedMs / Math.max(1, taskCount);
  const elapsed = elapsedMs === undefined ? "" : formatDuration(elapsedMs);
  const label = step.label || (gapCount > 0 ? `${formatQuantity(gapCount, "step")} gone` : "");
  const description = [
    `Step ${step.step}`,
    label,
    STATUS_LABELS[status],
    row > 0 && "on an earlier branch",
    elapsed && `after ${elapsed}`,
  ];
  return (
    <>
      <svg className="edges" width={COLUMN_WIDTH} height={scale.height} aria-hidden>
        {step.segments.map(segment => {
          const isOwn = segment.toRow === row;
          return (
            <path
              key={segment.toRow}
              className={isOwn && (gapCount > 0 || isAbandoned) ? "edge dashed" : "edge"}
              data-branch={segment.toRow > 0 || undefined}
              strokeWidth={isOwn ? edgeWidth : 1.5}
              d={getEdgePath(segment, scale.rowHeight, isOwn ? taskCount : 1)}
            />
          );
        })}
      </svg>
      <svg
        width={COLUMN_WIDTH}
        height={scale.height}
        aria-hidden
        data-status={status}
        data-branch={row > 0 || undefined}
      >
        <rect className="size-bar" x={CENTER - 14} y={BAR_BASE_Y - barHeight} width={28} height={barHeight} rx={2} />
        <text className="size-label" x={CENTER} y={BAR_BASE_Y - barHeight - 5}>
          {formatBytes(step.size)}
        </text>
        <text x={0} y={y - (taskCount > 1 ? 16 : 9)}>
          {elapsed}
        </text>
        <circle className="halo" cx={CENTER} cy={y} r={hasIcon ? 13 : 9.5} />
        <circle className="dot" cx={CENTER} cy={y} r={hasIcon ? 9 : 5.5} />
        {hasIcon && (
          <Icon
            className="icon"
            x={CENTER - iconSize / 2}
            y={y - iconSize / 2}
            size={iconSize}
            style={{ width: iconSize, height: iconSize }}
            strokeWidth={iconSize > 12 ? 2 : 3}
          />
        )}
      </svg>
      <span aria-hidden className="step-name" title={label}>
        {label || "—"}
      </span>
      <span aria-hidden className="step-number">
        {isAbandoned ? `${step.step} · rewound` : step.step}
      </span>
      <span className="visually-hidden">{description.filter(Boolean).join(", ")}</span>
    </>
  );
}

/** The nodes that have yet to run. */
export function NextDrawing({ next, scale }: Pick<StepLayout, "next"> & { scale: GraphScale }): ReactNode {
  return (
    <>
      <svg className="edges" width={COLUMN_WIDTH} height={scale.height} aria-hidden>
        <path className="edge dashed" d={getEdgePath({ fromRow: 0, toRow: 0 }, 0, countTasks(next))} />
      </svg>
      <svg width={COLUMN_WIDTH} height={scale.height} aria-hidden>
        <circle className="edge pending" cx={CENTER} cy={FIRST_ROW_Y} r={5} />
      </svg>
      <span className="step-name">{formatTasks(next)}</span>
      <span className="step-number">next</span>
    </>
  );
}
