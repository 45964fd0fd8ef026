// Reads the rows of the Conversation view from the lines that the index names.
import type { ConversationRow, RowTexts } from "../../../../shared/transcript.ts";
import { readExactly } from "../../files/content-reader.ts";
import { SourceFile } from "../../files/source-file.ts";
import type { MessageOptions } from "../../model/agent.ts";
import type { Content } from "../../model/content.ts";
import type { Message } from "../../model/message.ts";
import { readMessages, type TranscriptSource } from "../source.ts";
import type { IndexedRow, MessageReference, TranscriptIndex } from "../transcript-index.ts";
import { summarizeArguments } from "./tool-summary.ts";

const PAGE_LIMITS = { maxTextBytes: 32_000, maxToolBytes: 4_000 };
const MAX_EXPANDED_BYTES = 1_000_000;
const MAX_IMAGE_BYTES = 32_000_000;

export interface IndexedContent {
  source: TranscriptSource;
  index: TranscriptIndex;
  content: Content;
}

/** Reads the messages of `references`, which are in file order. */
async function readReferences(
  { source, index, content }: IndexedContent,
  references: MessageReference[],
  options: MessageOptions,
): Promise<Message[]> {
  const messages: Message[] = [];
  if (references.length === 0) return messages;
  let [line, ordinal] = [-1, 0];
  for await (const message of readMessages(source, content, index.getPosition(references[0].line), options)) {
    ordinal = message.position.line === line ? ordinal + 1 : 0;
    line = message.position.line;
    const expected = references[messages.length];
    if (line > expected.line) break;
    if (line === expected.line && ordinal === expected.ordinal) messages.push(message);
    if (messages.length === references.length) return messages;
  }
  throw new Error(`Line ${references[messages.length].line + 1} changed after it was indexed.`);
}

export async function readRows(indexed: IndexedContent, offset: number, limit: number): Promise<ConversationRow[]> {
  const rows = indexed.index.rows.slice(offset, offset + limit);
  const messages = await readReferences(indexed, rows, PAGE_LIMITS);
  return rows.map(({ line, turn, result }, rowIndex) => {
    const { role, text, tool, images, isTruncated, timestampMs, isCompaction, subagentId } = messages[rowIndex];
    return {
      ...{ index: offset + rowIndex, line, turn, role, isTruncated, timestampMs, isCompaction },
      text: tool ? summarizeArguments(text) : text,
      toolName: tool?.name,
      isError: tool?.isError || result?.isError,
      imageCount: (images?.length ?? 0) + (result?.imageCount ?? 0),
      subagentId: result?.subagentId ?? subagentId,
    };
  });
}

function readRowMessages(indexed: IndexedContent, rowIndex: number, options: MessageOptions): Promise<Message[]> {
  const row: IndexedRow | undefined = indexed.index.rows[rowIndex];
  if (!row) throw new Error(`The conversation has no row ${rowIndex}.`);
  return readReferences(indexed, row.result ? [row, row.result] : [row], options);
}

export async function readRowTexts(indexed: IndexedContent, rowIndex: number): Promise<RowTexts> {
  const messages = await readRowMessages(indexed, rowIndex, { maxTextBytes: MAX_EXPANDED_BYTES });
  return Object.fromEntries(
    messages.map(({ tool, text, isTruncated }) => [
      tool?.type === "result" ? "result" : "message",
      { text, isTruncated },
    ]),
  );
}

function assertImageSize(byteCount: number): void {
  if (byteCount > MAX_IMAGE_BYTES) throw new Error("The image is larger than 32 MB.");
}

export async function readImage(
  indexed: IndexedContent,
  rowIndex: number,
  imageIndex: number,
): Promise<Uint8Array<ArrayBuffer>> {
  const { location, environment } = indexed.source;
  const images = { agentDirectory: location.agentDirectory, environment };
  const messages = await readRowMessages(indexed, rowIndex, { maxTextBytes: 1_000, images });
  const image = messages.flatMap(message => message.images ?? [])[imageIndex];
  if (image?.data) {
    assertImageSize(Buffer.byteLength(image.data, "base64"));
    return new Uint8Array(Buffer.from(image.data, "base64"));
  }
  if (!image?.path) throw new Error("The image is not stored with the session.");
  await using file = new SourceFile(image.path);
  assertImageSize(file.size);
  return new Uint8Array(readExactly(file.fd, Buffer.allocUnsafe(file.size), 0));
}
