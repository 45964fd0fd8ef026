import { sumBy } from "../../../../shared/collections.ts";
import type { HitDetails } from "../../../../shared/search-ipc.ts";
import type { FileProblem } from "../../../../shared/sessions.ts";
import { getErrorCode, toSkipReason } from "../../files/errors.ts";
import { yieldToEventLoop } from "../../files/event-loop.ts";
import type { Session } from "../../model/session.ts";
import type { TaskRunner } from "../../model/worker.ts";
import { Batcher } from "../../sessions/batcher.ts";
import { getRootSession } from "../../sessions/session.ts";
import { getSearchDirectory } from "./database.ts";
import type { indexSessions } from "./index-sessions.ts";
import type { IndexHit, IndexQuery, queryIndex } from "./query.ts";
import type { readHit } from "./read-hit.ts";
import type { purgeIndex, reconcileIndex } from "./reconcile.ts";
import { createSource, isSearchable, type Source } from "./source.ts";
import type { Term } from "./tokens.ts";

type Pool = TaskRunner<{
  reconcileIndex: typeof reconcileIndex;
  indexSessions: typeof indexSessions;
  purgeIndex: typeof purgeIndex;
  queryIndex: typeof queryIndex;
  readHit: typeof readHit;
}>;

export interface UpdateOptions {
  signal?: AbortSignal;
  /** Discards the index first. */
  shouldRebuild?: boolean;
  /** Only follows moves and deletions, and reads no transcript. */
  skipsReading?: boolean;
  /** In stored bytes of the sessions that have to be read. */
  onProgress?: (doneBytes: number, totalBytes: number) => void;
}

export interface SessionHit {
  session: Session;
  passageId: number;
}

/** One session can have several files, such as a backup or a revert. Its best hit is selected, from a live file if any. */
function selectSessionHits(hits: IndexHit[], sessionsByPath: ReadonlyMap<string, Session>): SessionHit[] {
  const selected = new Map<string, SessionHit>();
  for (const { path, passageId } of hits) {
    const session = sessionsByPath.get(path);
    if (!session) continue;
    const key = `${getRootSession(session).activePath}\0${session.summary.sessionId || path}`;
    const previous = selected.get(key)?.session;
    if (!previous || (previous.isArchived && !session.isArchived)) selected.set(key, { session, passageId });
  }
  return [...selected.values()];
}

class CorruptIndexError extends Error {}

function requireIntact<Result>(result: Result | undefined): Result {
  if (result === undefined) throw new CorruptIndexError("The search index is corrupt, also after a rebuild.");
  return result;
}

/** The search index of one data directory. All of its work runs on `pool`. */
export class SearchIndex {
  readonly #directory: string;
  readonly #pool: Pool;

  constructor(dataDirectory: string, pool: Pool) {
    this.#directory = getSearchDirectory(dataDirectory);
    this.#pool = pool;
  }

  /** Synchronizes the index with `sessions`. Returns the files that could not be read. Throws if it cannot be written. */
  async update(sessions: readonly Session[], options: UpdateOptions = {}): Promise<FileProblem[]> {
    // Oldest first, so that a higher id means a later session.
    const searchable = sessions.filter(isSearchable).sort((a, b) => a.state.mtimeMs - b.state.mtimeMs);
    try {
      return await this.#update(searchable, options);
    } catch (error) {
      if (!(error instanceof CorruptIndexError)) throw error;
      return await this.#update(searchable, options);
    }
  }

  /** The hits among `sessionsByPath`, best first, or `undefined` if the index is missing or corrupt. */
  async query(query: IndexQuery, sessionsByPath: ReadonlyMap<string, Session>): Promise<SessionHit[] | undefined> {
    const hits = await this.#pool.run("queryIndex", { directory: this.#directory, ...query });
    return hits && selectSessionHits(hits, sessionsByPath);
  }

  readHit(session: Session, passageId: number, terms: Term[], signal?: AbortSignal): Promise<HitDetails> {
    const input = { directory: this.#directory, source: createSource(session), passageId, terms };
    return this.#pool.run("readHit", input, { signal });
  }

  async #update(sessions: Session[], options: UpdateOptions): Promise<FileProblem[]> {
    const { signal, shouldRebuild, skipsReading, onProgress } = options;
    const directory = this.#directory;
    const sources: Source[] = [];
    for (const session of sessions) {
      await yieldToEventLoop();
      sources.push(createSource(session));
    }
    const outdated = requireIntact(
      await this.#pool.run("reconcileIndex", { directory, sources, shouldRebuild }, { signal }),
    );
    const runPurge = async (isForced: boolean): Promise<unknown> =>
      requireIntact(await this.#pool.run("purgeIndex", { directory, isForced }, { signal }));
    await runPurge(false);
    if (skipsReading || outdated.length === 0) return [];

    const batches: Source[][] = [];
    const batcher = new Batcher<Source>(batch => batches.push(batch));
    for (const index of outdated) batcher.add(sources[index], sessions[index].state.size);
    batcher.flush();
    const totalBytes = sumBy(outdated, index => sessions[index].state.size);
    const problems: FileProblem[] = [];
    let doneBytes = 0;
    const addProgress = (byteCount: number): void => {
      doneBytes += byteCount;
      onProgress?.(Math.min(doneBytes, totalBytes), totalBytes);
    };
    addProgress(0);
    for (const batch of batches) problems.push(...(await this.#indexBatch(batch, signal, addProgress)));
    await runPurge(outdated.length > sources.length / 2);
    return problems;
  }

  /** If a worker runs out of memory, its files are read again one at a time, so that only the cause fails. */
  async #indexBatch(
    sources: Source[],
    signal: AbortSignal | undefined,
    onProgress: (byteCount: number) => void,
  ): Promise<FileProblem[]> {
    try {
      const input = { directory: this.#directory, sources };
      return requireIntact(await this.#pool.run("indexSessions", input, { signal, onProgress }));
    } catch (error) {
      if (getErrorCode(error) !== "ERR_WORKER_OUT_OF_MEMORY") throw error;
      if (sources.length === 1) return [{ path: sources[0].path, message: toSkipReason(error).message }];
      const problems: FileProblem[] = [];
      for (const source of sources) problems.push(...(await this.#indexBatch([source], signal, onProgress)));
      return problems;
    }
  }
}
