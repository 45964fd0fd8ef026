import type { ByteSink, ByteSource } from "../model/content.ts";
import { acquireBuffer } from "./buffers.ts";

/** Reads sequential byte ranges of any length from `source`, which it owns. */
export class ByteCursor implements AsyncDisposable {
  readonly #source: ByteSource;
  readonly #onChunk: ((bytes: Buffer) => void) | undefined;
  readonly #pooled = acquireBuffer();
  #start = 0;
  #end = 0;

  /** `onChunk` receives each chunk as it is read. */
  constructor(source: ByteSource, onChunk?: (bytes: Buffer) => void) {
    this.#source = source;
    this.#onChunk = onChunk;
  }

  /** Writes the next `byteCount` bytes, or as many as remain, to `sink`. Without a sink it discards them. */
  async copyTo(sink: ByteSink | undefined, byteCount = Number.POSITIVE_INFINITY): Promise<void> {
    const { buffer } = this.#pooled;
    while (byteCount > 0) {
      if (this.#start === this.#end) {
        this.#start = 0;
        this.#end = await this.#source.read(buffer);
        if (this.#end === 0) return;
        this.#onChunk?.(buffer.subarray(0, this.#end));
      }
      const length = Math.min(byteCount, this.#end - this.#start);
      const pendingWrite = sink?.write(new Uint8Array(buffer.buffer, this.#start, length));
      if (pendingWrite) await pendingWrite;
      this.#start += length;
      byteCount -= length;
    }
  }

  /** Returns the next `byteCount` bytes, or as many as remain. */
  async readBytes(byteCount: number): Promise<Buffer> {
    const result = Buffer.allocUnsafe(byteCount);
    let length = 0;
    const write = (bytes: Uint8Array): undefined => {
      result.set(bytes, length);
      length += bytes.length;
    };
    await this.copyTo({ write }, byteCount);
    return result.subarray(0, length);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#pooled[Symbol.dispose]();
    await this.#source[Symbol.asyncDispose]();
  }
}

/** Passes all of `source` to `onChunk`, in a buffer that is reused, and disposes of `source`. */
export async function drainSource(source: ByteSource, onChunk: (bytes: Buffer) => void): Promise<void> {
  await using cursor = new ByteCursor(source, onChunk);
  await cursor.copyTo(undefined);
}
