// Reads the values of spans with minimal decoding. An undefined `span` is treated as an undefined value.
import type { KeywordSet } from "./shape.ts";
import { decodeShortString, MAX_SHORT_STRING_BYTES } from "./short-strings.ts";
import type { Span } from "./span.ts";
import { BACKSLASH, OPEN_ARRAY, OPEN_OBJECT, QUOTE, skipSpace, TO_CLOSE } from "./tokens.ts";

type OptionalSpan = Span | undefined;

export const isString = (bytes: Buffer, span: OptionalSpan): span is Span => !!span && bytes[span.valueStart] === QUOTE;
export const isArray = (bytes: Buffer, span: OptionalSpan): boolean => !!span && bytes[span.valueStart] === OPEN_ARRAY;
export const isObject = (bytes: Buffer, span: OptionalSpan): span is Span =>
  !!span && bytes[span.valueStart] === OPEN_OBJECT;
export const isTrue = (bytes: Buffer, span: OptionalSpan): boolean => !!span && bytes[span.valueStart] === 0x74;

export const isNonEmptyString = (bytes: Buffer, span: OptionalSpan): span is Span =>
  isString(bytes, span) && span.end - span.valueStart > 2;

export const isNonEmptyArray = (bytes: Buffer, span: OptionalSpan): boolean =>
  !!span && isArray(bytes, span) && bytes[skipSpace(bytes, span.valueStart + 1)] !== OPEN_ARRAY + TO_CLOSE;

export const getRawText = (bytes: Buffer, span: Span): string => bytes.toString("utf8", span.valueStart, span.end);

/** Returns NaN if `span` is no number. */
export const getNumber = (bytes: Buffer, span: OptionalSpan): number =>
  span && span.end - span.valueStart < 64 ? Number(getRawText(bytes, span)) : Number.NaN;

/** Equals `Boolean(value)` for the parsed value. */
export function isTruthy(bytes: Buffer, span: OptionalSpan): boolean {
  if (!span) return false;
  const first = bytes[span.valueStart];
  if (first === QUOTE) return span.end - span.valueStart > 2;
  return first !== 0x66 && first !== 0x6e && getNumber(bytes, span) !== 0;
}

export function getKeyword<Keyword extends string>(
  bytes: Buffer,
  span: OptionalSpan,
  keywordSet: KeywordSet<Keyword>,
): Keyword | undefined {
  const index = isString(bytes, span) ? keywordSet.indexOf(bytes, span.valueStart, span.end) : -1;
  return index < 0 ? undefined : keywordSet.keywords[index];
}

const WHOLE_CHARACTERS = /^"(?:[^\\]|\\u.{4}|\\[^u])*/;

/** Decodes at most the first `maxBytes` of the string `span`. Returns "" if `span` is no string. */
export function getText(bytes: Buffer, span: OptionalSpan, maxBytes = 4_096): string {
  if (!isString(bytes, span)) return "";
  const length = span.end - span.valueStart;
  if (length <= maxBytes) {
    const isShort = length <= MAX_SHORT_STRING_BYTES;
    return (
      (isShort && decodeShortString(bytes, span.valueStart + 1, span.end - 1)) || JSON.parse(getRawText(bytes, span))
    );
  }
  const start = bytes.toString("utf8", span.valueStart, span.valueStart + maxBytes);
  return JSON.parse(`${WHOLE_CHARACTERS.exec(start)?.[0]}"`);
}

/** Whether `span` is a string with a character other than white space. */
export function isNonBlankString(bytes: Buffer, span: OptionalSpan): boolean {
  if (!isNonEmptyString(bytes, span)) return false;
  const first = bytes[span.valueStart + 1];
  return (first > 0x20 && first < 0x80 && first !== BACKSLASH) || getText(bytes, span).trim() !== "";
}

/** The fingerprint of a missing or falsy id. */
export const NO_ID = 0;

/** A 53-bit fingerprint of an id. Millions of ids then cost 8 bytes each, and none is decoded. */
export function getFingerprint(bytes: Buffer, span: OptionalSpan): number {
  if (!span || !isTruthy(bytes, span)) return NO_ID;
  return hashBytes(bytes, span.valueStart, span.end, bytes[span.valueStart] === QUOTE);
}

function hashBytes(bytes: Buffer, start: number, end: number, mayHaveEscapes: boolean): number {
  let low = 0x811c9dc5 | 0;
  let high = 0x2545f491;
  for (let offset = start; offset < end; offset++) {
    const byte = bytes[offset];
    if (byte === BACKSLASH && mayHaveEscapes) {
      const unescaped = Buffer.from(`"${JSON.parse(bytes.toString("utf8", start, end))}"`);
      return hashBytes(unescaped, 0, unescaped.length, false);
    }
    low = Math.imul(low ^ byte, 0x01000193);
    high = Math.imul(high ^ byte ^ (high >>> 15), 0x5bd1e995);
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0) || 1;
}
