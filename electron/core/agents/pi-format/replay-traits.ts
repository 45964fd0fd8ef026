// Encodes how a resume replays an entry as a bit mask.
import { getKeyword, getText, isNonBlankString, isNonEmptyArray, isTrue, isTruthy } from "../../json/values.ts";
import { type Block, CUSTOM_TYPES, PAYLOAD_TYPES, STOP_REASONS, type TranscriptRecord } from "./record.ts";

/** It is among the messages of a resume. */
export const MESSAGE = 1 << 0;
/** A message that is never sent to the provider. */
export const UNSENT = 1 << 1;
export const RESPONSE = 1 << 2;
export const RESULT = 1 << 3;
export const BOUNDARY = 1 << 4;
export const INTERRUPTED_THINKING = 1 << 5;
export const RESET = 1 << 6;
/** A response that stopped with `error` or `aborted`. */
export const FAILED = 1 << 7;
/** A response that failed or stopped with `length`. */
export const TRUNCATED = 1 << 8;
export const HAS_TEXT = 1 << 9;
export const HAS_REDACTED = 1 << 10;
/** It has a block that is no text, tool call or redacted block. */
export const HAS_OTHER = 1 << 11;
/** A user message that does not steer a running turn. */
export const REQUEST = 1 << 12;
export const BRANCH_SUMMARY = 1 << 13;
export const LIVE_DELEGATION = 1 << 14;

// The remaining bits mark entries that omp 19 replays differently from omp 18.
export const LIVE_ENDED = 1 << 15;
export const REWIND_REPORT = 1 << 16;
/** A retried response that omp 19 replays although it failed. */
const CONTINUED = 1 << 17;
const OMITTED_IN_19 = 1 << 18;
const UNSENT_IN_19 = 1 << 19;
const BOUNDARY_IN_19 = 1 << 20;
export const DIFFERS_IN_19 = LIVE_ENDED | REWIND_REPORT | CONTINUED | OMITTED_IN_19 | UNSENT_IN_19 | BOUNDARY_IN_19;

export function getOmp19Traits(traits: number): number {
  if (traits & OMITTED_IN_19) return 0;
  const replayed = traits & CONTINUED ? (traits | MESSAGE) & ~FAILED : traits;
  return replayed | (traits & UNSENT_IN_19 ? UNSENT : 0) | (traits & BOUNDARY_IN_19 ? BOUNDARY : 0);
}

function getBoundaryTraits({ bytes, content, blocks }: TranscriptRecord): number {
  if (isNonBlankString(bytes, content)) return BOUNDARY;
  if (blocks.some(({ type, span }) => type === "image" || isNonBlankString(bytes, span.get("text")))) return BOUNDARY;
  return blocks.some(({ type }) => type === "audio" || type === "video") ? BOUNDARY_IN_19 : 0;
}

function hasRequestControls({ bytes, message }: TranscriptRecord): boolean {
  const payload = message?.get("providerPayload");
  if (!payload || getKeyword(bytes, payload.get("type"), PAYLOAD_TYPES) !== "anthropicMessage") return false;
  const isSet = (key: string): boolean => isTruthy(bytes, payload.get(key));
  return isSet("clearAt") || isSet("effort") || isNonEmptyArray(bytes, payload.get("toolChanges"));
}

function hasContent(bytes: Buffer, { type, span }: Block): boolean {
  if (type === "text") return isNonBlankString(bytes, span.get("text"));
  if (type === "thinking")
    return isNonBlankString(bytes, span.get("thinking")) || isNonBlankString(bytes, span.get("thinkingSignature"));
  return type === "redactedThinking" ? isNonBlankString(bytes, span.get("data")) : type !== "fallback";
}

function getResponseTraits({ bytes, message, blocks }: TranscriptRecord): number {
  const stopReason = getKeyword(bytes, message?.get("stopReason"), STOP_REASONS);
  const recovery = message?.get("retryRecovery");
  let traits = RESPONSE | (stopReason ? TRUNCATED : 0) | (stopReason && stopReason !== "length" ? FAILED : 0);
  if (!isTruthy(bytes, recovery)) traits |= MESSAGE;
  else if (getText(bytes, recovery?.get("status")) === "continued") traits |= CONTINUED;
  if (stopReason === "error") {
    if (!blocks.some(block => hasContent(bytes, block))) return RESPONSE;
    if (isTrue(bytes, message?.get("errorRequiresCompaction"))) traits |= OMITTED_IN_19;
    if (["refusal", "sensitive"].includes(getText(bytes, message?.get("stopDetails")?.get("type"))))
      traits |= UNSENT_IN_19;
  }
  for (const block of blocks) {
    if (block.type === "text") traits |= HAS_TEXT;
    else if (block.type === "redactedThinking") traits |= HAS_REDACTED;
    else if (block.type !== "toolCall") traits |= HAS_OTHER;
  }
  return traits;
}

function getCustomTraits(record: TranscriptRecord): number {
  const { bytes, message, root } = record;
  const isExcluded = isTruthy(bytes, (message ?? root).get("excludeFromContext"));
  const traits = MESSAGE | getBoundaryTraits(record) | (isExcluded ? UNSENT_IN_19 : 0);
  switch (getKeyword(bytes, (message ?? root).get("customType"), CUSTOM_TYPES)) {
    case "prewalk-plan":
    case "vibe-mode-context":
      return 0;
    case "plan-mode-context":
      return traits | (message ? UNSENT_IN_19 : OMITTED_IN_19);
    case "interrupted-thinking":
      return traits | INTERRUPTED_THINKING | UNSENT_IN_19;
    case "live-delegation":
      return traits | LIVE_DELEGATION;
    case "live-ended":
      return traits | LIVE_ENDED;
    case "rewind-report":
      return traits | REWIND_REPORT;
    default:
      return traits;
  }
}

export function getReplayTraits(record: TranscriptRecord): number {
  const { bytes, root, type, message, role } = record;
  if (type === "reset_boundary") return RESET;
  if (type === "custom_message") return getCustomTraits(record);
  if (type === "branch_summary") return isTruthy(bytes, root.get("summary")) ? MESSAGE | BOUNDARY | BRANCH_SUMMARY : 0;
  if (!message) return 0;
  switch (role) {
    case "assistant":
      return getResponseTraits(record);
    case "toolResult":
      return MESSAGE | RESULT;
    case "user":
      return MESSAGE | getBoundaryTraits(record) | (isTrue(bytes, message.get("steering")) ? 0 : REQUEST);
    case "developer":
      return MESSAGE | (hasRequestControls(record) ? BOUNDARY : getBoundaryTraits(record));
    case "custom":
    case "hookMessage":
      return getCustomTraits(record);
    case "branchSummary":
    case "compactionSummary":
      return MESSAGE | BOUNDARY;
    case "fileMention":
      return MESSAGE | (isNonEmptyArray(bytes, message.get("files")) ? BOUNDARY : UNSENT);
    case "bashExecution":
    case "pythonExecution":
      return MESSAGE | (isTruthy(bytes, message.get("excludeFromContext")) ? UNSENT : BOUNDARY);
    default:
      return MESSAGE | UNSENT;
  }
}
