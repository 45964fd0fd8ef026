export const CHUNK_BYTES = 512 * 1024;

export interface PooledBuffer extends Disposable {
  buffer: Buffer;
}

/** Reuses buffers of one size, since allocating one for each small file costs more than reading the file. */
export function createBufferPool(size: number): () => PooledBuffer {
  const freeBuffers: Buffer[] = [];
  return () => {
    const buffer = freeBuffers.pop() ?? Buffer.allocUnsafeSlow(size);
    return { buffer, [Symbol.dispose]: () => void freeBuffers.push(buffer) };
  };
}

export const acquireBuffer = createBufferPool(CHUNK_BYTES);

/** Smaller buffers may share their memory with others. */
const MIN_FREED_BYTES = 128 * 1024;

/**
 * Frees the memory behind `buffer` at once, which empties every view of it. Left to the garbage collector, each 64 MB of
 * buffers would cause a full collection.
 */
export function freeBuffer({ buffer }: Uint8Array): void {
  if (buffer.byteLength >= MIN_FREED_BYTES) (buffer as ArrayBuffer).transfer(0);
}
