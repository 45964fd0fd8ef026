import type { Span } from "./span.ts";

/** Replaces the bytes from `start` to `end`. `replacement` is ASCII unless it repeats text from the record. */
export interface Edit {
  start: number;
  end: number;
  replacement: string;
}

export const countRemovedBytes = ({ start, end, replacement }: Edit): number =>
  end - start - (replacement ? Buffer.byteLength(replacement) : 0);

export const replaceValue = (span: Span, replacement: string): Edit => ({
  start: span.valueStart,
  end: span.end,
  replacement,
});

/** Appends to `edits` the edits that remove each of `siblings`, which are in source order, with one comma. */
export function removeSiblings(siblings: readonly Span[], edits: Edit[]): void {
  // Leading siblings have no preceding comma, so they are removed with the following one.
  let leadingEnd = -1;
  for (const { start, end, previousEnd, nextStart } of siblings) {
    if (previousEnd === leadingEnd) {
      edits.push({ start, end: Math.max(end, nextStart), replacement: "" });
      leadingEnd = end;
    } else edits.push({ start: previousEnd, end, replacement: "" });
  }
}
