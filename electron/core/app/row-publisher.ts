import { splitIntoChunks } from "../../../shared/collections.ts";
import type { SessionRow } from "../../../shared/sessions.ts";
import type { WorkspaceEvents } from "../../../shared/workspace-ipc.ts";
import type { Session } from "../model/session.ts";

export type EmitEvent = <Name extends keyof WorkspaceEvents>(name: Name, payload: WorkspaceEvents[Name]) => void;

/** Creating and sending this many rows takes about one frame. */
export const ROWS_PER_EVENT = 200;

/** Sends rows to the page, and maps the id of each to its session. */
export class RowPublisher {
  readonly sessions = new Map<string, Session>();
  readonly #emit: EmitEvent;

  constructor(emit: EmitEvent) {
    this.#emit = emit;
  }

  send(entries: [Session, SessionRow][]): SessionRow[] {
    for (const [session, row] of entries) this.sessions.set(row.id, session);
    const rows = entries.map(([, row]) => row);
    if (rows.length > 0) this.#emit("rows", { rows, removed: [] });
    return rows;
  }

  remove(ids: Iterable<string>): void {
    for (const removed of splitIntoChunks([...ids], ROWS_PER_EVENT)) {
      for (const id of removed) this.sessions.delete(id);
      this.#emit("rows", { rows: [], removed });
    }
  }
}
