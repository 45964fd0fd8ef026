import { hash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import type { DatabaseSync } from "node:sqlite";
import { brotliDecompressSync } from "node:zlib";
import { openDatabase, runTransaction } from "../../files/sqlite.ts";

export const FIXTURE_DIRECTORY = path.join(import.meta.dirname, "../../../testing/fixtures/langgraph");

/** Unpacks a store that the real LangGraph wrote, and returns its path. */
export function copyFixtureStore(language: "javascript" | "python", directory: string): string {
  const file = path.join(directory, `${language}.db`);
  fs.writeFileSync(file, brotliDecompressSync(fs.readFileSync(path.join(FIXTURE_DIRECTORY, `${language}.db.br`))));
  return file;
}

/** Every row of both tables with its storage classes, in key order. */
export function dumpRows(file: string): string[] {
  using database = openDatabase(file, { readOnly: true });
  return ["checkpoints", "writes"].flatMap(table => {
    const columns = database.prepare("SELECT name FROM pragma_table_info(?)").all(table);
    const items = columns.map(({ name }) => `typeof(${name}) || hex(${name})`).join(" || ' ' || ");
    const rows = database.prepare(`SELECT ${items} AS text FROM ${table}`).all();
    return rows.map(({ text }) => hash("sha1", String(text))).sort();
  });
}

/** Appends chat threads to a store, as LangGraph.js does: each step repeats all earlier messages. */
export class ChatWriter {
  readonly database: DatabaseSync;
  readonly #threads = new Map<string, { headId: string; messages: string[] }>();
  #serial = 0;

  /** `file` must have LangGraph's tables. The busy timeout is that of LangGraph's savers. */
  constructor(file: string) {
    this.database = openDatabase(file, { timeout: 5_000 });
    this.database.exec("PRAGMA synchronous = OFF");
  }

  appendSteps(threadId: string, stepCount: number, messageBytes: number, timeMs = Date.now()): void {
    const insertCheckpoint = this.database.prepare("INSERT INTO checkpoints VALUES (?, '', ?, ?, 'json', ?, ?)");
    const insertWrite = this.database.prepare("INSERT INTO writes VALUES (?, '', ?, 'task', 0, 'messages', 'json', ?)");
    runTransaction(this.database, () => {
      for (let count = 0; count < stepCount; count++) {
        const { headId: parentId, messages = [] } = this.#threads.get(threadId) ?? {};
        const step = messages.length;
        const ticks = (BigInt(timeMs + 12_219_292_800_000) * 10_000n + BigInt(this.#serial++)).toString(16);
        const id = `${ticks.slice(0, 8)}-${ticks.slice(8, 12)}-6${ticks.slice(12)}-8000-000000000000`;
        const content = Array.from({ length: Math.ceil(messageBytes / 64) }, (_, index) =>
          hash("sha256", id + index),
        ).join("");
        messages.push(JSON.stringify({ lc: 1, type: "constructor", id: ["AIMessage"], kwargs: { id, content } }));
        const versions = `"channel_versions":{"messages":${step}},"versions_seen":{"model":{"branch:to:model":${step}}}`;
        const checkpoint = `{"v":4,"id":"${id}","channel_values":{"messages":[${messages}]},${versions}}`;
        const metadata = JSON.stringify({ source: "loop", step, parents: {} });
        if (parentId) insertWrite.run(threadId, parentId, Buffer.from(`[${messages.at(-1)}]`));
        insertCheckpoint.run(threadId, id, parentId ?? null, Buffer.from(checkpoint), Buffer.from(metadata));
        this.#threads.set(threadId, { headId: id, messages });
      }
    });
  }

  [Symbol.dispose](): void {
    this.database.close();
  }
}
