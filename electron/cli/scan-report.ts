// What `ballast scan` reports, and its JSON.
import { sumBy } from "../../shared/collections.ts";
import { addBreakdown, type Breakdown, createBreakdown, formatProblem } from "../../shared/sessions.ts";
import type { Services } from "../core/app/services.ts";
import { readUndoState } from "../core/app/session-rows.ts";
import { isFailure } from "../core/files/errors.ts";
import { takeSnapshot } from "../core/runs/planner.ts";
import { scanStore } from "../core/sessions/scan.ts";
import { measureUsage, type Usage } from "../core/sessions/usage.ts";
import { ProgressLine } from "./progress.ts";
import { createScanRowFactory, type ScanRow } from "./scan-rows.ts";

interface Totals {
  transcripts: number;
  size: number;
  breakdown: Breakdown;
  /** What a strip, or archiving all cold sessions, would free now. They overlap, so they do not add up. */
  stripBytes: number;
  archiveBytes: number;
}

/** `scan` and `projects` are printed as they are, so their fields are released. */
export interface ScanReport {
  scan: Totals & { undoBytes: number; errors: string[]; notes: string[] };
  projects: (Totals & { project: string })[];
  files: ScanRow[];
  usage: Usage;
}

const sumRows = (rows: ScanRow[]): Totals => ({
  transcripts: rows.length,
  size: sumBy(rows, row => row.size),
  breakdown: rows.reduce((total, row) => addBreakdown(total, row.breakdown), createBreakdown()),
  stripBytes: sumBy(rows, row => !row.stripSkipReason && row.stripBytes),
  archiveBytes: sumBy(rows, row => !row.archiveSkipReason && row.archiveBytes),
});

export async function createReport(directories: string[], services: Services): Promise<ScanReport> {
  const progress = new ProgressLine();
  const store = await scanStore(directories, { ...services, onScanProgress: progress.showScan });
  const usage = await measureUsage(store, services);
  progress.clear();
  const { undoable, undoBytes } = await readUndoState(store, services);
  const createRow = createScanRowFactory(services, await takeSnapshot(store, services), undoable);
  const files = store.sessions.map(createRow).sort((a, b) => b.size - a.size);
  const unreadable = store.sessions.flatMap(({ path, summary: { skipReason } }) =>
    skipReason && isFailure(skipReason) ? { path, message: skipReason.message } : [],
  );
  const errors = [services.settings.problem ?? [], store.failures, usage.failures, unreadable]
    .flat()
    .map(formatProblem);
  const projects = [...Map.groupBy(files, row => row.project)].map(([project, rows]) => ({
    project,
    ...sumRows(rows),
  }));
  return {
    scan: { ...sumRows(files), undoBytes, errors, notes: store.notes.map(formatProblem) },
    projects: projects.sort((a, b) => b.size - a.size),
    files,
    usage,
  };
}

const serializeReason = (reason: ScanRow["stripSkipReason"]): object | undefined =>
  reason && { code: reason.code, message: reason.message };

const serializeRow = (row: ScanRow, ids: Map<string, string>): object => ({
  id: ids.get(row.id),
  parentId: row.parentId && ids.get(row.parentId),
  path: row.path,
  title: row.title,
  project: row.project,
  agent: row.agent,
  model: row.model,
  damage: row.damage,
  lastActiveMs: row.lastActiveMs,
  size: row.size,
  breakdown: row.breakdown,
  archived: row.archived,
  saving: row.stripBytes,
  stripHold: serializeReason(row.stripSkipReason),
  archiveSaving: row.archiveBytes,
  archiveHold: serializeReason(row.archiveSkipReason),
  undoable: row.undoable,
});

export function serializeReport({ scan, projects, files, usage }: ScanReport): object {
  // A file that is no transcript has no id from its agent.
  const ids = new Map(files.map(row => [row.id, row.sessionId || row.id]));
  return {
    scan: { ...scan, ownBytes: usage.ownBytes, freeBytes: usage.freeBytes },
    directories: usage.directories.map(({ path, agent, size }) => ({ path, agent, size })),
    projects,
    files: files.map(row => serializeRow(row, ids)),
    other: usage.otherFiles.map(({ path, size, kind }) => ({ path, size, kind })),
  };
}
