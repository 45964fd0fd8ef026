// The keys and keywords that Ballast reads in the records of a Claude Code transcript.
import { createArrayShape, createObjectShape, KeywordSet } from "../../json/shape.ts";
import type { Span } from "../../json/span.ts";
import { getKeyword, getText, isString, isTrue } from "../../json/values.ts";

const CONTENT_SHAPE = createArrayShape(createObjectShape(["type", "text"]));

export const RECORD_SHAPE = createObjectShape(
  [
    ...["type", "subtype", "uuid", "parentUuid", "leafUuid", "sessionId", "session_id", "cwd", "timestamp"],
    ...["isMeta", "isSidechain", "isCompactSummary", "customTitle", "aiTitle", "summary", "messageId"],
  ],
  {
    message: createObjectShape(["model"], { content: CONTENT_SHAPE }),
    forkedFrom: createObjectShape(["sessionId"]),
  },
);

export const RECORD_TYPES = new KeywordSet([
  ...(["user", "assistant", "system", "attachment", "custom-title", "ai-title", "summary"] as const),
]);
export const BLOCK_TYPES = new KeywordSet(["text", "thinking", "image", "tool_use", "tool_result"] as const);
export const SUBTYPES = new KeywordSet(["compact_boundary"] as const);

/** The model of a response that Claude Code wrote itself, such as an API error. */
export const SYNTHETIC_MODEL = "<synthetic>";

/** Context that Claude Code or an editor adds to a user message. */
const INJECTED_TEXT = /^\s*<(system-reminder|ide_[a-z_]+|local-command-caveat|user-prompt-submit-hook)>/;
const NOTICE_TEXT =
  /^\s*(<(command-(name|message|args)>|local-command-|bash-|task-notification>|teammate-message)|\[Request interrupted by user)/;

/** Classifies one text of a user message by its start. */
export function classifyUserText(bytes: Buffer, span: Span): "injected" | "notice" | "prompt" {
  const text = getText(bytes, span, 64);
  return INJECTED_TEXT.test(text) ? "injected" : NOTICE_TEXT.test(text) ? "notice" : "prompt";
}

/** Whether `root` has one of the ids that Claude Code's records have, and no other agent's do. */
export const isRecord = (bytes: Buffer, root: Span | undefined): root is Span =>
  isString(bytes, root?.get("type")) &&
  ["uuid", "sessionId", "leafUuid", "messageId"].some(key => isString(bytes, root?.get(key)));

export function hasBlock(bytes: Buffer, root: Span, type: "tool_use" | "tool_result"): boolean {
  for (let block = root.get("message")?.get("content")?.first; block; block = block.next)
    if (getKeyword(bytes, block.get("type"), BLOCK_TYPES) === type) return true;
  return false;
}

/** Returns the first text that a person typed in the `user` record `root`. */
export function findPrompt(bytes: Buffer, root: Span): Span | undefined {
  if (isTrue(bytes, root.get("isMeta")) || isTrue(bytes, root.get("isCompactSummary"))) return undefined;
  const isPrompt = (span: Span | undefined): boolean =>
    isString(bytes, span) && classifyUserText(bytes, span) === "prompt";
  const content = root.get("message")?.get("content");
  if (isPrompt(content)) return content;
  for (let block = content?.first; block; block = block.next) if (isPrompt(block.get("text"))) return block.get("text");
  return undefined;
}
