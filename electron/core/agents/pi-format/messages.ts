// Reads the conversation of an omp or pi transcript: in file order, on all branches, each entry id once.
import { createArrayShape, createObjectShape } from "../../json/shape.ts";
import type { Span } from "../../json/span.ts";
import { getFingerprint, getNumber, getText, isString, isTrue, NO_ID } from "../../json/values.ts";
import type { MessageOptions } from "../../model/agent.ts";
import type { Content } from "../../model/content.ts";
import type { Message, MessageImage, Position } from "../../model/message.ts";
import { listItems, type MessageSink, streamMessages } from "../messages.ts";
import { BlobCollector } from "./blobs.ts";

const CONTENT_SHAPE = createArrayShape(
  createObjectShape(["type", "text", "thinking", "id", "name", "arguments", "data", "mimeType", "redacted"]),
);
const SUBAGENTS_SHAPE = createArrayShape(createObjectShape(["id"]));
const MESSAGE_SHAPE = createObjectShape(
  [
    ...["role", "toolCallId", "toolName", "isError", "errorMessage", "summary", "display", "synthetic"],
    ...["command", "code", "output", "exitCode"],
  ],
  { content: CONTENT_SHAPE, details: createObjectShape([], { results: SUBAGENTS_SHAPE, progress: SUBAGENTS_SHAPE }) },
);
const RECORD_SHAPE = createObjectShape(["type", "id", "timestamp", "summary", "display"], {
  message: MESSAGE_SHAPE,
  content: CONTENT_SHAPE,
});

function readImage(block: Span, sink: MessageSink): MessageImage {
  const image = sink.createImage(block.get("data"), getText(sink.bytes, block.get("mimeType")));
  const { images } = sink.options;
  if (!images || !image.data?.startsWith("blob:")) return image;
  const blobs = new BlobCollector(images.agentDirectory, images.environment);
  blobs.update(Buffer.from(image.data));
  return { mediaType: image.mediaType, path: blobs.getPaths()[0] };
}

/** Adds the text and the images of `parent`'s `content` as one message. */
function addContent(role: Message["role"], parent: Span, sink: MessageSink, tool?: Message["tool"]): void {
  if (!sink.isIncluded(role)) return;
  const content = parent.get("content");
  const blocks = listItems(content);
  const texts = isString(sink.bytes, content) ? [content] : blocks.map(block => block.get("text"));
  const images = blocks
    .filter(block => getText(sink.bytes, block.get("type")) === "image")
    .map(block => readImage(block, sink));
  sink.add(role, texts, tool ? { images, tool } : { images });
}

function addResponse(message: Span, sink: MessageSink): void {
  const { bytes } = sink;
  const content = message.get("content");
  if (isString(bytes, content)) sink.add("assistant", content);
  for (const block of listItems(content)) {
    const type = getText(bytes, block.get("type"));
    if (type === "text") sink.add("assistant", block.get("text"));
    else if (type === "image") sink.add("assistant", "", { images: [readImage(block, sink)] });
    else if (type === "thinking" && !isTrue(bytes, block.get("redacted"))) sink.add("reasoning", block.get("thinking"));
    else if (type === "toolCall" && sink.isIncluded("tool")) {
      const [callId, name] = [getText(bytes, block.get("id")), getText(bytes, block.get("name"))];
      sink.add("tool", block.get("arguments"), { tool: { type: "call", callId, name } });
    }
  }
  const error = message.get("errorMessage");
  if (isString(bytes, error)) sink.add("notice", error);
}

function addToolResult(message: Span, sink: MessageSink): void {
  const { bytes } = sink;
  if (!sink.isIncluded("tool") && !sink.isIncluded("notice")) return;
  const [callId, name] = [getText(bytes, message.get("toolCallId")), getText(bytes, message.get("toolName"))];
  addContent("tool", message, sink, { type: "result", callId, name, isError: isTrue(bytes, message.get("isError")) });
  if (name !== "task") return;
  // A subagent that runs in the background is only in `progress`.
  const subagents = ["results", "progress"].flatMap(key => listItems(message.get("details")?.get(key)));
  for (const subagentId of new Set(subagents.map(subagent => getText(bytes, subagent.get("id"))))) {
    if (subagentId) sink.add("notice", `Subagent ${subagentId}`, { subagentId });
  }
}

/** A command that the user ran with `!` or `$`: one record contains both the call and its result. */
function addExecution(message: Span, name: string, sink: MessageSink): void {
  const callId = `line-${sink.position.line}`;
  const isError = Boolean(getNumber(sink.bytes, message.get("exitCode")));
  sink.add("tool", message.get("command") ?? message.get("code"), { tool: { type: "call", callId, name } });
  sink.add("tool", message.get("output"), { tool: { type: "result", callId, name, isError } });
}

function decodeEntry(root: Span, type: string, sink: MessageSink): void {
  const { bytes } = sink;
  const body = (type === "message" && root.get("message")) || root;
  switch (body === root ? type : getText(bytes, body.get("role"))) {
    case "user":
      if (!isTrue(bytes, body.get("synthetic"))) addContent("user", body, sink);
      break;
    case "assistant":
      addResponse(body, sink);
      break;
    case "toolResult":
      addToolResult(body, sink);
      break;
    case "bashExecution":
      addExecution(body, "bash", sink);
      break;
    case "pythonExecution":
      addExecution(body, "python", sink);
      break;
    case "compaction":
    case "compactionSummary":
      sink.add("notice", body.get("summary"), { isCompaction: true });
      break;
    case "branch_summary":
    case "branchSummary":
      sink.add("notice", ["Summary of another branch", body.get("summary")]);
      break;
    case "custom":
    case "custom_message":
    case "hookMessage":
      if (isTrue(bytes, body.get("display"))) addContent("notice", body, sink);
  }
}

export function readMessages(content: Content, from?: Position, options?: MessageOptions): AsyncIterable<Message> {
  const seenIds = new Set<number>();
  const decode = (root: Span, sink: MessageSink): void => {
    const type = getText(sink.bytes, root.get("type"));
    const id = type === "session" ? NO_ID : getFingerprint(sink.bytes, root.get("id"));
    if (seenIds.has(id)) return;
    if (id !== NO_ID) seenIds.add(id);
    decodeEntry(root, type, sink);
  };
  return streamMessages(content, { shape: RECORD_SHAPE, decode }, from, options);
}
