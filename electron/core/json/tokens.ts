// Each function validates one JSON token in raw bytes. It takes the offset of the token's first byte and returns the
// offset after its last, or INVALID. None checks bounds: the line feed that follows every line is in no token.

export const INVALID = -1;
/** Bytes that must follow a line in its buffer: its line feed, and the rest of a 16-byte read that starts there. */
export const PADDING = 16;

export const QUOTE = 0x22;
export const BACKSLASH = 0x5c;
export const COMMA = 0x2c;
export const COLON = 0x3a;
export const OPEN_OBJECT = 0x7b;
export const OPEN_ARRAY = 0x5b;
/** The difference between the codes of a closing and an opening bracket. */
export const TO_CLOSE = 2;
export const LINE_FEED = 0x0a;

export const skipSpace = (bytes: Uint8Array, offset: number): number => {
  let byte = bytes[offset];
  while (byte <= 0x20 && (byte === 0x20 || byte === 0x09 || byte === 0x0d)) byte = bytes[++offset];
  return offset;
};

function skipDigits(bytes: Uint8Array, start: number): number {
  let offset = start;
  while (bytes[offset] >= 0x30 && bytes[offset] <= 0x39) offset++;
  return offset === start ? INVALID : offset;
}

function skipNumber(bytes: Uint8Array, offset: number): number {
  if (bytes[offset] === 0x2d) offset++;
  offset = bytes[offset] === 0x30 ? offset + 1 : skipDigits(bytes, offset);
  if (offset !== INVALID && bytes[offset] === 0x2e) offset = skipDigits(bytes, offset + 1);
  if (offset === INVALID || (bytes[offset] | 0x20) !== 0x65) return offset;
  return skipDigits(bytes, bytes[offset + 1] === 0x2b || bytes[offset + 1] === 0x2d ? offset + 2 : offset + 1);
}

const [TRUE, NULL, FALS] = ["true", "null", "fals"].map(word => Buffer.from(word).readInt32LE());

/** Skips a number, `true`, `false` or `null`. */
export function skipBareValue(bytes: Uint8Array, view: DataView, offset: number): number {
  const word = view.getInt32(offset, true);
  if (word === TRUE || word === NULL) return offset + 4;
  if (word === FALS) return bytes[offset + 4] === 0x65 ? offset + 5 : INVALID;
  return skipNumber(bytes, offset);
}
