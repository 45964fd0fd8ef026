// Classifies the reasoning signatures of a response.
import { KeywordSet } from "../../json/shape.ts";
import { getKeyword, getText, isNonBlankString, isTrue, isTruthy } from "../../json/values.ts";
import type { Block, TranscriptRecord } from "./record.ts";

export const REASONING_FIELDS = ["reasoning_content", "reasoning", "reasoning_text"];
export const MARKERS = new KeywordSet([...REASONING_FIELDS, "reasoning_details", "mistral-content-parts"]);

/** Whether `signature` is a marker: it only names the response field that held the thinking text. */
export const isReasoningSourceSignature = (signature: string): boolean => MARKERS.keywords.includes(signature);

export const isRedacted = (bytes: Buffer, { type, span }: Block): boolean =>
  type === "redactedThinking" || (type === "thinking" && isTrue(bytes, span.get("redacted")));

function isSigned(bytes: Buffer, block: Block): boolean {
  if (block.type === "toolCall") return isTruthy(bytes, block.span.get("thoughtSignature"));
  const signature = block.span.get("thinkingSignature");
  return isRedacted(bytes, block) || (isNonBlankString(bytes, signature) && !getKeyword(bytes, signature, MARKERS));
}

export const hasSignedThinkingText = ({ bytes, blocks }: TranscriptRecord): boolean =>
  blocks.some(
    block => isNonBlankString(bytes, block.span.get("thinking")) && !isRedacted(bytes, block) && isSigned(bytes, block),
  );

const CLAUDE_3_OR_4 = /claude[-_. ](?:[a-z]+[-_. ])?[34](?!\d)/i;
/** Azure spells GPT-3.5 as `gpt-35`, and some gateways spell 6.2 as `6-2`. */
const GPT_VERSION = /gpt[-_ ]?(?!35)(\d+)(?:[-_.](\d\d?)\b)?/i;

/** Whether the response has a signature that becomes invalid if any earlier input changes. */
export function hasHistoryBoundSignature({ bytes, message, blocks }: TranscriptRecord): boolean {
  if (!blocks.some(block => isSigned(bytes, block))) return false;
  const model = getText(bytes, message?.get("model"));
  if (/claude/i.test(model)) return !CLAUDE_3_OR_4.test(model);
  const [, major = 0, minor = 0] = GPT_VERSION.exec(model) ?? [];
  return Number(major) > 6 || (Number(major) === 6 && Number(minor) >= 2);
}
