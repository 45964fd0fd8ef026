import { getCodec } from "../files/codecs.ts";

const MAX_BATCH_BYTES = 8 * 1024 * 1024;
/** A compressed byte takes about this many times the work of a plain one. */
const COMPRESSED_WEIGHT = 8;

/** Groups files into tasks that are large enough to amortize a message to a worker, and small enough to balance. */
export class Batcher<Item extends { path: string }> {
  readonly #onBatch: (batch: Item[]) => void;
  readonly #maxFileCount: number;
  #batch: Item[] = [];
  #byteCount = 0;
  /** The first batches are small, so that the first rows appear early and a short job still uses every thread. */
  #fileLimit = 4;

  constructor(onBatch: (batch: Item[]) => void, maxFileCount = 48) {
    this.#maxFileCount = maxFileCount;
    this.#onBatch = onBatch;
  }

  add(item: Item, size: number): void {
    this.#batch.push(item);
    this.#byteCount += size * (getCodec(item.path) ? COMPRESSED_WEIGHT : 1);
    if (this.#byteCount >= MAX_BATCH_BYTES || this.#batch.length >= this.#fileLimit) this.flush();
  }

  flush(): void {
    if (this.#batch.length > 0) this.#onBatch(this.#batch);
    this.#batch = [];
    this.#byteCount = 0;
    this.#fileLimit = Math.min(this.#maxFileCount, this.#fileLimit + 4);
  }
}
