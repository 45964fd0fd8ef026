// What every agent's `readMessages` shares: streaming, seeking, and decoding no more than the caller asked for.
import type { Shape } from "../json/shape.ts";
import type { Span } from "../json/span.ts";
import { getText, isString } from "../json/values.ts";
import type { MessageOptions } from "../model/agent.ts";
import type { Content } from "../model/content.ts";
import type { Message, MessageImage, Position } from "../model/message.ts";
import { type Line, visitChunks } from "./lines.ts";

/** A string span is decoded, any other span is taken as JSON, and a string is taken as it is. */
type TextPart = Span | string | undefined;
type MessageFields = Pick<Message, "tool" | "isCompaction" | "images" | "subagentId">;

/** Collects the messages of the line being visited. */
export class MessageSink {
  readonly options: MessageOptions;
  /** The bytes that the line's spans refer to. */
  bytes: Buffer = Buffer.alloc(0);
  position: Position = { offset: 0, line: 0 };
  readonly messages: Message[] = [];
  #root: Span | undefined;

  constructor(options: MessageOptions) {
    this.options = options;
  }

  startLine({ scanner, root, offset, index, length }: Line, from: Position): void {
    this.bytes = scanner.bytes;
    this.position = { offset: from.offset + offset, line: from.line + index };
    this.#root = root;
    this.options.onRecord?.({ position: this.position, length, type: getRecordType(this.bytes, root) });
  }

  /** Whether the caller asked for `role`. `add` checks it too, so this only saves work. */
  isIncluded(role: Message["role"]): boolean {
    return this.options.roles?.includes(role) ?? true;
  }

  /** Adds a message whose text is `parts`, joined by blank lines. One with blank text and no `fields` is dropped. */
  add(role: Message["role"], parts: TextPart | TextPart[], fields: MessageFields = {}): void {
    if (!this.isIncluded(role)) return;
    const { bytes } = this;
    const { maxTextBytes = Number.POSITIVE_INFINITY, maxToolBytes = maxTextBytes } = this.options;
    let remainingBytes = role === "tool" ? maxToolBytes : maxTextBytes;
    const texts: string[] = [];
    for (const part of Array.isArray(parts) ? parts : [parts]) {
      if (!part) continue;
      if (remainingBytes > 0) texts.push(decodePart(bytes, part, remainingBytes));
      remainingBytes -= typeof part === "string" ? part.length : part.end - part.valueStart;
    }
    const text = texts.filter(Boolean).join("\n\n");
    const isTruncated = remainingBytes < 0 || undefined;
    const { tool, isCompaction, subagentId } = fields;
    const images = fields.images?.length ? fields.images : undefined;
    if (!(isTruncated || tool || isCompaction || subagentId || images || /\S/.test(text))) return;
    const timestampMs = Date.parse(getText(bytes, this.#root?.get("timestamp"), 64)) || undefined;
    const { position } = this;
    this.messages.push({ role, text, position, tool, isCompaction, subagentId, images, isTruncated, timestampMs });
  }

  /** `data` is a string span of base64 or of a data URL, which has its own media type. */
  createImage(data: Span | undefined, mediaType = ""): MessageImage {
    const [prefix = "", urlMediaType] = /^data:([^;,]*);base64,/.exec(getText(this.bytes, data, 128)) ?? [];
    const image = { mediaType: urlMediaType ?? mediaType };
    if (!this.options.images) return image;
    return { ...image, data: getText(this.bytes, data, Number.POSITIVE_INFINITY).slice(prefix.length) };
  }
}

const getRecordType = (bytes: Buffer, root: Span | undefined): string =>
  `${getText(bytes, root?.get("type"), 64)} ${getText(bytes, root?.get("payload")?.get("type"), 64)}`.trim();

function decodePart(bytes: Buffer, part: Span | string, maxBytes: number): string {
  if (typeof part === "string") return part.slice(0, maxBytes);
  const { valueStart, end } = part;
  if (isString(bytes, part)) return getText(bytes, part, maxBytes);
  return bytes.toString("utf8", valueStart, Math.min(end, valueStart + maxBytes));
}

export interface MessageDecoder {
  /** If it selects a top-level ISO `timestamp`, each message gets `timestampMs`. */
  shape: Shape;
  /** Called for each line that is valid JSON. */
  decode(root: Span, sink: MessageSink): void;
}

/** Yields what `decoder` adds for each line. Memory use follows the longest line. */
export async function* streamMessages(
  content: Content,
  decoder: MessageDecoder,
  from: Position = { offset: 0, line: 0 },
  options: MessageOptions = {},
): AsyncGenerator<Message> {
  await using reader = content.open(options.onProgress);
  await reader.skip(from.offset);
  const sink = new MessageSink(options);
  const visit = (line: Line): boolean => {
    sink.startLine(line, from);
    if (line.root) decoder.decode(line.root, sink);
    return true;
  };
  for await (const _chunk of visitChunks(reader, { shape: decoder.shape, visit })) yield* sink.messages.splice(0);
  yield* sink.messages;
}

/** The items of an array span. */
export function listItems(span: Span | undefined): Span[] {
  const items: Span[] = [];
  for (let item = span?.first; item; item = item.next) items.push(item);
  return items;
}

/**
 * Returns a function that, called with each message in order from the start, returns its 1-based turn. Each line with a
 * `user` message starts a turn. What precedes the first prompt belongs to turn 1.
 */
export function createTurnCounter(): (message: Message) => number {
  let [promptCount, promptLine] = [0, -1];
  return ({ role, position }) => {
    if (role === "user" && position.line !== promptLine) [promptCount, promptLine] = [promptCount + 1, position.line];
    return Math.max(1, promptCount);
  };
}
