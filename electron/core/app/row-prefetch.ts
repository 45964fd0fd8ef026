import { setTimeout } from "node:timers/promises";
import type { SessionRow } from "../../../shared/sessions.ts";
import type { Session } from "../model/session.ts";
import { createSnapshot, findAllOpenSessions } from "../runs/snapshot.ts";
import { scanStore } from "../sessions/scan.ts";
import type { Services } from "./services.ts";
import { createBaseRow } from "./session-rows.ts";

/** More than a window shows. */
const SESSION_LIMIT = 40;
/** The page renders nothing until the rows arrive or this elapses. */
const TIMEOUT_MS = 200;

/** Scans the first sessions while the page loads, so that its first render has rows. */
export class RowPrefetch {
  readonly #rows: [Session, SessionRow][] = [];
  readonly #abortController = new AbortController();
  readonly #finished: Promise<void>;

  constructor(services: Services) {
    services.pool.warmUp("scanFiles", 1);
    this.#finished = this.#scan(services).catch(() => {}); // The full scan reports a failure.
  }

  /** Ends the scan, and returns its rows. A later call returns none. */
  async takeRows(): Promise<[Session, SessionRow][]> {
    await Promise.race([this.#finished, setTimeout(TIMEOUT_MS)]);
    this.cancel();
    return this.#rows.splice(0);
  }

  cancel(): void {
    this.#abortController.abort();
  }

  async #scan(services: Services): Promise<void> {
    const { signal } = this.#abortController;
    const snapshot = createSnapshot([], await findAllOpenSessions([], services.environment), services);
    await scanStore(services.listDirectories(), {
      ...services,
      signal,
      sessionLimit: SESSION_LIMIT,
      onSession: session => signal.aborted || this.#rows.push([session, createBaseRow(session, snapshot)]),
    });
  }
}
