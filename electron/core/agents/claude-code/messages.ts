// Reads the conversation of a Claude Code transcript: in file order, on all branches, each record uuid once.
import { stripVTControlCharacters } from "node:util";
import { createArrayShape, createObjectShape } from "../../json/shape.ts";
import type { Span } from "../../json/span.ts";
import { getFingerprint, getKeyword, getText, isString, isTrue, NO_ID } from "../../json/values.ts";
import type { MessageOptions } from "../../model/agent.ts";
import type { Content } from "../../model/content.ts";
import type { Message, MessageImage, Position } from "../../model/message.ts";
import { listItems, type MessageSink, streamMessages } from "../messages.ts";
import { SUBAGENT_PREFIX } from "./locations.ts";
import { BLOCK_TYPES, classifyUserText, RECORD_TYPES, SYNTHETIC_MODEL } from "./record.ts";

const SOURCE_SHAPE = createObjectShape(["data", "media_type"]);
const CONTENT_SHAPE = createArrayShape(
  createObjectShape(["type", "text", "thinking", "id", "name", "input", "tool_use_id", "is_error"], {
    source: SOURCE_SHAPE,
    content: createArrayShape(createObjectShape(["type", "text"], { source: SOURCE_SHAPE })),
  }),
);
const RECORD_SHAPE = createObjectShape(
  ["type", "subtype", "uuid", "timestamp", "isMeta", "isSidechain", "isCompactSummary", "content"],
  {
    message: createObjectShape(["model"], { content: CONTENT_SHAPE }),
    attachment: createObjectShape(["type", "commandMode", "isMeta"], { prompt: CONTENT_SHAPE }),
    toolUseResult: createObjectShape(["agentId", "description"]),
  },
);

/** The texts of `content`, which is a string or an array of blocks. */
const listTexts = (content: Span | undefined, { bytes }: MessageSink): Span[] =>
  [content, ...listItems(content).map(block => block.get("text"))].filter(span => isString(bytes, span));

const listImages = (content: Span | undefined, sink: MessageSink): MessageImage[] =>
  listItems(content)
    .filter(block => getKeyword(sink.bytes, block.get("type"), BLOCK_TYPES) === "image")
    .map(block => block.get("source"))
    .map(source => sink.createImage(source?.get("data"), getText(sink.bytes, source?.get("media_type"))));

/** Adds a command, its output or a task's notification, without Claude Code's markup. */
function addNotice(span: Span, sink: MessageSink): void {
  if (!sink.isIncluded("notice")) return;
  const text = stripVTControlCharacters(getText(sink.bytes, span, Number.POSITIVE_INFINITY));
  const getElement = (name: string): string | undefined => {
    const [start, end] = [text.indexOf(`<${name}>`), text.indexOf(`</${name}>`)];
    return start >= 0 && end > start ? text.slice(start + name.length + 2, end).trim() : undefined;
  };
  const [command, shellCommand] = [getElement("command-name"), getElement("bash-input")];
  if (text.startsWith("<task-notification>")) sink.add("notice", [getElement("summary"), getElement("result")]);
  else if (command) sink.add("notice", `${command} ${getElement("command-args") ?? ""}`.trim());
  else if (shellCommand) sink.add("notice", `! ${shellCommand}`);
  else sink.add("notice", text.replace(/<\/?(command|local-command|bash|teammate)-[^<>]*>/g, "").trim());
}

function addUserContent(content: Span | undefined, sink: MessageSink, role: "user" | "notice" = "user"): void {
  const { prompt = [], notice = [] } = Object.groupBy(listTexts(content, sink), span =>
    classifyUserText(sink.bytes, span),
  );
  for (const span of notice) addNotice(span, sink);
  if (sink.isIncluded(role)) sink.add(role, prompt, { images: listImages(content, sink) });
}

function addToolResults(root: Span, content: Span | undefined, sink: MessageSink): void {
  const { bytes } = sink;
  for (const block of sink.isIncluded("tool") ? listItems(content) : []) {
    if (getKeyword(bytes, block.get("type"), BLOCK_TYPES) !== "tool_result") continue;
    const [callId, isError] = [getText(bytes, block.get("tool_use_id")), isTrue(bytes, block.get("is_error"))];
    const output = block.get("content");
    sink.add("tool", listTexts(output, sink), {
      tool: { type: "result", callId, isError },
      images: listImages(output, sink),
    });
  }
  const result = root.get("toolUseResult");
  const [agentId, description] = [getText(bytes, result?.get("agentId")), getText(bytes, result?.get("description"))];
  if (agentId) sink.add("notice", `Subagent ${description || agentId}`, { subagentId: SUBAGENT_PREFIX + agentId });
}

function addResponse(message: Span | undefined, sink: MessageSink): void {
  const { bytes } = sink;
  const role = getText(bytes, message?.get("model")) === SYNTHETIC_MODEL ? "notice" : "assistant";
  const content = message?.get("content");
  if (isString(bytes, content)) sink.add(role, content);
  for (const block of listItems(content)) {
    const type = getKeyword(bytes, block.get("type"), BLOCK_TYPES);
    if (type === "text") sink.add(role, block.get("text"));
    else if (type === "thinking") sink.add("reasoning", block.get("thinking"));
    else if (type === "tool_use" && sink.isIncluded("tool")) {
      const [callId, name] = [getText(bytes, block.get("id")), getText(bytes, block.get("name"))];
      sink.add("tool", block.get("input"), { tool: { type: "call", callId, name } });
    }
  }
}

function decodeRecord(root: Span, sink: MessageSink): void {
  const { bytes } = sink;
  const content = root.get("message")?.get("content");
  switch (getKeyword(bytes, root.get("type"), RECORD_TYPES)) {
    case "user":
      if (isTrue(bytes, root.get("isCompactSummary"))) {
        sink.add("notice", listTexts(content, sink), { isCompaction: true });
      } else if (!isTrue(bytes, root.get("isMeta"))) {
        addToolResults(root, content, sink);
        // A subagent's prompt was written by its parent, not by a person.
        addUserContent(content, sink, isTrue(bytes, root.get("isSidechain")) ? "notice" : "user");
      }
      break;
    case "assistant":
      addResponse(root.get("message"), sink);
      break;
    case "attachment": {
      // A prompt that the user typed in the middle of a turn. Every other attachment is injected context.
      const attachment = root.get("attachment");
      const [type, mode] = ["type", "commandMode"].map(key => getText(bytes, attachment?.get(key)));
      if (type === "queued_command" && mode === "prompt" && !isTrue(bytes, attachment?.get("isMeta")))
        addUserContent(attachment?.get("prompt"), sink);
      break;
    }
    case "system":
      if (getText(bytes, root.get("subtype")) === "local_command")
        for (const span of listTexts(root.get("content"), sink)) addNotice(span, sink);
  }
}

export function readMessages(content: Content, from?: Position, options?: MessageOptions): AsyncIterable<Message> {
  const seenIds = new Set<number>();
  const decode = (root: Span, sink: MessageSink): void => {
    const id = getFingerprint(sink.bytes, root.get("uuid"));
    if (seenIds.has(id)) return;
    if (id !== NO_ID) seenIds.add(id);
    decodeRecord(root, sink);
  };
  return streamMessages(content, { shape: RECORD_SHAPE, decode }, from, options);
}
