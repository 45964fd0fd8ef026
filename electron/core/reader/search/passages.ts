// A passage is the unit that is ranked: the prompt and answers of one turn, or a part of a long turn.
import type { DatabaseSync } from "node:sqlite";
import { crc32 } from "node:zlib";
import { AGENTS } from "../../agents/registry.ts";
import type { Content, ProgressCallback } from "../../model/content.ts";
import type { Message, Position } from "../../model/message.ts";
import type { SessionLocation } from "../../model/session.ts";

/** These two bound what is read for a snippet. */
const MAX_PASSAGE_LENGTH = 16_000;
const MAX_PASSAGE_BYTES = 1024 * 1024;
/** Bounds the memory that one pasted log uses. */
const MAX_MESSAGE_BYTES = 16 * 1024 * 1024;

/** A row of the table `passages`. Its position is that of its first message. A strip changes `offset`, but no line. */
export interface Passage extends Position {
  lastLine: number;
  /** The number of prompts up to its end. */
  promptCount: number;
  /** Of its first message's text. */
  checksum: number;
}

export async function* readSearchableMessages(
  { agent }: SessionLocation,
  content: Content,
  from: Position | undefined,
  onProgress: ProgressCallback,
): AsyncGenerator<Message> {
  const options = { roles: ["user", "assistant"] as const, maxTextBytes: MAX_MESSAGE_BYTES, onProgress };
  yield* AGENTS[agent].readMessages(content, from, options);
}

export const isFirstMessage = ({ position, text }: Message, passage: Passage): boolean =>
  position.line === passage.line && crc32(text) === passage.checksum;

/** The last passage whose id is in the inclusive range. */
export const findLastPassage = (
  database: DatabaseSync,
  firstId: number,
  lastId: number,
): (Passage & { id: number }) | undefined =>
  database.prepare("SELECT * FROM passages WHERE id BETWEEN ? AND ? ORDER BY id DESC LIMIT 1").get(firstId, lastId) as
    | (Passage & { id: number })
    | undefined;

/** Groups messages into passages. A line is never split between two. */
export class PassageBuilder {
  readonly #onPassage: (passage: Passage, texts: string[]) => void;
  #promptCount: number;
  #current: { passage: Passage; texts: string[]; length: number } | undefined;

  /** `promptCount` is the number of prompts before the first message. */
  constructor(promptCount: number, onPassage: (passage: Passage, texts: string[]) => void) {
    this.#promptCount = promptCount;
    this.#onPassage = onPassage;
  }

  add({ role, text, position }: Message): void {
    const current = this.#current;
    if (current && position.line !== current.passage.lastLine) {
      const isFull =
        current.length >= MAX_PASSAGE_LENGTH || position.offset - current.passage.offset >= MAX_PASSAGE_BYTES;
      if (role === "user" || isFull) this.flush();
    }
    if (!this.#current) {
      if (role === "user") this.#promptCount++;
      const passage = { ...position, lastLine: position.line, promptCount: this.#promptCount, checksum: crc32(text) };
      this.#current = { passage, texts: [], length: 0 };
    }
    this.#current.passage.lastLine = position.line;
    this.#current.texts.push(text);
    this.#current.length += text.length;
  }

  flush(): void {
    const current = this.#current;
    this.#current = undefined;
    if (current) this.#onPassage(current.passage, current.texts);
  }
}
