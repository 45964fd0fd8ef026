import { createHash, type Hash } from "node:crypto";
import { crc32 } from "node:zlib";

/** Sums the bytes of a stream from offset `start` up to `end`. */
export class Digest {
  /** The length of the whole stream so far. */
  length = 0;
  checksum = 0;
  readonly #start: number;
  readonly #end: number;
  readonly #hash: Hash | undefined;

  /** SHA-256 takes three times as long as the CRC-32, so it is computed only on request. */
  constructor({ start = 0, end = Number.POSITIVE_INFINITY, sha256 = false } = {}) {
    this.#start = start;
    this.#end = end;
    this.#hash = sha256 ? createHash("sha256") : undefined;
  }

  readonly update = (bytes: Buffer): void => {
    const range = bytes.subarray(Math.max(0, this.#start - this.length), Math.max(0, this.#end - this.length));
    this.length += bytes.length;
    if (range.length === 0) return;
    this.checksum = crc32(range, this.checksum);
    this.#hash?.update(range);
  };

  get sha256(): string | undefined {
    return this.#hash?.copy().digest("hex");
  }
}
