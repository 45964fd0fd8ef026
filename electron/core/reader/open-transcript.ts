// One revision of a transcript. It is indexed in the background, and answers for the part that is indexed.
import { setImmediate, setTimeout } from "node:timers/promises";
import { AGENTS } from "../agents/registry.ts";
import { CancelledError, toSkipReason } from "../files/errors.ts";
import type { Content } from "../model/content.ts";
import { openContent } from "../sessions/open-content.ts";
import { createCacheFiller, readBytes, replaceOpen, withChunkCache } from "./chunk-cache.ts";
import type { IndexedContent } from "./conversation/rows.ts";
import { readMessages, type TranscriptSource } from "./source.ts";
import { TranscriptIndex } from "./transcript-index.ts";

const LABEL_BYTES = 160;
const TAIL_BYTES = 1_024;

async function readTail(content: Content, length: number): Promise<Buffer> {
  await using reader = content.open();
  await reader.skip(Math.max(0, length - TAIL_BYTES));
  return await readBytes(reader, Math.min(length, TAIL_BYTES));
}

export class OpenTranscript {
  readonly source: TranscriptSource;
  readonly revision: string;
  readonly index = new TranscriptIndex();
  /** Every line and row is in `index`. What a strip removes may still be missing. */
  hasAllRows = false;
  isComplete = false;
  /** Why indexing ended early. */
  error: string | undefined;
  /** Indexing a newer revision waits until then, so that a live session uses at most a quarter of a core. */
  reindexTimeMs = Number.POSITIVE_INFINITY;
  readonly #size: number;
  readonly #chunks = new Map<number, Buffer>();
  readonly #abortController = new AbortController();
  #progress = Promise.withResolvers<void>();
  #tail: Buffer | undefined;
  #activeReadCount = 0;

  /** Disposes of `content` when indexing ends, so that no file remains open during a strip or an archive. */
  constructor(source: TranscriptSource, content: Content & AsyncDisposable) {
    this.source = source;
    this.revision = content.revision;
    this.#size = content.size;
    const startTimeMs = Date.now();
    this.#buildIndex(content)
      .catch(error => {
        this.error = toSkipReason(error).message;
      })
      .finally(() => {
        this.hasAllRows = this.isComplete = true;
        this.reindexTimeMs = Date.now() + 3 * (Date.now() - startTimeMs);
        this.#progress.resolve();
      });
  }

  close(): void {
    this.#abortController.abort(new CancelledError("The session was closed."));
  }

  /** Waits until `isReady` returns true or indexing has ended. */
  async waitUntil(isReady: () => boolean = () => false): Promise<void> {
    while (!this.isComplete && !isReady()) await this.#progress.promise;
    this.#abortController.signal.throwIfAborted();
  }

  /** Whether the index's offsets are valid for `content`: it is the same revision, or that one with lines appended. */
  async isValidFor(content: Content): Promise<boolean> {
    if (content.revision === this.revision) return true;
    return content.size >= this.#size && this.#tail?.equals(await readTail(content, this.#size)) === true;
  }

  async read<Value>(readValue: (indexed: IndexedContent) => Promise<Value>): Promise<Value> {
    this.#activeReadCount++;
    try {
      await using content = await openContent(this.source.location);
      if (!(await this.isValidFor(content))) throw new Error("The session changed while it was being read.");
      return await readValue({
        source: this.source,
        index: this.index,
        content: withChunkCache(content, this.#chunks),
      });
    } finally {
      this.#activeReadCount--;
    }
  }

  async #buildIndex(opened: Content & AsyncDisposable): Promise<void> {
    await using stored = opened;
    const { source, index } = this;
    if (!stored.isCompressed) this.#tail = await readTail(stored, stored.size);
    const content = this.#yieldBeforeReads(stored);
    const options = { maxTextBytes: LABEL_BYTES, onRecord: index.addRecord.bind(index) };
    for await (const message of readMessages(source, content, undefined, options)) index.addMessage(message);
    if (index.rows.length === 0 && source.scanError) throw new Error(source.scanError);
    this.hasAllRows = true;
    const traits = await AGENTS[source.location.agent].stripRules?.inspectLines(content);
    if (traits) index.addTraits(traits);
  }

  /** For a pass from the start. It lets the thread answer requests between reads, and yields to those that are reading. */
  #yieldBeforeReads(content: Content): Content {
    return replaceOpen(content, () => {
      const reader = content.open();
      const fillCache = content.isCompressed ? createCacheFiller(this.#chunks) : undefined;
      return {
        read: async target => {
          this.#progress.resolve();
          this.#progress = Promise.withResolvers();
          await setImmediate();
          while (this.#activeReadCount > 0) await setTimeout(2);
          this.#abortController.signal.throwIfAborted();
          const byteCount = await reader.read(target);
          fillCache?.(target.subarray(0, byteCount));
          return byteCount;
        },
        skip: byteCount => reader.skip(byteCount),
        [Symbol.asyncDispose]: () => reader[Symbol.asyncDispose](),
      };
    });
  }
}
