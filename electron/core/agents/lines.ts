// Streams the lines of a JSONL file of any format through the span scanner.
import { acquireBuffer } from "../files/buffers.ts";
import { FileSkippedError } from "../files/errors.ts";
import { Scanner } from "../json/scanner.ts";
import type { Shape } from "../json/shape.ts";
import type { Span } from "../json/span.ts";
import { LINE_FEED, PADDING } from "../json/tokens.ts";
import type { ByteSource } from "../model/content.ts";

const MAX_LINE_BYTES = 400_000_000;

/** The line being visited. The object and its bytes are reused for the next. */
export interface Line {
  scanner: Scanner;
  /** Offsets in `scanner.bytes`; `end` is that of the line feed. */
  start: number;
  end: number;
  /** The offset in the content, and the length including the line feed, if any. */
  offset: number;
  length: number;
  index: number;
  /** Undefined if the line is not valid JSON. */
  root: Span | undefined;
}

export interface LineVisitor {
  /** Selects the spans under `Line.root`. */
  readonly shape: Shape;
  /** Returns false to stop reading. */
  visit(line: Line): boolean;
}

/** Returns the offset of the line's JSON in `scanner.bytes`, after the first line's byte order mark, if any. */
export function getJsonStart({ scanner: { bytes }, start, offset }: Line): number {
  return offset === 0 && bytes.readUIntBE(start, 3) === 0xefbbbf ? start + 3 : start;
}

/** A factor of 4 keeps the discarded buffers small relative to the line; unwritten pages use no memory. */
function growBuffer(buffer: Buffer, filledLength: number): Buffer {
  const larger = Buffer.allocUnsafeSlow(Math.min(buffer.length * 4, MAX_LINE_BYTES + 1 + PADDING));
  buffer.copy(larger, 0, 0, filledLength);
  return larger;
}

/** Visits each line from `firstIndex` on. Returns whether it reached the end of the content. */
export async function forEachLine(reader: ByteSource, visitor: LineVisitor, firstIndex = 0): Promise<boolean> {
  const chunks = visitChunks(reader, visitor, firstIndex);
  for (;;) {
    const { done, value } = await chunks.next();
    if (done) return value;
  }
}

/** As `forEachLine`, but it yields after the complete lines of each read. */
export async function* visitChunks(
  reader: ByteSource,
  visitor: LineVisitor,
  firstIndex = 0,
): AsyncGenerator<undefined, boolean> {
  using pooled = acquireBuffer();
  let { buffer } = pooled;
  const scanner = new Scanner(buffer);
  const line: Line = { scanner, start: 0, end: 0, offset: 0, length: 0, index: 0, root: undefined };
  for (let filledLength = 0; ;) {
    if (filledLength > MAX_LINE_BYTES)
      throw new FileSkippedError("unsupported", `Line ${line.index + 1} is longer than 400 MB.`);
    if (filledLength === buffer.length - PADDING) {
      buffer = growBuffer(buffer, filledLength);
      line.scanner = new Scanner(buffer);
    }
    const freeRange = buffer.subarray(filledLength, buffer.length - PADDING);
    const bytesRead = await reader.read(freeRange);
    if (bytesRead === 0) {
      buffer[filledLength] = LINE_FEED;
      return visitLines(line, filledLength, visitor, firstIndex);
    }
    const lastLineFeed = freeRange.lastIndexOf(LINE_FEED, bytesRead - 1);
    const completeLength = lastLineFeed < 0 ? 0 : filledLength + lastLineFeed + 1;
    if (!visitLines(line, completeLength, visitor, firstIndex)) return false;
    filledLength += bytesRead - completeLength;
    if (completeLength > 0) buffer.copyWithin(0, completeLength, completeLength + filledLength);
    yield;
  }
}

/** Visits the lines in the first `length` bytes of the buffer. */
function visitLines(line: Line, length: number, visitor: LineVisitor, firstIndex: number): boolean {
  const { scanner } = line;
  for (line.start = 0; line.start < length; line.start = line.end + 1) {
    const isVisited = line.index >= firstIndex;
    // `scan` sets `lineEnd`, so only skipped lines need a search for the line feed.
    if (isVisited) line.root = scanner.scan(getJsonStart(line), visitor.shape);
    line.end = isVisited ? scanner.lineEnd : scanner.bytes.indexOf(LINE_FEED, line.start);
    line.length = Math.min(line.end + 1, length) - line.start;
    if (isVisited && !visitor.visit(line)) return false;
    line.offset += line.length;
    line.index++;
  }
  return true;
}
