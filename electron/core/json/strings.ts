// Validates a JSON string in raw bytes. Nearly all of a transcript is strings, so this dominates scan time.
import { BACKSLASH, INVALID, QUOTE } from "./tokens.ts";

function createByteTable(characters: string): Uint8Array {
  const table = new Uint8Array(256);
  for (const byte of Buffer.from(characters)) table[byte] = 1;
  return table;
}

const SHORT_ESCAPE = createByteTable('"\\/bfnrt');
const HEX = createByteTable("0123456789abcdefABCDEF");

function isUnicodeEscape(bytes: Uint8Array, offset: number): boolean {
  const digits = HEX[bytes[offset + 2]] & HEX[bytes[offset + 3]] & HEX[bytes[offset + 4]] & HEX[bytes[offset + 5]];
  return bytes[offset + 1] === 0x75 && digits === 1;
}

// Code and prose have an escape every few bytes, and a branch on each would be mispredicted. So they go through a
// branchless automaton. A state is the number of bits by which to shift an entry of `TRANSITIONS` to get the next
// state in its lowest five bits, which are all that a shift reads.
const STOPPED = 0;
const IN_TEXT = 5;
const IN_ESCAPE = 10;
const STATE_BITS = 0b11111;

function getNextState(state: number, byte: number): number {
  if (state === IN_ESCAPE) return SHORT_ESCAPE[byte] ? IN_TEXT : STOPPED;
  if (state === STOPPED || byte === QUOTE || byte < 0x20) return STOPPED;
  return byte === BACKSLASH ? IN_ESCAPE : IN_TEXT;
}

/** For every pair of bytes, the next state from each state. */
const TRANSITIONS = new Int32Array(256 * 256);
// Equivalent second bytes share a row, so that each thread computes five rows and not 256.
const rows = new Map<string, Int32Array>();
for (let second = 0; second < 256; second++) {
  const byteClass = `${getNextState(IN_TEXT, second)} ${getNextState(IN_ESCAPE, second)}`;
  const encodeTransition = (state: number, first: number): number =>
    getNextState(getNextState(state, first), second) << state;
  const row =
    rows.get(byteClass) ??
    new Int32Array(256).map((_, first) => encodeTransition(IN_TEXT, first) | encodeTransition(IN_ESCAPE, first));
  rows.set(byteClass, row);
  TRANSITIONS.set(row, second * 256);
}

/** The low half of a word is its first pair of bytes. */
const consumeWord = (state: number, word: number): number =>
  TRANSITIONS[word >>> 16] >> (TRANSITIONS[word & 0xffff] >> state);

/** Skips text and short escapes in blocks of 16 bytes, and stops before the first block with anything else. */
function skipEscapedText(view: DataView, offset: number): number {
  for (let state = IN_TEXT; ; offset = (offset + 16) | 0) {
    let next = consumeWord(state, view.getInt32(offset, true));
    next = consumeWord(next, view.getInt32((offset + 4) | 0, true));
    next = consumeWord(next, view.getInt32((offset + 8) | 0, true));
    next = consumeWord(next, view.getInt32((offset + 12) | 0, true)) & STATE_BITS;
    if (next === STOPPED) return offset - Number(state === IN_ESCAPE);
    state = next;
  }
}

/** Sets the top bit of the lowest byte of `word` that is a quote, a backslash or a control character. */
const findStopBytes = (word: number): number => {
  // Flipping bit 1 turns the quote into 0x20, next to the control characters, so one subtraction finds both.
  const quoteOrControl = ((word ^ 0x02020202) - 0x21212121) | 0;
  const backslash = ((word ^ 0x5c5c5c5c) - 0x01010101) | 0;
  return (quoteOrControl | backslash) & ~word & 0x80808080;
};

/** Has the same contract as the functions in `tokens.ts`. */
export function skipString(bytes: Uint8Array, view: DataView, offset: number): number {
  offset++;
  for (;;) {
    let stopMask = findStopBytes(view.getInt32(offset, true));
    while (stopMask === 0) {
      offset = (offset + 4) | 0;
      stopMask = findStopBytes(view.getInt32(offset, true));
      if (stopMask !== 0) break;
      offset = (offset + 4) | 0;
      stopMask = findStopBytes(view.getInt32(offset, true));
    }
    offset += (31 - Math.clz32(stopMask & -stopMask)) >> 3;
    const byte = bytes[offset];
    if (byte === QUOTE) return offset + 1;
    if (byte !== BACKSLASH) return INVALID;
    if (SHORT_ESCAPE[bytes[offset + 1]]) offset = skipEscapedText(view, offset + 2);
    else if (isUnicodeEscape(bytes, offset)) offset += 6;
    else return INVALID;
  }
}

const OPAQUE_PROBE_BYTES = 40;

/** Prose and code have a space or an escape in any 40 consecutive bytes; base64 has none. */
export function isOpaque(view: DataView, start: number): boolean {
  for (let offset = start; offset < start + OPAQUE_PROBE_BYTES; offset += 4) {
    const word = view.getInt32(offset, true);
    const spaceOrBackslash = (word - 0x21212121) | 0 | (((word ^ 0x5c5c5c5c) - 0x01010101) | 0);
    if (spaceOrBackslash & ~word & 0x80808080) return false;
  }
  return true;
}
