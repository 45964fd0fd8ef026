import type { PreviewLine } from "../../../../shared/transcript.ts";
import { BACKSLASH, COLON, COMMA, OPEN_ARRAY, OPEN_OBJECT, QUOTE, skipSpace, TO_CLOSE } from "../../json/tokens.ts";

const MAX_LINES = 2_000;
const VISIBLE_BYTES = 160;
const MAX_TEXT_LENGTH = 600;

const isOpener = (byte: number): boolean => byte === OPEN_OBJECT || byte === OPEN_ARRAY;
const isCloser = (byte: number): boolean => isOpener(byte - TO_CLOSE);
const isPunctuation = (byte: number): boolean => byte === COMMA || byte === COLON || isOpener(byte) || isCloser(byte);

/** Does not validate, unlike `Scanner`, so that a truncated line can be shown. */
function findTokenEnd(bytes: Buffer, start: number): number {
  let offset = start + 1;
  if (bytes[start] === QUOTE) {
    while (offset < bytes.length && bytes[offset] !== QUOTE) offset += bytes[offset] === BACKSLASH ? 2 : 1;
    return Math.min(offset + 1, bytes.length);
  }
  if (isOpener(bytes[start])) return bytes[offset] === bytes[start] + TO_CLOSE ? offset + 1 : offset;
  while (
    !isPunctuation(bytes[start]) &&
    offset < bytes.length &&
    !isPunctuation(bytes[offset]) &&
    bytes[offset] !== QUOTE
  )
    offset++;
  return offset;
}

/**
 * Indents a line of JSON from its own bytes, so that it shows what is on disk and a 200 MB value is never decoded.
 * `changes` are ranges of `bytes`, in order.
 */
export function formatPreview(
  bytes: Buffer,
  changes: [number, number][],
): { lines: PreviewLine[]; isTruncated: boolean } {
  const lines: PreviewLine[] = [];
  let line: PreviewLine | undefined;
  let [depth, changeIndex] = [0, 0];
  let offset = skipSpace(bytes, 0);
  while (offset < bytes.length && (line || lines.length < MAX_LINES)) {
    const [first, end] = [bytes[offset], findTokenEnd(bytes, offset)];
    if (isCloser(first)) depth = Math.max(0, depth - 1);
    if (!line || isCloser(first) || line.text.length > MAX_TEXT_LENGTH) {
      line = { depth, text: "", foldedBytes: 0, isChanged: false };
      lines.push(line);
    }
    const isFolded = end - offset > VISIBLE_BYTES * 1.5;
    line.text += bytes.toString("utf8", offset, isFolded ? offset + VISIBLE_BYTES : end);
    if (isFolded) line.text += first === QUOTE ? '…"' : "…";
    if (isFolded) line.foldedBytes += end - offset - VISIBLE_BYTES;
    if (first === COLON) line.text += " ";
    while (changeIndex < changes.length && changes[changeIndex][1] <= offset) changeIndex++;
    // The comma removed with a member is on the adjacent member's line.
    line.isChanged ||= first !== COMMA && changeIndex < changes.length && changes[changeIndex][0] < end;
    const opensContainer = isOpener(first) && end === offset + 1;
    if (opensContainer) depth++;
    if (opensContainer || first === COMMA || lines.length >= MAX_LINES) line = undefined;
    offset = skipSpace(bytes, end);
  }
  return { lines, isTruncated: offset < bytes.length };
}
