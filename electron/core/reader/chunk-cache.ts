// A compressed transcript can only be decoded from its start, so the bytes around the last seek are kept.
import type { ByteSource, Content } from "../model/content.ts";

const CHUNK_BYTES = 1024 * 1024;
const MAX_CHUNK_COUNT = 64;
const PREFILLED_CHUNK_COUNT = 8;
/** The most chunks that a seek also decodes on each side of its target. */
const MAX_MARGIN = 16;

/** Reads `length` bytes, or up to the end. */
export async function readBytes(reader: ByteSource, length: number): Promise<Buffer> {
  const bytes = Buffer.allocUnsafeSlow(length);
  let filledLength = 0;
  for (let readCount = 1; readCount > 0 && filledLength < length; filledLength += readCount)
    readCount = await reader.read(bytes.subarray(filledLength));
  return bytes.subarray(0, filledLength);
}

class CachedReader implements ByteSource {
  readonly #content: Content;
  readonly #chunks: Map<number, Buffer>;
  #decoder: ByteSource | undefined;
  #nextChunkIndex = 0;
  #position = 0;

  constructor(content: Content, chunks: Map<number, Buffer>) {
    this.#content = content;
    this.#chunks = chunks;
  }

  async read(target: Buffer): Promise<number> {
    const chunkIndex = Math.floor(this.#position / CHUNK_BYTES);
    const chunk = this.#chunks.get(chunkIndex) ?? (await this.#decodeChunk(chunkIndex));
    const byteCount = chunk.subarray(this.#position % CHUNK_BYTES).copy(target);
    this.#position += byteCount;
    return byteCount;
  }

  async skip(byteCount = Number.MAX_SAFE_INTEGER): Promise<void> {
    this.#position += byteCount;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#decoder?.[Symbol.asyncDispose]();
  }

  async #decodeChunk(chunkIndex: number): Promise<Buffer> {
    if (chunkIndex < this.#nextChunkIndex || !this.#decoder) {
      await this.#decoder?.[Symbol.asyncDispose]();
      this.#decoder = this.#content.open();
      this.#nextChunkIndex = 0;
    }
    // Near the start a seek is cheap, and a margin would only delay the first screen.
    const margin = Math.min(MAX_MARGIN, chunkIndex);
    const skippedCount = Math.max(0, chunkIndex - margin - this.#nextChunkIndex);
    await this.#decoder.skip(skippedCount * CHUNK_BYTES);
    this.#nextChunkIndex += skippedCount;
    let result: Buffer | undefined;
    try {
      for (let length = CHUNK_BYTES; length === CHUNK_BYTES && this.#nextChunkIndex <= chunkIndex + margin;) {
        const chunk = await readBytes(this.#decoder, CHUNK_BYTES);
        length = chunk.length;
        if (this.#nextChunkIndex === chunkIndex) result = chunk;
        this.#chunks.set(this.#nextChunkIndex++, chunk);
        if (this.#chunks.size > MAX_CHUNK_COUNT) this.#chunks.delete(this.#chunks.keys().next().value ?? 0);
      }
    } catch (error) {
      // Damage in the margin is reported by the read that reaches it.
      this.#nextChunkIndex = Number.POSITIVE_INFINITY;
      if (!result) throw error;
    }
    return result ?? Buffer.alloc(0);
  }
}

export const replaceOpen = ({ path, size, isCompressed, revision }: Content, open: Content["open"]): Content => ({
  ...{ path, size, isCompressed, revision },
  open,
});

/** `chunks` belongs to one revision of the content. */
export const withChunkCache = (content: Content, chunks: Map<number, Buffer>): Content =>
  content.isCompressed ? replaceOpen(content, () => new CachedReader(content, chunks)) : content;

/** Returns a function that receives the content in order, and caches its first chunks for the first screen. */
export function createCacheFiller(chunks: Map<number, Buffer>): (bytes: Buffer) => void {
  let [pending, chunkIndex] = [Buffer.alloc(0), 0];
  return bytes => {
    if (chunkIndex >= PREFILLED_CHUNK_COUNT) return;
    pending = Buffer.concat([pending, bytes]);
    for (; pending.length >= CHUNK_BYTES; pending = pending.subarray(CHUNK_BYTES))
      chunks.set(chunkIndex++, pending.subarray(0, CHUNK_BYTES));
  };
}
