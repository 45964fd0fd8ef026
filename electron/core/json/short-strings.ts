// Types, roles, models and tool names recur on every line, and a lookup is several times faster than decoding them.
import { BACKSLASH } from "./tokens.ts";

export const MAX_SHORT_STRING_BYTES = 40;

/** Direct-mapped by a hash of the content. */
const cache = new Array<string>(1_024).fill("");

/** Decodes the string content from `start` to `end`. Returns `undefined` if it has an escape or is not ASCII. */
export function decodeShortString(bytes: Buffer, start: number, end: number): string | undefined {
  let hash = 0;
  for (let offset = start; offset < end; offset++) {
    if (bytes[offset] === BACKSLASH || bytes[offset] >= 0x80) return undefined;
    hash = (Math.imul(hash, 31) + bytes[offset]) | 0;
  }
  const slot = hash & (cache.length - 1);
  const cached = cache[slot];
  let isMatch = cached.length === end - start;
  for (let index = 0; isMatch && index < cached.length; index++)
    isMatch = cached.charCodeAt(index) === bytes[start + index];
  if (!isMatch) cache[slot] = bytes.toString("latin1", start, end);
  return cache[slot];
}
