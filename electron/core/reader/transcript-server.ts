// Answers the Session screen's requests on a worker thread, which keeps the index of one transcript.
import { Mutex } from "async-mutex";
import type { Request } from "../../../shared/ipc.ts";
import type { ConversationPage, TranscriptOutline } from "../../../shared/transcript.ts";
import type { TranscriptResponses } from "../../../shared/transcript-ipc.ts";
import { AGENTS } from "../agents/registry.ts";
import { toSkipReason } from "../files/errors.ts";
import { openContent } from "../sessions/open-content.ts";
import { listArtifacts } from "./bytes/artifacts.ts";
import { getTurnRank, listRecords, listTurns, previewRecord } from "./bytes/records.ts";
import { createSlices } from "./bytes/slices.ts";
import { readImage, readRows, readRowTexts } from "./conversation/rows.ts";
import { OpenTranscript } from "./open-transcript.ts";
import type { TranscriptSource } from "./source.ts";
import type { IndexedRow } from "./transcript-index.ts";

/** A page waits for this many rows after it, by which its tool calls have their results. */
const LOOKAHEAD_ROW_COUNT = 30;

export type ReaderCall = Exclude<keyof TranscriptResponses, "transcript.export" | "transcript.openLink">;
export type ReaderResponses = Omit<TranscriptResponses, "transcript.outline"> & {
  "transcript.outline": TranscriptOutline;
};
export type ReaderRequest = { [Name in ReaderCall]: { name: Name } & Request<Name> }[ReaderCall];

function getOutline({ source, index, revision, isComplete, error }: OpenTranscript): TranscriptOutline {
  const turns = index.getTurns();
  return {
    ...{ revision, isComplete, error, turnCount: turns.length, recordCount: index.lineCount },
    isStrippable: AGENTS[source.location.agent].stripRules !== undefined,
    keptTurn: turns.find(turn => turn.isKept)?.index,
    slices: createSlices(turns),
  };
}

async function readPage(
  transcript: OpenTranscript,
  { start, limit }: Request<"transcript.rows">,
): Promise<ConversationPage> {
  const { rows } = transcript.index;
  let offset = "row" in start ? start.row : 0;
  if (!("row" in start)) {
    const isReached = (row: IndexedRow): boolean => ("line" in start ? row.line >= start.line : row.turn >= start.turn);
    await transcript.waitUntil(() => transcript.hasAllRows || rows.slice(-1).some(isReached));
    offset = rows.findIndex(isReached);
    if (offset < 0) offset = Math.max(0, rows.length - 1);
  }
  await transcript.waitUntil(() => transcript.hasAllRows || rows.length >= offset + limit + LOOKAHEAD_ROW_COUNT);
  const page = await transcript.read(indexed => readRows(indexed, offset, limit));
  return { offset, rows: page, hasMore: offset + page.length < rows.length };
}

async function handleRequest(transcript: OpenTranscript, request: ReaderRequest): Promise<unknown> {
  const { index } = transcript;
  switch (request.name) {
    case "transcript.outline":
      // A small file is complete by then, so its screen is drawn once.
      await transcript.waitUntil(() => index.lineOffsets[index.lineCount] > 2_000_000);
      return getOutline(transcript);
    case "transcript.rows":
      return readPage(transcript, request);
    case "transcript.texts":
    case "transcript.image":
      await transcript.waitUntil(() => index.rows.length > request.row + LOOKAHEAD_ROW_COUNT);
      return transcript.read<unknown>(indexed =>
        "image" in request ? readImage(indexed, request.row, request.image) : readRowTexts(indexed, request.row),
      );
    case "transcript.artifacts":
      return listArtifacts(transcript.source, request);
  }
  await transcript.waitUntil();
  switch (request.name) {
    case "transcript.turns":
      return listTurns(index, request);
    case "transcript.turnRank":
      return getTurnRank(index, request.turn);
    case "transcript.records":
      return listRecords(index, request);
    case "transcript.preview":
      return transcript.read(indexed => previewRecord(indexed, request.line));
  }
}

export class TranscriptServer {
  readonly #mutex = new Mutex();
  #id: string | undefined;
  #current: OpenTranscript | undefined;
  /** A longer revision of `#current`, which replaces it once it is indexed. */
  #next: OpenTranscript | undefined;

  /** A request without `source` closes the transcript. */
  async serve({ source, request }: { source?: TranscriptSource; request: ReaderRequest }): Promise<unknown> {
    try {
      if (!source) return await this.#mutex.runExclusive(() => void (request.id === this.#id && this.#close()));
      return await handleRequest(await this.#mutex.runExclusive(() => this.#open(request.id, source)), request);
    } catch (error) {
      throw new Error(toSkipReason(error).message);
    }
  }

  #close(): void {
    this.#current?.close();
    this.#next?.close();
    this.#id = this.#current = this.#next = undefined;
  }

  async #open(id: string, source: TranscriptSource): Promise<OpenTranscript> {
    if (id !== this.#id || source.location.path !== this.#current?.source.location.path) this.#close();
    if (this.#next?.isComplete) [this.#current, this.#next] = [this.#next, undefined];
    await using stack = new AsyncDisposableStack();
    const content = stack.use(await openContent(source.location));
    const startIndexing = (): OpenTranscript => {
      stack.move();
      return new OpenTranscript(source, content);
    };
    if (!this.#current || !(await this.#current.isValidFor(content))) {
      this.#close();
      [this.#id, this.#current] = [id, startIndexing()];
    } else if (content.revision !== this.#current.revision && Date.now() >= this.#current.reindexTimeMs) {
      this.#next ??= startIndexing();
    }
    return this.#current;
  }
}
