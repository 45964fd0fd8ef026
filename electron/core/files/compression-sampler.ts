// Estimates a stream's zstd size at a fraction of the cost. It is split at content-defined boundaries, so that
// repeated content yields repeated chunks at any offset. Repeats cost almost nothing; the rest is sampled.
import { sumBy } from "../../../shared/collections.ts";
import { freeBuffer } from "./buffers.ts";
import { LONG_WINDOW_BYTES, MAX_SYNC_BYTES, ZSTD } from "./codecs.ts";

/** It occurs about once in some hundred bytes of text and in 4 kB of base64, and its first byte is rare. */
const BOUNDARY = Buffer.from("pl");
const MIN_CHUNK_BYTES = 256;
const MAX_CHUNK_BYTES = 16 * 1024;
const FINGERPRINT_WORD_COUNT = 8;

/** Consecutive chunks are sampled together, since text compresses by its context. */
const RUN_BYTES = 8 * 1024;
const MIN_SAMPLE_BYTES = 48 * 1024;
const MAX_SAMPLE_BYTES = 4 * 1024 * 1024;
const SAMPLE_RATE = 1 / 32;
const REPEAT_RATIO = 0.002;
const MAX_DOUBLING_COUNT = 4;

/** Long matching halves the speed and uses one core, so it must save this share of the stream's length. */
const MIN_LONG_MATCHING_GAIN = 0.03;

const getFrameIndex = (offset: number): number => Math.floor(offset / MAX_SYNC_BYTES);

const measureCompressed = (bytes: Buffer): number => ZSTD.encodeSync(bytes).length;

function getFingerprint(view: DataView, start: number, length: number): number {
  let hash = length;
  const step = (length - 4) / (FINGERPRINT_WORD_COUNT - 1);
  for (let index = 0; index < FINGERPRINT_WORD_COUNT; index++) {
    hash = Math.imul(hash ^ view.getInt32(start + Math.floor(index * step)), 0x9e3779b1);
    hash ^= hash >>> 15;
  }
  return hash >> 1;
}

export class CompressionSampler {
  readonly #sampleRate: number;
  readonly #samples: Buffer[] = [];
  /** By fingerprint, the offset of the latest such chunk. Two generations bound the memory. */
  #offsets = new Map<number, number>();
  #previousOffsets = new Map<number, number>();
  #generationEnd = LONG_WINDOW_BYTES;
  /** The incomplete chunk at the end of the bytes so far. */
  #pending = Buffer.alloc(0);
  #length = 0;
  #uniqueBytes = 0;
  /** Repeats of content that is in an earlier frame. */
  #distantBytes = 0;
  #sampledBytes = 0;
  #runEnd = 0;

  constructor(expectedLength: number) {
    const sampleBytes = Math.min(MAX_SAMPLE_BYTES, MIN_SAMPLE_BYTES + expectedLength * SAMPLE_RATE);
    this.#sampleRate = sampleBytes / Math.max(1, expectedLength);
  }

  readonly update = (next: Buffer): void => {
    const bytes = this.#pending.length > 0 ? Buffer.concat([this.#pending, next]) : next;
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    let start = 0;
    for (let boundary = -1; ;) {
      if (boundary < start + MIN_CHUNK_BYTES) boundary = bytes.indexOf(BOUNDARY, start + MIN_CHUNK_BYTES);
      if (boundary < 0) boundary = Number.POSITIVE_INFINITY;
      let length = Math.min(boundary - start, MAX_CHUNK_BYTES);
      if (start + length > bytes.length) break;
      // In text without the boundary, chunks of a fixed length are aligned to the start of their JSON string.
      const quoteIndex = length === MAX_CHUNK_BYTES ? bytes.subarray(start, start + length).lastIndexOf('"') : -1;
      if (quoteIndex >= FINGERPRINT_WORD_COUNT) length = quoteIndex;
      if (!this.#checkRepeat(getFingerprint(view, start, length), length)) this.#addUnique(bytes, start, length);
      this.#length += length;
      start += length;
    }
    this.#pending = Buffer.from(bytes.subarray(start));
    if (bytes !== next) freeBuffer(bytes);
  };

  /** Ends the stream. */
  estimateSize(): number {
    const repeatedBytes = this.#length - this.#uniqueBytes;
    this.#addUnique(this.#pending, 0, this.#pending.length);
    if (this.#sampledBytes === 0) return 0;
    const sample = Buffer.concat(this.#samples);
    const size = measureCompressed(sample);
    // The stream offers more matches than its sample. What the sample gains over its halves shows how many more.
    const doublingCount = Math.min(MAX_DOUBLING_COUNT, Math.log2(this.#uniqueBytes / sample.length));
    const middle = sample.length >> 1;
    const halves = doublingCount > 0 ? [sample.subarray(0, middle), sample.subarray(middle)] : [];
    const gain = Math.min(1, size / sumBy(halves, measureCompressed)) ** doublingCount;
    return Math.round(this.#uniqueBytes * (size / sample.length) * gain + repeatedBytes * REPEAT_RATIO);
  }

  /** Whether independent frames would be much larger than `estimatedSize`, the result of `estimateSize`. */
  needsLongMatching(estimatedSize: number): boolean {
    return this.#distantBytes * (estimatedSize / this.#uniqueBytes) > this.#length * MIN_LONG_MATCHING_GAIN;
  }

  #checkRepeat(fingerprint: number, length: number): boolean {
    if (this.#length > this.#generationEnd) {
      [this.#previousOffsets, this.#offsets] = [this.#offsets, new Map()];
      this.#generationEnd += LONG_WINDOW_BYTES;
    }
    const offset = this.#offsets.get(fingerprint) ?? this.#previousOffsets.get(fingerprint);
    this.#offsets.set(fingerprint, this.#length);
    if (offset === undefined || this.#length - offset > LONG_WINDOW_BYTES) return false;
    if (getFrameIndex(offset) < getFrameIndex(this.#length)) this.#distantBytes += length;
    return true;
  }

  #addUnique(bytes: Buffer, start: number, length: number): void {
    if (this.#sampledBytes >= this.#runEnd && this.#sampledBytes <= this.#uniqueBytes * this.#sampleRate)
      this.#runEnd = this.#sampledBytes + RUN_BYTES;
    this.#uniqueBytes += length;
    // A run ends in mid-chunk, or content with long chunks would be overrepresented.
    const sampleLength = this.#sampleRate >= 1 ? length : Math.min(length, this.#runEnd - this.#sampledBytes);
    if (sampleLength <= 0) return;
    this.#samples.push(Buffer.from(bytes.subarray(start, start + sampleLength)));
    this.#sampledBytes += sampleLength;
  }
}
