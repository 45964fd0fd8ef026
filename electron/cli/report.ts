// The parts that the reports of all runs share.
import { sumBy } from "../../shared/collections.ts";
import { formatBytes, formatCount, formatQuantity } from "../../shared/format.ts";
import type { RunView } from "../../shared/runs.ts";
import { SKIP_REASON_LABELS, type SkipReason } from "../../shared/sessions.ts";
import { escapeControls, formatTable, printJson, printLine } from "./output.ts";
import type { CommandResult, FileResult } from "./run-command.ts";

export type RunReport = Pick<CommandResult, "run" | "files" | "affected" | "errors">;

/** Reasons that are part of the rules are only counted; the others are listed for each file. */
const ROUTINE_CODES: ReadonlySet<SkipReason["code"]> = new Set(["clean", "small", "fresh", "newest", "pinned", "live"]);
const MAX_LISTED_FILES = 20;

export const DRY_RUN_NOTE = "\nNothing was changed. Add --apply to do it.";

/** The released names of each command's planned and done status. */
const JSON_STATUSES = {
  strip: ["wouldStrip", "stripped"],
  compress: ["wouldCompress", "compressed"],
  archive: ["wouldArchive", "archived"],
  restore: ["wouldRestore", "restored"],
  delete: ["wouldDelete", "deleted"],
  undo: ["wouldUndo", "undone"],
};

export function printJsonReport(
  key: keyof typeof JSON_STATUSES,
  { run, files, errors }: RunReport,
  totals: object,
  serializeFile = (file: FileResult): object => ({ bytes: file.shrunkBytes }),
): void {
  const [plannedStatus, doneStatus] = JSON_STATUSES[key];
  const counts = {
    scanned: files.length,
    [plannedStatus]: sumBy(files, file => file.action !== undefined),
    [doneStatus]: sumBy(files, file => file.status === "done"),
  };
  printJson({
    apply: run !== undefined,
    run: run?.id ?? null,
    [key]: { ...counts, ...totals, errors },
    files: files.map(file => ({
      path: file.path,
      agent: file.summary?.agent,
      size: file.size,
      ...serializeFile(file),
      status: file.status === "planned" ? plannedStatus : file.status === "done" ? doneStatus : file.status,
      reason: file.reason?.message,
      note: file.note,
    })),
  });
}

export const countSkipped = ({ files }: RunReport, ...codes: SkipReason["code"][]): number =>
  sumBy(files, ({ reason }) => reason && codes.includes(reason.code));

export interface TextFormat {
  /** Receives a quantity such as "3 transcripts". */
  formatHeadline: (quantity: string) => string;
  noun: string;
  notes?: string[];
  /** What a file that a running agent may have open would free. */
  getBlockedBytes?: (file: FileResult) => number | undefined;
}

function printFileReasons(files: FileResult[]): void {
  if (files.length > 0) printLine();
  for (const { path, reason } of files.slice(0, MAX_LISTED_FILES))
    printLine(escapeControls(`${path}: ${reason?.message}`));
  if (files.length > MAX_LISTED_FILES) printLine(`…and ${files.length - MAX_LISTED_FILES} more.`);
}

/** The end of every text report. */
export function printProblems({ run, affected, errors }: RunReport, skipped: FileResult[] = []): void {
  const noted = affected.filter(file => file.note);
  for (const { path, note } of noted.slice(0, MAX_LISTED_FILES)) printLine(escapeControls(`${path}: ${note}`));
  printFileReasons(skipped);
  if (errors.length > 0) printLine(`\nFailed:\n${errors.map(error => `  ${escapeControls(error)}`).join("\n")}`);
  if (run?.noSpaceCount)
    printLine("\nTo continue without undo data, which needs less space, run it again with --no-undo.");
  if (!run && affected.length > 0) printLine(DRY_RUN_NOTE);
}

function printSkipped(skipped: FileResult[], { getBlockedBytes }: TextFormat): void {
  const byLabel = Map.groupBy(skipped, ({ reason }) => (reason ? SKIP_REASON_LABELS[reason.code] : ""));
  printLine("\nLeft as they are (--json gives the reason for each):");
  printLine(
    formatTable(
      [...byLabel].map(([label, files]) => ["", formatCount(files.length), label]),
      [1],
    ),
  );
  printFileReasons(skipped.filter(({ reason }) => reason && (skipped.length === 1 || !ROUTINE_CODES.has(reason.code))));
  const blocked = skipped.filter(file => file.reason?.code === "live");
  const blockedBytes = sumBy(blocked, file => getBlockedBytes?.(file));
  if (blocked.length === 0) return;
  printLine(
    `\n${escapeControls(blocked[0].reason?.message ?? "")}${blockedBytes > 0 ? ` That would free ${formatBytes(blockedBytes)} more.` : ""}`,
  );
}

export function printTextReport(report: RunReport, format: TextFormat): void {
  const { run, files, affected } = report;
  const { formatHeadline, noun, notes = [] } = format;
  if (affected.length > 0) printLine([formatHeadline(formatQuantity(affected.length, noun)), ...notes].join("\n"));
  else printLine(`Nothing ${run ? "was changed" : "to do"}; checked ${formatQuantity(files.length, noun)}.`);
  const skipped = files.filter(file => file.status === "skipped");
  if (skipped.length > 0) printSkipped(skipped, format);
  printProblems(report);
}

/** Undo data and block rounding can take more space than a run frees. */
export const formatFreed = (freedBytes: number): string =>
  freedBytes < 0 ? `For now that takes ${formatBytes(-freedBytes)} more.` : `${formatBytes(freedBytes)} is free now.`;

/** Counts sessions, as the window does. Without any, it counts `files` as `fileNoun`. */
export function formatSessionQuantity(files: FileResult[], fileNoun: string): string {
  const sessionKeys = new Set(files.flatMap(file => file.sessionKey ?? []));
  return sessionKeys.size > 0 ? formatQuantity(sessionKeys.size, "session") : formatQuantity(files.length, fileNoun);
}

export const formatUndoNote = ({ id, totals }: RunView, period: string): string =>
  `Undo data holds ${formatBytes(totals.undoBytes)} for ${period}.\nTo undo it: ballast undo ${id} --apply`;

export const estimateCompressionGain = ({ size, summary }: FileResult): number =>
  size - (summary?.compressedSize ?? size);
