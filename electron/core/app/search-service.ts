import { getErrorMessage } from "../../../shared/format.ts";
import type { HitDetails, IndexStatus, SearchResponses } from "../../../shared/search-ipc.ts";
import type { Session } from "../model/session.ts";
import { SearchIndex } from "../reader/search/search-index.ts";
import { parseQuery } from "../reader/search/tokens.ts";
import type { CatalogListener } from "./catalog.ts";
import { WorkerPool } from "./workers/pool.ts";

/** Keeps the search index up to date while no scan or run is in progress, and serves the page's queries. */
export class SearchService implements CatalogListener {
  readonly #getDataDirectory: () => string;
  /** A thread each, so that the first hits of a query wait for nothing else, and a run waits for none of them. */
  readonly #pools = { update: new WorkerPool(1), preview: new WorkerPool(1), details: new WorkerPool(1) };
  #sessionsByPath = new Map<string, Session>();
  #rowIds = new Map<Session, string>();
  #status: IndexStatus = { isUpdating: true, problems: [] };
  #updateController = new AbortController();
  #lastUpdate: Promise<void> = Promise.resolve();
  #lastQuery = { query: "", hitController: new AbortController() };

  constructor(getDataDirectory: () => string) {
    this.#getDataDirectory = getDataDirectory;
  }

  onBusy(): void {
    this.#updateController.abort();
    this.#status = { isUpdating: true, problems: [] };
  }

  onIdle(sessions: ReadonlyMap<string, Session>): void {
    this.#sessionsByPath = new Map(sessions.values().map(session => [session.path, session]));
    this.#rowIds = new Map(sessions.entries().map(([id, session]) => [session, id]));
    this.#startUpdate(false);
  }

  async search(query: string, isPreview: boolean): Promise<SearchResponses["search.query"]> {
    if (query !== this.#lastQuery.query) {
      this.#lastQuery.hitController.abort();
      this.#lastQuery = { query, hitController: new AbortController() };
    }
    // From before the query, since an update that ends during it may have added hits.
    const [status, rowIds] = [this.#status, this.#rowIds];
    const indexHits = await this.#openIndex(isPreview ? "preview" : "details").query(
      { terms: parseQuery(query, true), isPreview },
      this.#sessionsByPath,
    );
    if (!indexHits && status === this.#status && !status.isUpdating && status.problems.every(problem => problem.path)) {
      this.#startUpdate(true);
      return { hits: [], status: this.#status };
    }
    const hits = (indexHits ?? []).flatMap(({ session, passageId }) => {
      const id = rowIds.get(session);
      return id ? { id, passageId } : [];
    });
    return { hits, status };
  }

  readHit(session: Session, passageId: number, query: string): Promise<HitDetails> {
    const { signal } = this.#lastQuery.hitController;
    return this.#openIndex("details").readHit(session, passageId, parseQuery(query, true), signal);
  }

  /** Settles once a cancelled update has stopped writing. */
  waitForUpdate(): Promise<void> {
    return this.#lastUpdate;
  }

  /** An update that is terminated loses only its open transaction. */
  async close(): Promise<void> {
    this.onBusy();
    this.#lastQuery.hitController.abort();
    await Promise.all(Object.values(this.#pools).map(pool => pool.close()));
  }

  #openIndex(purpose: "update" | "preview" | "details"): SearchIndex {
    return new SearchIndex(this.#getDataDirectory(), this.#pools[purpose]);
  }

  #startUpdate(shouldRebuild: boolean): void {
    this.onBusy();
    this.#updateController = new AbortController();
    const { signal } = this.#updateController;
    const setStatus = (status: IndexStatus): void => {
      if (!signal.aborted) this.#status = status;
    };
    const onProgress = (doneBytes: number, totalBytes: number): void =>
      setStatus({ isUpdating: true, progress: doneBytes / Math.max(1, totalBytes), problems: [] });
    const [index, sessions] = [this.#openIndex("update"), [...this.#sessionsByPath.values()]];
    this.#lastUpdate = this.#lastUpdate
      .then(() => index.update(sessions, { signal, shouldRebuild, onProgress }))
      .catch(error => [{ path: "", message: getErrorMessage(error) }])
      .then(problems => setStatus({ isUpdating: false, problems }));
  }
}
