import { randomUUID } from "node:crypto";
import { Mutex } from "async-mutex";
import type { ThreadCursor, ThreadPage, ThreadSummary } from "../../../shared/threads.ts";

const PAGE_SIZE = 500;

/** What a store can report about a thread without reading a checkpoint. */
export interface ThreadMarker {
  threadId: string;
  /** Changes whenever the thread does. */
  revision: string;
  updatedAt: number;
}

export interface ThreadIndex<Marker extends ThreadMarker> {
  listMarkers(): Promise<Marker[]>;
  /** May summarize only a non-empty prefix of `markers`. */
  summarizeThreads(markers: Marker[]): Promise<ThreadSummary[]>;
}

/** Caches the summaries of a store's threads, and returns their changes in pages, newest thread first. */
export class ThreadList<Marker extends ThreadMarker> {
  readonly #index: ThreadIndex<Marker>;
  readonly #listId = randomUUID();
  readonly #mutex = new Mutex();
  /** Ordered by `revision`. A removed thread has no `summary`. */
  readonly #entries = new Map<string, { revision: number; markerRevision?: string; summary?: ThreadSummary }>();
  /** Changed threads that are not summarized yet. */
  #backlog: Marker[] = [];
  #revision = 0;

  constructor(index: ThreadIndex<Marker>) {
    this.#index = index;
  }

  async getPage(cursor: ThreadCursor | undefined): Promise<ThreadPage> {
    const knownRevision = cursor?.listId === this.#listId ? cursor.revision : 0;
    if (knownRevision === this.#revision || knownRevision === 0)
      await this.#mutex.runExclusive(() => this.#refreshEntries());
    const changes = [...this.#entries].filter(([, { revision }]) => revision > knownRevision);
    const page = changes.slice(0, PAGE_SIZE);
    return {
      cursor: { listId: this.#listId, revision: page.at(-1)?.[1].revision ?? knownRevision },
      threads: page.flatMap(([, { summary }]) => summary ?? []),
      removedIds: page.flatMap(([threadId, { summary }]) => (summary ? [] : threadId)),
      remainingCount: changes.length - page.length + this.#backlog.length,
    };
  }

  async #refreshEntries(): Promise<void> {
    if (this.#backlog.length === 0) {
      const markers = await this.#index.listMarkers();
      const presentIds = new Set(markers.map(({ threadId }) => threadId));
      for (const [id, { summary }] of [...this.#entries]) if (summary && !presentIds.has(id)) this.#setEntry(id);
      this.#backlog = markers
        .filter(({ threadId, revision }) => this.#entries.get(threadId)?.markerRevision !== revision)
        .sort((a, b) => b.updatedAt - a.updatedAt);
    }
    if (this.#backlog.length === 0) return;
    const summaries = await this.#index.summarizeThreads(this.#backlog.slice(0, PAGE_SIZE));
    for (const [index, { threadId, revision }] of this.#backlog.splice(0, summaries.length).entries()) {
      this.#setEntry(threadId, revision, summaries[index]);
    }
  }

  #setEntry(threadId: string, markerRevision?: string, summary?: ThreadSummary): void {
    this.#entries.delete(threadId);
    this.#entries.set(threadId, { revision: ++this.#revision, markerRevision, summary });
  }
}
