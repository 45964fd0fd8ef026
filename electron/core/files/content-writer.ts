import type { ByteSink } from "../model/content.ts";
import { acquireBuffer, CHUNK_BYTES, createBufferPool, type PooledBuffer } from "./buffers.ts";
import { type ChunkWriter, EncodingChunkWriter, FrameChunkWriter, PlainChunkWriter } from "./chunk-writers.ts";
import { type Codec, MAX_SYNC_BYTES } from "./codecs.ts";

/** Most content fits, and is then compressed in one call. */
const acquireLargeBuffer = createBufferPool(MAX_SYNC_BYTES);

function createChunkWriter(fd: number, codec: Codec | undefined): ChunkWriter {
  if (!codec) return new PlainChunkWriter(fd);
  return codec.encodeFrame ? new FrameChunkWriter(fd, codec.encodeFrame) : new EncodingChunkWriter(fd, codec);
}

/** Coalesces small writes into large ones to `fd`, compressed if there is a codec. */
export class ContentWriter implements ByteSink, AsyncDisposable {
  readonly #output: ChunkWriter;
  readonly #onChunk: ((bytes: Buffer) => void) | undefined;
  readonly #pooled: PooledBuffer;
  #buffer: Buffer;
  #length = 0;

  /** `onChunk` receives the content before it is compressed. */
  constructor(fd: number, codec: Codec | undefined, onChunk?: (bytes: Buffer) => void) {
    this.#output = createChunkWriter(fd, codec);
    this.#pooled = codec ? acquireLargeBuffer() : acquireBuffer();
    this.#buffer = this.#pooled.buffer;
    this.#onChunk = onChunk;
  }

  write(bytes: Uint8Array): Promise<void> | undefined {
    const capacity = this.#buffer.length - this.#length;
    this.#buffer.set(bytes.length > capacity ? bytes.subarray(0, capacity) : bytes, this.#length);
    this.#length += Math.min(capacity, bytes.length);
    return bytes.length > capacity ? this.#flush(false).then(() => this.write(bytes.subarray(capacity))) : undefined;
  }

  /** Writes the remaining content. Without this call, the output is incomplete. */
  end(): Promise<void> {
    return this.#flush(true);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#pooled[Symbol.dispose]();
    await this.#output.close();
  }

  #flush(isLast: boolean): Promise<void> {
    const bytes = this.#buffer.subarray(0, this.#length);
    this.#length = 0;
    // Small chunks keep a streaming encoder busy while the next one is filled.
    if (this.#output instanceof EncodingChunkWriter) this.#buffer = this.#buffer.subarray(0, CHUNK_BYTES);
    this.#onChunk?.(bytes);
    return this.#output.writeChunk(bytes, isLast);
  }
}
