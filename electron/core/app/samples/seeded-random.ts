import { createCipheriv, createHash } from "node:crypto";

/** A seeded generator whose bytes are as incompressible as ciphertext. */
export class SeededRandom {
  readonly #stream: ReturnType<typeof createCipheriv>;
  #state: number;

  constructor(seed: number) {
    const key = createHash("sha256").update(String(seed)).digest();
    this.#stream = createCipheriv("aes-256-ctr", key, Buffer.alloc(16));
    this.#state = key.readUInt32LE();
  }

  /** Returns a uniform number in [0, 1). */
  next(): number {
    this.#state = (Math.imul(this.#state, 1_664_525) + 1_013_904_223) >>> 0;
    return this.#state / 2 ** 32;
  }

  /** Returns a log-uniform integer from `min` to `max`. */
  nextSize(min: number, max: number): number {
    return Math.round(min * (max / min) ** this.next());
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[Math.floor(this.next() * items.length)];
  }

  nextBytes(byteCount: number, encoding: "hex" | "base64"): string {
    return this.#stream.update(Buffer.alloc(byteCount)).toString(encoding);
  }
}
