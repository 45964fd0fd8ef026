import path from "node:path";
import type { Handlers, Request } from "../../../shared/ipc.ts";
import { removeProjectPath } from "../reader/conversation/tool-summary.ts";
import { getTranscriptSource, type TranscriptSource } from "../reader/source.ts";
import type { ReaderCall, ReaderRequest, ReaderResponses } from "../reader/transcript-server.ts";
import { getRootSession } from "../sessions/session.ts";
import type { Catalog } from "./catalog.ts";
import type { Services } from "./services.ts";
import { getRowId } from "./session-rows.ts";
import { WorkerPool } from "./workers/pool.ts";

/** Serves the Session screen on a thread of its own, so that its requests never queue behind a scan or a run. */
export class TranscriptReader {
  readonly #pool = new WorkerPool(1, { isResident: true });
  readonly #catalog: Catalog;
  readonly #getServices: () => Services;

  readonly handlers: Handlers<ReaderCall> = {
    "transcript.outline": async request => ({
      ...(await this.#call("transcript.outline", request)),
      breakdown: this.#catalog.getSession(request.id).summary.breakdown,
    }),
    "transcript.close": async ({ id }) =>
      void (await this.#pool.run("serveTranscript", { request: { name: "transcript.close", id } })),
    "transcript.rows": async request => {
      const page = await this.#call("transcript.rows", request);
      const { project } = this.#catalog.getSession(request.id).summary;
      for (const row of page.rows) {
        row.subagentId &&= this.#findSubagentRowId(request.id, row.subagentId);
        if (row.role === "tool") row.text = removeProjectPath(row.text, project);
      }
      return page;
    },
    "transcript.texts": request => this.#call("transcript.texts", request),
    "transcript.image": request => this.#call("transcript.image", request),
    "transcript.turns": request => this.#call("transcript.turns", request),
    "transcript.turnRank": request => this.#call("transcript.turnRank", request),
    "transcript.records": request => this.#call("transcript.records", request),
    "transcript.preview": request => this.#call("transcript.preview", request),
    "transcript.artifacts": request => this.#call("transcript.artifacts", request),
  };

  constructor(getServices: () => Services, catalog: Catalog) {
    this.#getServices = getServices;
    this.#catalog = catalog;
  }

  /** Starts the thread, which would otherwise delay the first screen. */
  warmUp(): void {
    this.#pool.warmUp("serveTranscript");
  }

  getSource(id: string): TranscriptSource {
    return getTranscriptSource(this.#catalog.getSession(id), this.#getServices().environment);
  }

  exportMarkdown(id: string, target: string): Promise<void> {
    return this.#getServices().pool.run("exportMarkdown", { source: this.getSource(id), target });
  }

  close(): Promise<void> {
    return this.#pool.close();
  }

  async #call<Name extends ReaderCall>(name: Name, request: Request<Name>): Promise<ReaderResponses[Name]> {
    const named = { name, ...request } as unknown as ReaderRequest;
    return (await this.#pool.run("serveTranscript", {
      source: this.getSource(named.id),
      request: named,
    })) as ReaderResponses[Name];
  }

  /** An agent names a subagent by its session id or by its file's name, either of which may be unique only in a family. */
  #findSubagentRowId(id: string, subagentId: string): string | undefined {
    const session = this.#catalog.getSession(id);
    const rootPath = getRootSession(session).path;
    const subagent = this.#catalog.listSessions().find(candidate => {
      const isLinked = candidate.origin?.path === session.path || candidate.path === session.origin?.path;
      if (candidate.path === session.path || (!isLinked && getRootSession(candidate).path !== rootPath)) return false;
      return [candidate.summary.sessionId, path.basename(candidate.activePath, ".jsonl")].includes(subagentId);
    });
    return subagent && getRowId(subagent);
  }
}
