import { BACKSLASH, OPEN_ARRAY, OPEN_OBJECT } from "./tokens.ts";

const SLOT_COUNT = 256;
/** No keyword has more than 32 letters. */
const MAX_ESCAPED_LENGTH = 32 * 6;

const getSlot = (bytes: Uint8Array, start: number, length: number): number =>
  (length * 31 + bytes[start] * 7 + bytes[start + length - 1]) & (SLOT_COUNT - 1);

/** Matches JSON strings against a small set of keywords without decoding them. */
export class KeywordSet<Keyword extends string> {
  readonly keywords: readonly Keyword[];
  readonly #encodedKeywords: Uint8Array[];
  /** An open-addressed table of indices into `keywords`. */
  readonly #slots = new Int8Array(SLOT_COUNT).fill(-1);

  constructor(keywords: readonly Keyword[]) {
    this.keywords = keywords;
    this.#encodedKeywords = keywords.map(keyword => Buffer.from(keyword));
    for (const [index, encoded] of this.#encodedKeywords.entries()) {
      let slot = getSlot(encoded, 0, encoded.length);
      while (this.#slots[slot] >= 0) slot = (slot + 1) & (SLOT_COUNT - 1);
      this.#slots[slot] = index;
    }
  }

  /** Returns the index in `keywords` of the valid JSON string from `start` to `end`, quotes included, or -1. */
  indexOf(bytes: Buffer, start: number, end: number): number {
    const length = end - start - 2;
    for (let slot = getSlot(bytes, start + 1, length); this.#slots[slot] >= 0; slot = (slot + 1) & (SLOT_COUNT - 1)) {
      const encoded = this.#encodedKeywords[this.#slots[slot]];
      if (encoded.length !== length) continue;
      let matchedLength = 0;
      while (matchedLength < length && encoded[matchedLength] === bytes[start + 1 + matchedLength]) matchedLength++;
      if (matchedLength === length) return this.#slots[slot];
    }
    // A character can also be encoded as a six-byte escape.
    for (let offset = length > MAX_ESCAPED_LENGTH ? end : start + 1; offset < end - 6; offset++) {
      if (bytes[offset] === BACKSLASH) return this.keywords.indexOf(JSON.parse(bytes.toString("utf8", start, end)));
    }
    return -1;
  }
}

/** Selects the parts of a JSON value for which a scan returns spans. Other parts are only validated. */
export interface Shape {
  /** The bracket that the value must start with. */
  opener: number;
  /** For an object: at most 31 keys, and the shape of each value. */
  keys: KeywordSet<string> | undefined;
  members: (Shape | undefined)[];
  /** For an array: the shape of every item. */
  items: Shape | undefined;
}

export function createObjectShape(leafKeys: string[], nested: Record<string, Shape> = {}): Shape {
  const keys = [...leafKeys, ...Object.keys(nested)];
  return { opener: OPEN_OBJECT, keys: new KeywordSet(keys), members: keys.map(key => nested[key]), items: undefined };
}

export const createArrayShape = (items: Shape): Shape => ({ opener: OPEN_ARRAY, keys: undefined, members: [], items });
