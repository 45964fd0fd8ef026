// Node 24's zstd decoder reports no error for a truncated frame, and drops a frame that follows another in one chunk.
// So the frames are delimited here (RFC 8878, section 3.1), and each gets a decoder of its own.
import { sumBy } from "../../../shared/collections.ts";
import { FileSkippedError } from "./errors.ts";

const FRAME_MAGIC = 0xfd2fb528;
const SKIPPABLE_MAGIC = 0x184d2a50;
const RLE_BLOCK = 1;

/** A larger frame is delimited in parts, so that its start can be read without a walk to its end. */
const MAX_PART_BYTES = 8 * 1024 * 1024;

export interface FramePart {
  start: number;
  end: number;
  isLast: boolean;
}

/** The lengths of what follows a frame's `descriptor`: window and dictionary id, then the content size. */
function getFieldLengths(descriptor: number): [number, number] {
  const isSingleSegment = (descriptor >> 5) & 1;
  return [1 - isSingleSegment + [0, 1, 2, 4][descriptor & 3], [isSingleSegment, 2, 4, 8][descriptor >> 6]];
}

/** The length of a whole frame's content, if its header states one of at most 32 bits. */
export function readContentSize(frame: Buffer): number | undefined {
  const [offset, length] = getFieldLengths(frame[4]);
  return length === 0 || length === 8 ? undefined : frame.readUIntLE(5 + offset, length) + (length === 2 ? 256 : 0);
}

/** Yields the parts of each frame with content among `size` bytes, which must consist of whole frames. */
export function* findZstdFrames(
  read: (position: number, length: number) => Buffer,
  size: number,
): Generator<FramePart> {
  let position = 0;
  const skip = (length: number): void => {
    position += length;
    if (position > size) throw new FileSkippedError("unreadable", "The compressed file is truncated.");
  };
  const readInteger = (length: number): number => {
    skip(length);
    return read(position - length, length).readUIntLE(0, length);
  };
  do {
    let start = position;
    const magic = readInteger(4);
    if (magic >>> 4 === SKIPPABLE_MAGIC >>> 4) {
      skip(readInteger(4));
      continue;
    }
    if (magic !== FRAME_MAGIC) {
      const problem = start === 0 ? "is not in zstd format" : `has other data after its end, at ${start}`;
      throw new FileSkippedError("unreadable", `The compressed file ${problem}.`);
    }
    const descriptor = readInteger(1);
    skip(sumBy(getFieldLengths(descriptor), Number));
    for (let isLastBlock = false; !isLastBlock;) {
      if (position - start > MAX_PART_BYTES) {
        yield { start, end: position, isLast: false };
        start = position;
      }
      const header = readInteger(3);
      isLastBlock = (header & 1) === 1;
      skip(((header >> 1) & 3) === RLE_BLOCK ? 1 : header >> 3);
    }
    // The checksum.
    skip(descriptor & 4);
    yield { start, end: position, isLast: true };
  } while (position < size);
}
