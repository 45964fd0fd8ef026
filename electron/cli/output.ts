import { CONTROL_CHARACTER } from "../../shared/format.ts";

const CONTROL_CHARACTERS = new RegExp(CONTROL_CHARACTER, "gu");

const escapeCharacter = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Titles and paths are untrusted text, and a terminal would interpret the control characters in them. */
export const escapeControls = (text: string): string => text.replace(CONTROL_CHARACTERS, escapeCharacter);

export function printLine(text = ""): void {
  process.stdout.write(`${text}\n`);
}

/** `JSON.stringify` escapes only some control characters. */
export const toJson = (value: unknown): string => escapeControls(JSON.stringify(value));

export const printJson = (value: unknown): void => printLine(toJson(value));

export function printWarning(text: string): void {
  process.stderr.write(`${escapeControls(text)}\n`);
}

/** Aligns the cells in columns, and escapes each. */
export function formatTable(rows: string[][], rightAligned: number[] = []): string {
  const cells = rows.map(row => row.map(escapeControls));
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), 0),
  );
  const padCell = (cell: string, column: number): string =>
    rightAligned.includes(column) ? cell.padStart(widths[column]) : cell.padEnd(widths[column]);
  return cells.map(row => row.map(padCell).join("  ").trimEnd()).join("\n");
}

export const truncateText = (text: string, length: number): string =>
  text.length > length ? `${[...text].slice(0, length - 1).join("")}…` : text;
