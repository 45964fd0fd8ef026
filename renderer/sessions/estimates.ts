// Which rows of a selection each action applies to, and the bytes that it frees.
import type { ActionForecast, SessionAction, SessionRow, SkipReason } from "../../shared/sessions.ts";
import type { Group } from "./groups.ts";

interface Estimate {
  ids: string[];
  sessionCount: number;
  bytes: number;
  hasCompressedFiles: boolean;
  /** The first reason against the action. */
  skipReason?: SkipReason;
}

type SelectionAction = SessionAction | "undo";

const UNDO_FORECAST: ActionForecast = { bytes: 0 };

class EstimateBuilder implements Estimate {
  readonly ids: string[] = [];
  sessionCount = 0;
  bytes = 0;
  hasCompressedFiles = false;
  skipReason: SkipReason | undefined;
  /** The last top-level session that was counted, by itself or through a subagent. */
  #countedId: string | undefined;

  add(row: SessionRow, forecast: ActionForecast | undefined): void {
    this.skipReason ??= forecast?.skipReason;
    if (!forecast || forecast.skipReason) return;
    this.ids.push(row.id);
    this.bytes += forecast.bytes;
    this.hasCompressedFiles ||= row.isCompressed;
    const isFork = row.parentId !== undefined && !row.isSubagent;
    const sessionId = row.parentId ?? row.id;
    if (isFork || sessionId !== this.#countedId) this.sessionCount++;
    if (!isFork) this.#countedId = sessionId;
  }
}

/**
 * Estimates every action in one pass, since `selection` can contain all rows. An action covers the children of each group,
 * except that a fork is deleted only if it is selected itself. A base that forks depend on is deleted only with them.
 */
export function estimateActions(selection: Group[]): Record<SelectionAction, Estimate> {
  const [undo, strip, compress, archive, restore, deletion] = Array.from({ length: 6 }, () => new EstimateBuilder());
  function addRow(row: SessionRow): void {
    undo.add(row, row.undoable ? UNDO_FORECAST : undefined);
    strip.add(row, row.actions.strip);
    compress.add(row, row.actions.compress);
    archive.add(row, row.actions.archive);
    restore.add(row, row.actions.restore);
  }
  let selectedPaths: Set<string> | undefined;
  function isPathSelected(path: string): boolean {
    selectedPaths ??= new Set(selection.map(group => group.row.path));
    return selectedPaths.has(path);
  }
  // A parent directly precedes its children in `selection`.
  let parentId: string | undefined;
  for (const { row, children } of selection) {
    const forecast = row.actions.delete;
    const isUnblocked = forecast?.skipReason?.dependentPaths?.every(isPathSelected);
    deletion.add(row, isUnblocked ? { bytes: row.size } : forecast);
    if (row.parentId && row.parentId === parentId) continue;
    parentId = row.id;
    addRow(row);
    for (const child of children) addRow(child);
  }
  return { undo, strip, compress, archive, restore, delete: deletion };
}
