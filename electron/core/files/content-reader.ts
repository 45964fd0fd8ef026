import fs from "node:fs";
import { pipeline } from "node:stream";
import type { Zlib } from "node:zlib";
import type { ByteSource, ProgressCallback } from "../model/content.ts";
import { CHUNK_BYTES, freeBuffer } from "./buffers.ts";
import { ChunkSource } from "./chunk-source.ts";
import { type Decoder, MAX_SYNC_BYTES } from "./codecs.ts";
import { FILE_CHANGED, FileSkippedError, getErrorCode, throwSkip } from "./errors.ts";
import type { FramePart } from "./zstd-frames.ts";

/** A range up to this size is read in one call, instead of one for each header field. `freeBuffer` ignores it. */
const MAX_PRELOAD_BYTES = 64 * 1024;

/** A byte range of an open file. */
export interface StoredRange {
  fd: number;
  offset?: number;
  size: number;
  /** The reader caches content here that it has decoded in one call. */
  decoded?: Buffer;
}

/** Fills `target`. It is synchronous, since on a worker the thread pool would only add latency to each read. */
export function readExactly(fd: number, target: Buffer, position: number): Buffer {
  for (let filled = 0; filled < target.length;) {
    const byteCount = fs.readSync(fd, target, filled, target.length - filled, position + filled);
    if (byteCount === 0) throwSkip(FILE_CHANGED);
    filled += byteCount;
  }
  return target;
}

/** zlib ignores the bytes after a stream, and a rewrite would drop them. */
function assertAllConsumed({ bytesWritten }: Zlib, encodedLength: number): void {
  if (bytesWritten >= encodedLength) return;
  throw new FileSkippedError("unreadable", `The compressed file has other data after its end, at ${bytesWritten}.`);
}

/** Consumes `encoded`. Returns `undefined` if the content is too long for one call. */
function decodeSync(decoder: Decoder, encoded: Buffer): Buffer | undefined {
  const estimatedLength = decoder.estimateDecodedLength(encoded);
  if (estimatedLength > MAX_SYNC_BYTES) return undefined;
  try {
    // A first chunk with spare capacity avoids concatenating a second one.
    const options = { info: true, maxOutputLength: MAX_SYNC_BYTES, chunkSize: estimatedLength + 64 };
    const { buffer, engine } = decoder.decodeSync(encoded, options) as { buffer: Buffer; engine: Zlib };
    assertAllConsumed(engine, encoded.length);
    freeBuffer(encoded);
    return buffer;
  } catch (error) {
    if (getErrorCode(error) === "ERR_BUFFER_TOO_LARGE") return undefined;
    throw error;
  }
}

/** Reads a stored range from start to end, decoded, in memory that does not grow with it. */
export class ContentReader implements ByteSource {
  readonly #range: StoredRange;
  readonly #onProgress: ProgressCallback | undefined;
  readonly #decodedChunks: AsyncGenerator<Buffer> | undefined;
  readonly #decoded: ChunkSource | undefined;
  #position = 0;

  constructor(range: StoredRange, decoder: Decoder | undefined, onProgress?: ProgressCallback) {
    this.#range = range;
    this.#onProgress = onProgress;
    this.#decodedChunks = decoder && this.#decode(decoder);
    this.#decoded = this.#decodedChunks && new ChunkSource(this.#decodedChunks, () => onProgress?.(0));
  }

  async read(target: Buffer): Promise<number> {
    return this.#decoded ? this.#decoded.read(target) : this.#readStored(target);
  }

  /** An alternative to `read`. Its chunks are not reused. */
  readChunks(): AsyncIterable<Buffer> | Iterable<Buffer> {
    return this.#decodedChunks ?? this.#readStoredChunks(0, this.#range.size);
  }

  async skip(byteCount = Number.POSITIVE_INFINITY): Promise<void> {
    if (this.#decoded) return this.#decoded.skip(byteCount);
    this.#position = Math.min(this.#position + byteCount, this.#range.size);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#decoded?.[Symbol.asyncDispose]();
  }

  #readStored(target: Buffer): number {
    const { fd, offset = 0, size } = this.#range;
    const byteCount = Math.min(target.length, CHUNK_BYTES, size - this.#position);
    if (byteCount === 0) return 0;
    readExactly(fd, target.subarray(0, byteCount), offset + this.#position);
    this.#position += byteCount;
    this.#onProgress?.(byteCount);
    return byteCount;
  }

  *#readStoredChunks(start: number, end: number): Generator<Buffer> {
    for (this.#position = start; this.#position < end;) {
      const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, end - this.#position));
      this.#readStored(chunk);
      yield chunk;
    }
  }

  *#readFrame(first: FramePart, rest: Iterator<FramePart>, onPart: (part: FramePart) => void): Generator<Buffer> {
    for (let part = first; ; part = rest.next().value) {
      onPart(part);
      yield* this.#readStoredChunks(part.start, part.end);
      if (part.isLast) return;
    }
  }

  async *#decode(decoder: Decoder): AsyncGenerator<Buffer> {
    const range = this.#range;
    const { fd, offset = 0, size } = range;
    const readFile = (position: number, length: number): Buffer =>
      readExactly(fd, Buffer.allocUnsafe(length), offset + position);
    const preloaded = size <= MAX_PRELOAD_BYTES && !range.decoded ? readFile(0, size) : undefined;
    const read = (position: number, length: number): Buffer =>
      preloaded?.subarray(position, position + length) ?? readFile(position, length);
    const parts =
      (!range.decoded && decoder.findFrames?.(read, size)) || [{ start: 0, end: size, isLast: true }].values();
    for (const first of parts) {
      let length = first.end - first.start;
      const isSmall = first.isLast && length <= MAX_SYNC_BYTES / 2;
      const decoded = range.decoded ?? (isSmall ? decodeSync(decoder, read(first.start, length)) : undefined);
      if (decoded) {
        if (length === size) range.decoded = decoded;
        this.#onProgress?.(length);
        if (decoded.length > 0) yield decoded;
        continue;
      }
      const chunks = this.#readFrame(first, parts, part => {
        length = part.end - first.start;
      });
      const stream = decoder.createDecoder();
      // An error at either end reaches the iteration below.
      pipeline(chunks, stream, () => {});
      for await (const chunk of stream) {
        this.#onProgress?.(0);
        yield chunk;
      }
      assertAllConsumed(stream, length);
    }
  }
}
