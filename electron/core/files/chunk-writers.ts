// The outputs of a `ContentWriter`: directly to a file, or through a codec.
import fs from "node:fs";
import type { Transform } from "node:stream";
import { pipeline } from "node:stream/promises";
import { freeBuffer } from "./buffers.ts";
import type { Codec } from "./codecs.ts";
import { syncFile } from "./durability.ts";

/** A large file is synced while it is being written, which shortens its final sync. */
const WRITE_BEHIND_BYTES = 32 * 1024 * 1024;

export interface ChunkWriter {
  /** Settles when `bytes` can be reused, and after the last chunk when all output is written. */
  writeChunk(bytes: Buffer, isLast: boolean): Promise<void>;
  /** Settles when nothing uses the file descriptor any more. */
  close(): Promise<void>;
}

export class PlainChunkWriter implements ChunkWriter {
  readonly #fd: number;
  #unsyncedBytes = 0;
  #pendingSync: Promise<void> | undefined;

  constructor(fd: number) {
    this.#fd = fd;
  }

  async writeChunk(bytes: Buffer, isLast: boolean): Promise<void> {
    fs.writeFileSync(this.#fd, bytes);
    this.#unsyncedBytes += bytes.length;
    if (isLast) return this.#pendingSync;
    if (this.#unsyncedBytes < WRITE_BEHIND_BYTES) return;
    this.#unsyncedBytes = 0;
    await this.#pendingSync;
    this.#pendingSync = syncFile(this.#fd);
    this.#pendingSync.catch(() => {}); // A later `writeChunk` reports it.
  }

  async close(): Promise<void> {
    await this.#pendingSync?.catch(() => {});
  }
}

export class EncodingChunkWriter implements ChunkWriter {
  readonly #fd: number;
  readonly #codec: Codec;
  #stream: { encoder: Transform; finished: Promise<void> } | undefined;
  /** Resolves, with an error if there was one, when the encoder has consumed the previous chunk. */
  #consumed: Promise<unknown> | undefined;

  constructor(fd: number, codec: Codec) {
    this.#fd = fd;
    this.#codec = codec;
  }

  async writeChunk(bytes: Buffer, isLast: boolean): Promise<void> {
    if (isLast && !this.#stream) {
      const encoded = this.#codec.encodeSync(bytes);
      fs.writeFileSync(this.#fd, encoded);
      return freeBuffer(encoded);
    }
    this.#stream ??= this.#createStream();
    const { encoder, finished } = this.#stream;
    if (await Promise.race([this.#consumed, finished])) await finished;
    // The encoder gets a copy, so that the next chunk is filled while it works on another thread.
    const copy = Buffer.from(bytes);
    this.#consumed = new Promise(resolve => encoder.write(copy, resolve)).then(error => error ?? freeBuffer(copy));
    if (!isLast) return;
    encoder.end();
    await finished;
  }

  async close(): Promise<void> {
    this.#stream?.encoder.destroy();
    await this.#stream?.finished.catch(() => {});
  }

  #createStream(): { encoder: Transform; finished: Promise<void> } {
    const encoder = this.#codec.createEncoder();
    // A file stream would close the caller's descriptor on failure.
    const finished = pipeline(encoder, async chunks => {
      for await (const chunk of chunks) fs.writeFileSync(this.#fd, chunk);
    });
    finished.catch(() => {}); // A later `writeChunk` reports it.
    return { encoder, finished };
  }
}

/** Encodes each chunk as one frame. Two are encoded at a time, while the next chunk is filled. */
export class FrameChunkWriter implements ChunkWriter {
  readonly #output: PlainChunkWriter;
  readonly #encodeFrame: (content: Buffer) => Promise<Buffer>;
  readonly #pendingFrames: Promise<Buffer>[] = [];

  constructor(fd: number, encodeFrame: (content: Buffer) => Promise<Buffer>) {
    this.#output = new PlainChunkWriter(fd);
    this.#encodeFrame = encodeFrame;
  }

  async writeChunk(bytes: Buffer, isLast: boolean): Promise<void> {
    if (this.#pendingFrames.length === 2) await this.#writeOldestFrame(false);
    const copy = Buffer.from(bytes);
    const frame = this.#encodeFrame(copy).finally(() => freeBuffer(copy));
    frame.catch(() => {}); // `#writeOldestFrame` reports it.
    this.#pendingFrames.push(frame);
    while (isLast && this.#pendingFrames.length > 0) await this.#writeOldestFrame(this.#pendingFrames.length === 1);
  }

  close(): Promise<void> {
    return this.#output.close();
  }

  async #writeOldestFrame(isLast: boolean): Promise<void> {
    const [pendingFrame] = this.#pendingFrames.splice(0, 1);
    const frame = await pendingFrame;
    await this.#output.writeChunk(frame, isLast);
    freeBuffer(frame);
  }
}
