import type { ByteSource } from "../model/content.ts";

/** Reads from an iterator of chunks, which it owns. */
export class ChunkSource implements ByteSource {
  readonly #chunks: AsyncGenerator<Buffer>;
  readonly #checkCancelled: (() => void) | undefined;
  #pending: Buffer = Buffer.alloc(0);

  constructor(chunks: AsyncGenerator<Buffer>, checkCancelled?: () => void) {
    this.#chunks = chunks;
    this.#checkCancelled = checkCancelled;
  }

  async read(target: Buffer): Promise<number> {
    return (await this.#readChunk(target.length)).copy(target);
  }

  /** Returns up to `maxLength` bytes, and none only at the end. */
  async #readChunk(maxLength: number): Promise<Buffer> {
    while (this.#pending.length === 0) {
      const next = await this.#chunks.next();
      if (next.done) break;
      this.#pending = next.value;
    }
    // Little input can expand to much output, so cancellation is checked here too.
    this.#checkCancelled?.();
    const chunk = this.#pending.subarray(0, maxLength);
    this.#pending = this.#pending.subarray(chunk.length);
    return chunk;
  }

  async skip(byteCount = Number.POSITIVE_INFINITY): Promise<void> {
    for (let remaining = byteCount, readCount = 1; remaining > 0 && readCount > 0; remaining -= readCount) {
      readCount = (await this.#readChunk(remaining)).length;
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#chunks.return(undefined);
  }
}
