import { stripVTControlCharacters } from "node:util";
import type { Span } from "./span.ts";
import { getText } from "./values.ts";

const MAX_LABEL_LENGTH = 120;

/** Returns a prefix of the string `span` on one line, without control characters, or "" if `span` is no string. */
export function getLabel(bytes: Buffer, span: Span | undefined): string {
  const label = stripVTControlCharacters(getText(bytes, span, MAX_LABEL_LENGTH * 4))
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
  return label.length > MAX_LABEL_LENGTH
    ? `${label.slice(0, MAX_LABEL_LENGTH).replace(/[\ud800-\udbff]$/, "")}…`
    : label;
}
