// The worker task that reads a hit's passage from its transcript, for the snippet and the exact message.
import type { HitDetails } from "../../../../shared/search-ipc.ts";
import { acquireBuffer } from "../../files/buffers.ts";
import { LINE_FEED } from "../../json/tokens.ts";
import type { Content, ProgressCallback } from "../../model/content.ts";
import type { Message } from "../../model/message.ts";
import type { WorkerContext } from "../../model/worker.ts";
import { openContent } from "../../sessions/open-content.ts";
import { readIndex } from "./database.ts";
import { findLastPassage, isFirstMessage, type Passage, readSearchableMessages } from "./passages.ts";
import { createSnippet } from "./snippet.ts";
import type { Source } from "./source.ts";
import type { Term } from "./tokens.ts";

async function findLineOffset(content: Content, line: number, onProgress: ProgressCallback): Promise<number> {
  using pooled = acquireBuffer();
  await using reader = content.open(onProgress);
  let offset = 0;
  for (let remainingLines = line; remainingLines > 0;) {
    const chunk = pooled.buffer.subarray(0, await reader.read(pooled.buffer));
    if (chunk.length === 0) break;
    let lineStart = 0;
    for (; remainingLines > 0; remainingLines--) {
      lineStart = chunk.indexOf(LINE_FEED, lineStart) + 1;
      if (lineStart === 0) break;
    }
    offset += remainingLines === 0 ? lineStart : chunk.length;
  }
  return offset;
}

async function readPassage(source: Source, passage: Passage, onProgress: ProgressCallback): Promise<Message[]> {
  await using content = await openContent(source);
  const readFrom = async (offset: number): Promise<Message[] | undefined> => {
    const messages: Message[] = [];
    for await (const message of readSearchableMessages(source, content, { ...passage, offset }, onProgress)) {
      if (message.position.line > passage.lastLine || (!messages[0] && !isFirstMessage(message, passage))) break;
      messages.push(message);
    }
    return messages[0] && messages;
  };
  // After a strip or its undo, only the line is still right.
  const messages =
    (await readFrom(passage.offset)) ?? (await readFrom(await findLineOffset(content, passage.line, onProgress)));
  return messages ?? [];
}

export interface HitRequest {
  directory: string;
  source: Source;
  passageId: number;
  terms: Term[];
}

/** The snippet is empty if the transcript has changed since it was indexed, or can no longer be read. */
export async function readHit(
  { directory, source, passageId, terms }: HitRequest,
  { onProgress }: WorkerContext,
): Promise<HitDetails> {
  const passage = readIndex(directory, database => findLastPassage(database, passageId, passageId));
  if (!passage) return { turn: 1, snippet: createSnippet(source.title, terms)?.parts ?? [] };
  let details: HitDetails = { turn: Math.max(1, passage.promptCount), line: passage.line, snippet: [] };
  let termCount = 0;
  const messages = await readPassage(source, passage, onProgress).catch(() => {
    onProgress(0);
    return [];
  });
  for (const { text, position } of messages) {
    const snippet = createSnippet(text, terms);
    if (!snippet || snippet.termCount <= termCount) continue;
    termCount = snippet.termCount;
    details = { ...details, line: position.line, snippet: snippet.parts };
  }
  return details;
}
