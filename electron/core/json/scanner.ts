import type { Shape } from "./shape.ts";
import { Span } from "./span.ts";
import { isOpaque, skipString } from "./strings.ts";
import {
  COLON,
  COMMA,
  INVALID,
  LINE_FEED,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
  skipBareValue,
  skipSpace,
  TO_CLOSE,
} from "./tokens.ts";

const MAX_DEPTH = 1_000;
export const MAX_ITEMS = 100_000;
const OPAQUE_MIN_LENGTH = 120;
/** The stack of open brackets. A scan is synchronous, so all scanners share it. */
const OPENERS = new Uint8Array(MAX_DEPTH);

/**
 * Validates one line of JSON exactly as `JSON.parse` would, and returns the spans that a `Shape` selects.
 * Every part is validated, since a line that the agent cannot parse changes which turn is the latest.
 * The line must be followed in `bytes` by `PADDING` bytes, of which the first is a line feed.
 */
export class Scanner {
  readonly bytes: Buffer;
  readonly view: DataView;
  /** The last line repeats a key of its shape, or nests deeper than 1,000. The last duplicate is reported. */
  isUnsafeToEdit = false;
  /** The last line has an array of more than `MAX_ITEMS` items, and the excess items have no spans. */
  hasTooManyItems = false;
  /** The byte count of the last line's long encoded or encrypted strings, which compress poorly. */
  opaqueBytes = 0;
  /** The offset of the last line's line feed. */
  lineEnd = 0;
  #openers = OPENERS;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  /** Returns `undefined` if the line at `start` is not valid JSON. */
  scan(start: number, shape: Shape): Span | undefined {
    this.isUnsafeToEdit = false;
    this.hasTooManyItems = false;
    this.opaqueBytes = 0;
    const valueStart = skipSpace(this.bytes, start);
    const span = new Span("", valueStart, valueStart, -1);
    span.end = this.#readValue(valueStart, span, shape, 0);
    this.lineEnd = span.end === INVALID ? INVALID : skipSpace(this.bytes, span.end);
    if (this.lineEnd !== INVALID && this.bytes[this.lineEnd] === LINE_FEED) return span;
    this.lineEnd = this.bytes.indexOf(LINE_FEED, start);
    return undefined;
  }

  #readValue(offset: number, span: Span | undefined, shape: Shape | undefined, depth: number): number {
    const first = this.bytes[offset];
    if (first === QUOTE) return this.#skipStringValue(offset);
    if (first !== OPEN_OBJECT && first !== OPEN_ARRAY) return skipBareValue(this.bytes, this.view, offset);
    const hasShape = span !== undefined && shape !== undefined && first === shape.opener;
    return hasShape ? this.#readChildren(span, shape, depth + 1) : this.#skipNested(offset, depth);
  }

  #readChildren(parent: Span, { opener, keys, members, items }: Shape, depth: number): number {
    const { bytes, view } = this;
    const closer = opener + TO_CLOSE;
    let offset = skipSpace(bytes, parent.valueStart + 1);
    if (bytes[offset] === closer) return offset + 1;
    let last: Span | undefined;
    let seenKeys = 0;
    for (let previousEnd = -1, count = 0; ; count++) {
      let child: Span | undefined;
      let shape = items;
      if (keys) {
        const start = offset;
        const keyEnd = bytes[offset] === QUOTE ? skipString(bytes, view, offset) : INVALID;
        offset = this.#skipColon(keyEnd);
        if (offset === INVALID) return INVALID;
        const key = keys.indexOf(bytes, start, keyEnd);
        if (key >= 0) {
          if (seenKeys & (1 << key)) last = this.#unlinkDuplicate(parent, keys.keywords[key]);
          seenKeys |= 1 << key;
          child = new Span(keys.keywords[key], start, offset, previousEnd);
          shape = members[key];
        }
      } else if (count < MAX_ITEMS) child = new Span("", offset, offset, previousEnd);
      else this.hasTooManyItems = true;

      previousEnd = this.#readValue(offset, child, shape, depth);
      if (previousEnd === INVALID) return INVALID;
      if (child) {
        child.end = previousEnd;
        if (last) last.next = child;
        else parent.first = child;
        last = child;
      }
      offset = skipSpace(bytes, previousEnd);
      if (bytes[offset] === closer) return offset + 1;
      if (bytes[offset] !== COMMA) return INVALID;
      offset = skipSpace(bytes, offset + 1);
      if (child) child.nextStart = offset;
    }
  }

  /** Unlinks the earlier member named `key`, and returns the last remaining child of `parent`. */
  #unlinkDuplicate(parent: Span, key: string): Span | undefined {
    this.isUnsafeToEdit = true;
    let last: Span | undefined;
    for (let child = parent.first; child; child = child.next) {
      if (child.key !== key) last = child;
      else if (last) last.next = child.next;
      else parent.first = child.next;
    }
    return last;
  }

  /** Returns the offset of the value whose key ends at `keyEnd`. */
  #skipColon(keyEnd: number): number {
    if (keyEnd === INVALID) return INVALID;
    const offset = skipSpace(this.bytes, keyEnd);
    return this.bytes[offset] === COLON ? skipSpace(this.bytes, offset + 1) : INVALID;
  }

  #skipStringValue(start: number): number {
    const end = skipString(this.bytes, this.view, start);
    if (end - start > OPAQUE_MIN_LENGTH && isOpaque(this.view, (start + end) >> 1)) this.opaqueBytes += end - start;
    return end;
  }

  /** Loops instead of recursing, so that no depth can overflow the stack. */
  #skipNested(offset: number, outerDepth: number): number {
    const { bytes, view } = this;
    let depth = 0;
    for (;;) {
      const first = bytes[offset];
      let isOpened = false;
      if (first === QUOTE) offset = this.#skipStringValue(offset);
      else if (first === OPEN_OBJECT || first === OPEN_ARRAY) {
        if (outerDepth + depth >= MAX_DEPTH) this.#growOpenerStack(depth);
        this.#openers[depth++] = first;
        offset = skipSpace(bytes, offset + 1);
        isOpened = bytes[offset] !== first + TO_CLOSE;
      } else offset = skipBareValue(bytes, view, offset);
      if (offset === INVALID) return INVALID;

      while (!isOpened) {
        if (depth === 0) return offset;
        offset = skipSpace(bytes, offset);
        if (bytes[offset] === COMMA) {
          offset = skipSpace(bytes, offset + 1);
          break;
        }
        if (bytes[offset++] !== this.#openers[--depth] + TO_CLOSE) return INVALID;
      }
      if (this.#openers[depth - 1] === OPEN_OBJECT) {
        offset = bytes[offset] === QUOTE ? this.#skipColon(skipString(bytes, view, offset)) : INVALID;
        if (offset === INVALID) return INVALID;
      }
    }
  }

  #growOpenerStack(depth: number): void {
    this.isUnsafeToEdit = true;
    if (depth < this.#openers.length) return;
    const grownOpeners = new Uint8Array(depth * 4);
    grownOpeners.set(this.#openers);
    this.#openers = grownOpeners;
  }
}
