// Reads a rollout's conversation from its `response_item` records. Its events repeat them.
import { createArrayShape, createObjectShape } from "../../json/shape.ts";
import type { Span } from "../../json/span.ts";
import { getNumber, getText, isArray } from "../../json/values.ts";
import type { MessageOptions } from "../../model/agent.ts";
import type { Content } from "../../model/content.ts";
import type { Message, MessageImage, Position } from "../../model/message.ts";
import { listItems, type MessageSink, streamMessages } from "../messages.ts";
import { listTypedTexts } from "./prompts.ts";

const CONTENT_SHAPE = createArrayShape(createObjectShape(["text", "image_url"]));
const RECORD_SHAPE = createObjectShape(["type", "timestamp"], {
  payload: createObjectShape(
    ["type", "role", "name", "call_id", "arguments", "input", "action", "message", "num_turns"],
    {
      content: CONTENT_SHAPE,
      summary: CONTENT_SHAPE,
      output: CONTENT_SHAPE,
      history_base: createObjectShape(["thread_id"]),
      item: createObjectShape(["kind", "agent_thread_id", "agent_path"]),
    },
  ),
});

const listTexts = (content: Span | undefined): Span[] => listItems(content).flatMap(item => item.get("text") ?? []);

const listImages = (content: Span | undefined, sink: MessageSink): MessageImage[] =>
  listItems(content).flatMap(item => (item.get("image_url") ? sink.createImage(item.get("image_url")) : []));

function addToolResult(payload: Span, sink: MessageSink): void {
  const { bytes } = sink;
  const output = payload.get("output");
  if (sink.isIncluded("tool")) {
    const tool = { type: "result", callId: getText(bytes, payload.get("call_id")) } as const;
    sink.add("tool", isArray(bytes, output) ? listTexts(output) : output, { tool, images: listImages(output, sink) });
  }
  // In a legacy rollout, only the output of `spawn_agent` names the subagent.
  const [, subagentId, name] =
    /^\{"agent_id":"([\da-f-]{36})"(?:,"nickname":"([^"]*))?/.exec(getText(bytes, output, 128)) ?? [];
  if (subagentId) sink.add("notice", `Subagent ${name ?? subagentId}`, { subagentId });
}

function addResponseItem(type: string, payload: Span, sink: MessageSink): void {
  const { bytes } = sink;
  const content = payload.get("content");
  if (type === "message") {
    const role = getText(bytes, payload.get("role"));
    if (role !== "user" && role !== "assistant") return;
    sink.add(role, role === "user" ? listTypedTexts(bytes, content) : listTexts(content), {
      images: listImages(content, sink),
    });
  } else if (type === "reasoning") sink.add("reasoning", [...listTexts(payload.get("summary")), ...listTexts(content)]);
  else if (type === "agent_message") sink.add("notice", listTexts(content));
  else if (type.endsWith("_output")) addToolResult(payload, sink);
  else if (type.endsWith("_call")) {
    const callId = getText(bytes, payload.get("call_id")) || `line-${sink.position.line}`;
    const name = getText(bytes, payload.get("name")) || type.replace(/_call$/, "");
    const input = payload.get("arguments") ?? payload.get("input") ?? payload.get("action");
    sink.add("tool", input, { tool: { type: "call", callId, name } });
  }
}

function addEvent(type: string, payload: Span, sink: MessageSink): void {
  const { bytes } = sink;
  const item = payload.get("item");
  if (type === "turn_aborted") sink.add("notice", "The turn was interrupted.");
  else if (type === "thread_rolled_back") {
    const turnCount = getNumber(bytes, payload.get("num_turns"));
    sink.add("notice", turnCount > 1 ? `The last ${turnCount} turns were withdrawn.` : "The last turn was withdrawn.");
  } else if (item?.get("agent_thread_id") && getText(bytes, item.get("kind")) === "started") {
    const subagentId = getText(bytes, item.get("agent_thread_id"));
    sink.add("notice", `Subagent ${getText(bytes, item.get("agent_path")) || subagentId}`, { subagentId });
  }
}

function decodeRecord(root: Span, sink: MessageSink): void {
  const payload = root.get("payload");
  if (!payload) return;
  const [recordType, type] = [root, payload].map(span => getText(sink.bytes, span.get("type")));
  if (recordType === "response_item") addResponseItem(type, payload, sink);
  else if (recordType === "event_msg") addEvent(type, payload, sink);
  else if (recordType === "compacted") sink.add("notice", payload.get("message"), { isCompaction: true });
  else if (recordType === "session_meta" && sink.position.line === 0) {
    const subagentId = getText(sink.bytes, payload.get("history_base")?.get("thread_id"));
    if (subagentId) sink.add("notice", "It continues the turns of an earlier rollout.", { subagentId });
  }
}

export const readMessages = (content: Content, from?: Position, options?: MessageOptions): AsyncGenerator<Message> =>
  streamMessages(content, { shape: RECORD_SHAPE, decode: decodeRecord }, from, options);
