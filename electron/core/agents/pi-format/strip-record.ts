// The rules of a strip for one record. docs/stripping.md explains them.

import { type Edit, removeSiblings, replaceValue } from "../../json/edits.ts";
import { KeywordSet } from "../../json/shape.ts";
import type { Span } from "../../json/span.ts";
import { getKeyword, getRawText, getText, isNonEmptyString, isObject, isString, isTrue } from "../../json/values.ts";
import { type Block, PAYLOAD_TYPES, type TranscriptRecord } from "./record.ts";
import type { RuleSet } from "./rule-set.ts";
import { hasSignedThinkingText, isRedacted, MARKERS, REASONING_FIELDS } from "./signatures.ts";

const APIS = new KeywordSet([
  ...(["anthropic-messages", "bedrock-converse-stream", "openai-completions", "azure-openai-responses"] as const),
  ...(["google-generative-ai", "google-vertex", "google-gemini-cli"] as const),
]);

export interface RecordStrip {
  /** Ranges of `record.bytes`, in ascending order. */
  edits: Edit[];
  /** A pi response whose call ids are cut, so that the results of those calls have to be cut too. */
  cutsCallIds: boolean;
  /** It loses both a signature and a payload, which then contain the same ciphertext. gzip stores that once. */
  repeatsCiphertext: boolean;
  /** A pi response whose OpenRouter reasoning details are kept, so that it is still signed after `edits`. */
  keepsReasoningDetails: boolean;
  /** In a pi result: the one of `edits` that applies only if its call's id is cut. */
  resultIdEdit?: Edit;
}

/** Parses the JSON text in the string `span`. */
function parseEmbeddedJson(bytes: Buffer, span: Span): Record<string, unknown> | undefined {
  try {
    return JSON.parse(JSON.parse(getRawText(bytes, span))) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Returns the field that a signature of the form `{"field": …}` names. */
function getReasoningField(bytes: Buffer, signature: Span): string | undefined {
  // Nearly all signatures are base64, or JSON without that word, so they are rejected before parsing.
  if (bytes[signature.valueStart + 1] >= 0x2b && bytes[signature.valueStart + 1] < 0x5c) return undefined;
  const raw = bytes.subarray(signature.valueStart, signature.end);
  if (!raw.includes(0x5c) || !(raw.includes("field") || raw.includes("u00"))) return undefined;
  const parsedField = parseEmbeddedJson(bytes, signature)?.field;
  return REASONING_FIELDS.find(field => field === parsedField);
}

function isReplayMember(bytes: Buffer, member: Span): boolean {
  if (member.key !== "providerPayload")
    return member.key === "requestControls" || member.key === "inputTransformations";
  const type = getKeyword(bytes, member.get("type"), PAYLOAD_TYPES);
  // Without `dt`, a Responses history is a snapshot that replaces the whole input.
  if (type === "openaiResponsesHistory") return isTrue(bytes, member.get("dt"));
  return type === "cursorHistory" || type === "geminiNativeContent";
}

const BEFORE_PIPE = /^"(?:[^\\|]|\\(?!u007c).)*/i;

/** Cuts `call_1|fc_2` down to `call_1`. */
function cutAtPipe(bytes: Buffer, id: Span | undefined): Edit | undefined {
  if (!isString(bytes, id)) return undefined;
  const prefixLength = BEFORE_PIPE.exec(bytes.toString("latin1", id.valueStart, id.end))?.[0].length ?? 0;
  return id.valueStart + prefixLength < id.end
    ? { start: id.valueStart + prefixLength, end: id.end - 1, replacement: "" }
    : undefined;
}

function clearTextSignatureId(bytes: Buffer, signature: Span | undefined): Edit | undefined {
  if (!isNonEmptyString(bytes, signature)) return undefined;
  const clearedSignature = JSON.stringify({ v: 1, id: "", phase: parseEmbeddedJson(bytes, signature)?.phase });
  return getText(bytes, signature) === clearedSignature
    ? undefined
    : replaceValue(signature, JSON.stringify(clearedSignature));
}

/** Returns the members that contain OpenRouter's reasoning details, if the response has a tool call. */
function findReasoningDetails({ bytes, blocks }: TranscriptRecord): Span[] {
  if (!blocks.some(block => block.type === "toolCall")) return [];
  return blocks.flatMap(({ type, span }) => {
    const [key, opener] = type === "toolCall" ? ["thoughtSignature", "{"] : ["thinkingSignature", "["];
    const member = span.get(key);
    return member && (isObject(bytes, member) || getText(bytes, member, 64).trimStart().startsWith(opener))
      ? member
      : [];
  });
}

/** Appends the edits inside one block to `edits`, skipping the `retained` members. Returns whether it loses a signature. */
function stripBlock(
  bytes: Buffer,
  { type, span }: Block,
  ruleSet: RuleSet,
  retained: ReadonlySet<Span> | undefined,
  edits: Edit[],
): boolean {
  const removed: Span[] = [];
  let losesSignature = false;
  for (let member = span.first; member; member = member.next) {
    const { key } = member;
    if (retained?.has(member)) continue;
    if (type === "toolCall") {
      losesSignature ||= key === "thoughtSignature";
      if (key === "thoughtSignature" || key === "partialArgs" || key === "streamIndex") removed.push(member);
      else if (key === "partialJson" && ruleSet === "pi") removed.push(member);
    } else if (type === "image" && key === "providerFile") {
      if (isNonEmptyString(bytes, span.get("data")) || isNonEmptyString(bytes, span.get("url"))) removed.push(member);
    } else if (type === "thinking" && key === "itemId") removed.push(member);
    else if (type === "thinking" && key === "thinkingSignature") {
      if (!isString(bytes, member) || getKeyword(bytes, member, MARKERS)) continue;
      const field = getReasoningField(bytes, member);
      if (field) edits.push(replaceValue(member, `"${field}"`));
      else removed.push(member);
      losesSignature = true;
    }
  }
  removeSiblings(removed, edits);
  return losesSignature;
}

function stripContent(
  { bytes, blocks }: TranscriptRecord,
  ruleSet: RuleSet,
  retained: ReadonlySet<Span> | undefined,
  edits: Edit[],
): boolean {
  const redacted: Span[] = [];
  let losesSignature = false;
  for (const block of blocks) {
    if (isRedacted(bytes, block)) redacted.push(block.span);
    else if (block.type !== "text")
      losesSignature = stripBlock(bytes, block, ruleSet, retained, edits) || losesSignature;
  }
  removeSiblings(redacted, edits);
  return losesSignature || redacted.length > 0;
}

/** pi would send a response's item ids without the reasoning item they belong to, which OpenAI refuses. */
function getItemIdEdits({ bytes, blocks }: TranscriptRecord): Edit[] {
  return blocks.flatMap(({ type, span }) => {
    if (type === "toolCall") return cutAtPipe(bytes, span.get("id")) ?? [];
    return (type === "text" && clearTextSignatureId(bytes, span.get("textSignature"))) || [];
  });
}

/** Returns the edits that strip `record`, or `undefined` if there are none. The caller excludes the latest turn. */
export function stripRecord(record: TranscriptRecord, ruleSet: RuleSet): RecordStrip | undefined {
  const { bytes, message, role } = record;
  if (!message || record.isUnsafeToEdit) return undefined;
  const edits: Edit[] = [];
  let usesItemIds = false;
  let reasoningDetails: Set<Span> | undefined;
  if (role === "assistant") {
    const api = getKeyword(bytes, message.get("api"), APIS);
    // On these APIs the agent would send unsigned thinking as visible assistant text.
    const exposesThinking = api === "bedrock-converse-stream" || (api === "anthropic-messages" && ruleSet === "pi");
    if (exposesThinking && hasSignedThinkingText(record)) return undefined;
    if (ruleSet === "pi") {
      usesItemIds = api ? api === "azure-openai-responses" : getText(bytes, message.get("api")).endsWith("responses");
      if (!api && !usesItemIds) return undefined;
      if (api === "openai-completions") reasoningDetails = new Set(findReasoningDetails(record));
    } else if (api === "azure-openai-responses") return undefined;
    const removed: Span[] = [];
    for (let member = message.first; member; member = member.next)
      if (isReplayMember(bytes, member)) removed.push(member);
    removeSiblings(removed, edits);
  }
  const losesSignature = stripContent(record, ruleSet, reasoningDetails, edits);
  const cutsCallIds = losesSignature && usesItemIds;
  if (cutsCallIds) for (const edit of getItemIdEdits(record)) edits.push(edit);
  const resultIdEdit =
    ruleSet === "pi" && role === "toolResult" ? cutAtPipe(bytes, message.get("toolCallId")) : undefined;
  if (resultIdEdit) edits.push(resultIdEdit);
  if (edits.length === 0) return undefined;
  if (edits.length > 1) edits.sort((a, b) => a.start - b.start);
  return {
    edits,
    cutsCallIds,
    resultIdEdit,
    keepsReasoningDetails: Boolean(reasoningDetails?.size),
    repeatsCiphertext: losesSignature && message.get("providerPayload") !== undefined,
  };
}
