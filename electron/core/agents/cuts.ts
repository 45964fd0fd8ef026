import type { Cuts } from "../model/content.ts";

export interface Cut {
  line: number;
  /** In the uncompressed content. */
  offset: number;
  length: number;
  replacement: string;
}

export const CUT_FIELD_COUNT = 4;

/** Yields the cuts in the lines from `firstLine` up to, but excluding, `endLine`. */
export function* iterateCuts(
  { table, replacements }: Cuts,
  firstLine = 0,
  endLine = Number.POSITIVE_INFINITY,
): Generator<Cut> {
  for (let index = 0; index < table.length && table[index] < endLine; index += CUT_FIELD_COUNT) {
    if (table[index] < firstLine) continue;
    yield {
      line: table[index],
      offset: table[index + 1],
      length: table[index + 2],
      replacement: replacements[table[index + 3]],
    };
  }
}
