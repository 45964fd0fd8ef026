import { AGENT_LABELS } from "../../shared/agents.ts";
import { sumBy } from "../../shared/collections.ts";
import { formatBytes, formatQuantity } from "../../shared/format.ts";
import { OTHER_FILE_KINDS } from "../../shared/other-files.ts";
import { BYTE_KINDS, type ByteKind } from "../../shared/sessions.ts";
import { groupOtherFiles } from "../core/app/usage-view.ts";
import type { Usage } from "../core/sessions/usage.ts";
import { escapeControls, formatTable, printLine, truncateText } from "./output.ts";
import type { ScanReport } from "./scan-report.ts";
import type { ScanRow } from "./scan-rows.ts";

const MAX_LISTED_ROWS = 10;
const BAR_WIDTH = 30;
const ZERO_BYTES_HINT = "frees nothing now; run it to see why each session stays";

function printRemainder(rowCount: number, noun: string): void {
  if (rowCount > MAX_LISTED_ROWS) printLine(`…and ${formatQuantity(rowCount - MAX_LISTED_ROWS, noun)}.`);
}

function printDirectories({ directories, ownBytes, freeBytes }: Usage): void {
  const total = formatBytes(sumBy(directories, directory => directory.size));
  const free = freeBytes === undefined ? "" : ` · ${formatBytes(freeBytes)} free`;
  printLine(`Agents ${total} · Ballast's own data ${formatBytes(ownBytes)}${free}\n`);
  const rows = directories.map(({ path, agent, size }) => [AGENT_LABELS[agent], formatBytes(size), path]);
  printLine(formatTable(rows.slice(0, MAX_LISTED_ROWS), [1]));
  printRemainder(rows.length, "more path");
  printLine("");
}

export function printOtherFiles({ otherFiles }: Usage): void {
  const rows = groupOtherFiles(otherFiles).map(group => group.row);
  if (rows.length === 0) return;
  printLine(`Files that are no session · ${formatBytes(sumBy(rows, row => row.size))}`);
  const lines = rows.slice(0, MAX_LISTED_ROWS).flatMap(({ path, kind, advice, size, count }, index) => {
    const label = OTHER_FILE_KINDS[kind].label;
    const line = [formatBytes(size), `${label}${count > 1 ? ` (${formatQuantity(count, "file")})` : ""}: ${path}`];
    return rows.findIndex(row => row.advice === advice) === index ? [line, ["", `  ${advice}`]] : [line];
  });
  printLine(formatTable(lines, [0]));
  printRemainder(rows.length, "more path");
  printLine("");
}

function printDamage(files: ScanRow[]): void {
  const damaged = files.filter(row => row.damage);
  if (damaged.length === 0) return;
  printLine(formatQuantity(damaged.length, "damaged session"));
  for (const { path, damage } of damaged) printLine(`  ${escapeControls(path)}\n    ${escapeControls(damage ?? "")}`);
  printLine("");
}

export function printReport({ scan, projects, files, usage }: ScanReport): void {
  printDirectories(usage);
  printLine(`${formatQuantity(scan.transcripts, "transcript")} · ${formatBytes(scan.size)}\n`);
  const kinds = (Object.entries(scan.breakdown) as [ByteKind, number][]).filter(([, bytes]) => bytes > 0);
  const formatKindRow = ([kind, bytes]: [ByteKind, number]): string[] => {
    const share = bytes / scan.size;
    return [
      BYTE_KINDS[kind],
      formatBytes(bytes),
      `${Math.round(share * 100)}%`,
      "█".repeat(Math.round(share * BAR_WIDTH)),
    ];
  };
  printLine(formatTable(kinds.map(formatKindRow), [1, 2]));

  const projectRows = projects
    .slice(0, MAX_LISTED_ROWS)
    .map(({ project, transcripts, size, breakdown, stripBytes, archiveBytes }) => [
      project || "(unknown)",
      String(transcripts),
      ...[size, breakdown.replay, breakdown.toolResults, stripBytes, archiveBytes].map(formatBytes),
    ]);
  const headings = ["Project", "Files", "Size", "Replay", "Tool results", "Strip frees", "Archive frees"];
  printLine(`\n${formatTable([headings, ...projectRows], [1, 2, 3, 4, 5, 6])}`);
  printRemainder(projects.length, "smaller project");

  const largest = files
    .slice(0, MAX_LISTED_ROWS)
    .map(({ title, lastActiveMs, size, stripBytes, stripSkipReason }) => [
      truncateText(title, 48),
      new Date(lastActiveMs).toISOString().slice(0, 10),
      formatBytes(size),
      formatBytes(stripBytes),
      stripSkipReason?.message ?? "",
    ]);
  printLine(`\n${formatTable([["Largest sessions", "Last active", "Size", "Strip frees", ""], ...largest], [2, 3])}\n`);

  printOtherFiles(usage);
  printDamage(files);

  const actions = [
    ["ballast clean", "shows what can be freed without loss, over all agents"],
    [
      "ballast strip",
      scan.stripBytes > 0
        ? `frees ${formatBytes(scan.stripBytes)}, in full once its undo data has expired`
        : ZERO_BYTES_HINT,
    ],
    [
      "ballast archive",
      scan.archiveBytes > 0
        ? `frees about ${formatBytes(scan.archiveBytes)}, some of it the same bytes`
        : ZERO_BYTES_HINT,
    ],
  ];
  printLine(formatTable(actions));
  if (scan.undoBytes > 0) printLine(`Undo data holds ${formatBytes(scan.undoBytes)}.`);
  const blocked = files.filter(row => row.stripSkipReason?.code === "live");
  const blockedBytes = formatBytes(sumBy(blocked, row => row.stripBytes));
  if (blocked.length > 0)
    printLine(`${blocked[0].stripSkipReason?.message} A strip would then free ${blockedBytes} more.`);
}
