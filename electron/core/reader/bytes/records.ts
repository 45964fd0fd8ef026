// The lists and the record preview of the Bytes view.
import type { RecordPreview, RecordSummary, SortOrder, Turn } from "../../../../shared/transcript.ts";
import type { Page } from "../../../../shared/workspace-ipc.ts";
import { type Cut, iterateCuts } from "../../agents/cuts.ts";
import { readBytes } from "../chunk-cache.ts";
import type { IndexedContent } from "../conversation/rows.ts";
import type { TranscriptIndex } from "../transcript-index.ts";
import { formatPreview } from "./format-preview.ts";

export interface SortedRange {
  order: SortOrder;
  offset: number;
  limit: number;
}

const sortBySize = <Item extends { bytes: number }>(items: Item[]): Item[] =>
  items.toSorted((a, b) => b.bytes - a.bytes);

export const getSortedPage = <Item extends { bytes: number }>(
  items: Item[],
  { order, offset, limit }: SortedRange,
): Page<Item> => ({
  total: items.length,
  items: (order === "size" ? sortBySize(items) : items).slice(offset, offset + limit),
});

export const listTurns = (index: TranscriptIndex, range: SortedRange): Page<Turn> =>
  getSortedPage(index.getTurns(), range);

export const getTurnRank = (index: TranscriptIndex, turnIndex: number): number =>
  sortBySize(index.getTurns()).findIndex(turn => turn.index === turnIndex);

function listLines(index: TranscriptIndex, order: SortOrder, turnIndex: number | undefined): Uint32Array {
  const isCacheable = order === "size" && turnIndex === undefined;
  if (isCacheable && index.linesBySize) return index.linesBySize;
  const turn = turnIndex === undefined ? { line: 0, recordCount: index.lineCount } : index.getTurns()[turnIndex];
  const lines = new Uint32Array(turn?.recordCount ?? 0).map((_, offset) => turn.line + offset);
  if (order === "size") lines.sort((a, b) => index.getLineLength(b) - index.getLineLength(a));
  if (isCacheable) index.linesBySize = lines;
  return lines;
}

const listCuts = ({ traits }: TranscriptIndex, line: number): Cut[] =>
  traits ? [...iterateCuts(traits.cuts, line, line + 1)] : [];

export function listRecords(
  index: TranscriptIndex,
  { order, offset, limit, turn }: SortedRange & { turn?: number },
): Page<RecordSummary> {
  const lines = listLines(index, order, turn);
  const items = Array.from(lines.subarray(offset, offset + limit), line => ({
    line,
    kind: index.kinds[line],
    label: index.getLabel(line),
    bytes: index.getLineLength(line),
    reclaimableBytes: listCuts(index, line).reduce(
      (sum, cut) => sum + cut.length - Buffer.byteLength(cut.replacement),
      0,
    ),
    isKept: index.traits?.keptLines.has(line) ?? false,
  }));
  return { total: lines.length, items };
}

export async function previewRecord({ index, content }: IndexedContent, line: number): Promise<RecordPreview> {
  if (line >= index.lineCount) throw new Error(`The transcript has no line ${line + 1}.`);
  const lineOffset = index.lineOffsets[line];
  await using reader = content.open();
  await reader.skip(lineOffset);
  const bytes = await readBytes(reader, index.getLineLength(line));
  const original = bytes.at(-1) === 0x0a ? bytes.subarray(0, -1) : bytes;
  const chunks: Buffer[] = [];
  const [removedRanges, insertedRanges]: [number, number][][] = [[], []];
  let [readOffset, length] = [0, 0];
  for (const cut of listCuts(index, line)) {
    const [start, inserted] = [cut.offset - lineOffset, Buffer.from(cut.replacement)];
    chunks.push(original.subarray(readOffset, start), inserted);
    length += start - readOffset + inserted.length;
    if (inserted.length > 0) insertedRanges.push([length - inserted.length, length]);
    readOffset = start + cut.length;
    removedRanges.push([start, readOffset]);
  }
  const before = formatPreview(original, removedRanges);
  const after =
    chunks.length === 0
      ? before
      : formatPreview(Buffer.concat([...chunks, original.subarray(readOffset)]), insertedRanges);
  return { before: before.lines, after: after.lines, isTruncated: before.isTruncated };
}
