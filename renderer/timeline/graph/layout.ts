import { sumBy } from "../../../shared/collections.ts";
import { formatTasks } from "../../../shared/thread-text.ts";
import type { CheckpointSummary, TaskGroup } from "../../../shared/threads.ts";

/** The part of an edge between two adjacent columns. */
export interface EdgeSegment {
  fromRow: number;
  toRow: number;
}

/** A checkpoint with its position in the tree and its incoming edge. */
export interface StepLayout extends CheckpointSummary {
  column: number;
  /** The newest checkpoint and its ancestors are in row 0. */
  row: number;
  /** The edges that enter its column: its own, which ends in `row`, and those that pass. */
  segments: EdgeSegment[];
  /** What produced it. */
  label: string;
  /** The number of parallel tasks that produced it. */
  taskCount: number;
  elapsedMs?: number;
  /** Step numbers missing between its parent and it. */
  gapCount: number;
}

export const countTasks = (tasks: TaskGroup[]): number => sumBy(tasks, group => group.taskCount);

/** Assigns each checkpoint a column, in order of time, and each branch the lowest row that is free along its length. */
export function layOutSteps(checkpoints: CheckpointSummary[]): StepLayout[] {
  const columns = new Map<string | undefined, number>(checkpoints.map(({ id }, column) => [id, column]));
  /** For each row, the column of the parent that its open edge leads to. */
  const openEdges: (number | undefined)[] = [];
  const steps: StepLayout[] = [];
  for (const [column, checkpoint] of [...checkpoints.entries()].reverse()) {
    const row =
      [openEdges.indexOf(column), openEdges.indexOf(undefined), openEdges.length].find(index => index >= 0) ?? 0;
    for (const segment of steps.at(-1)?.segments ?? []) {
      if (openEdges[segment.toRow] !== column) continue;
      segment.fromRow = row;
      openEdges[segment.toRow] = undefined;
    }
    const parentColumn = columns.get(checkpoint.parentId) ?? column;
    const parent = parentColumn < column ? checkpoints[parentColumn] : undefined;
    openEdges[row] = parent && parentColumn;
    const { ran = [], origin, createdAt, step } = checkpoint;
    steps.push({
      ...checkpoint,
      column,
      row,
      segments: openEdges.flatMap((target, index) => (target === undefined ? [] : [{ fromRow: index, toRow: index }])),
      label: origin ?? formatTasks(ran),
      taskCount: countTasks(ran),
      elapsedMs: createdAt && parent?.createdAt && createdAt - parent.createdAt,
      gapCount: parent ? Math.max(0, step - parent.step - 1) : 0,
    });
  }
  return steps.reverse();
}
