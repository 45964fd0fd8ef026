import { type ByteKind, sumBreakdown } from "../../../../shared/sessions.ts";
import { FileSkippedError } from "../../files/errors.ts";
import { getLabel } from "../../json/labels.ts";
import type { Span } from "../../json/span.ts";
import { skipSpace } from "../../json/tokens.ts";
import { getFingerprint, getKeyword, getText, isTrue, NO_ID } from "../../json/values.ts";
import type { Content, ProgressCallback } from "../../model/content.ts";
import type { Summary } from "../../model/session.ts";
import { estimateCompressedSize } from "../compression-estimates.ts";
import { forEachLine, getJsonStart, type Line, type LineVisitor } from "../lines.ts";
import { createSummary } from "../summary.ts";
import { getSessionId, SUBAGENT_PREFIX } from "./locations.ts";
import { ParentChain } from "./parent-chain.ts";
import { findPrompt, hasBlock, isRecord, RECORD_SHAPE, RECORD_TYPES, SUBTYPES, SYNTHETIC_MODEL } from "./record.ts";

/** Builds a `Summary` in one pass over the lines. */
class TranscriptVisitor implements LineVisitor {
  readonly shape = RECORD_SHAPE;
  readonly #summary = createSummary();
  readonly #chain = new ParentChain();
  readonly #titles = { custom: "", generated: "", summary: "", prompt: "" };
  readonly #isSubagent: boolean;
  #opaqueBytes = 0;

  constructor(sessionId: string) {
    this.#summary.sessionId = sessionId;
    this.#isSubagent = sessionId.startsWith(SUBAGENT_PREFIX);
  }

  visit(line: Line): boolean {
    const { root, scanner } = line;
    const isInvalid = !root && skipSpace(scanner.bytes, getJsonStart(line)) < line.end;
    if (isInvalid) this.#chain.addInvalidLine(line.index);
    const kind = root ? this.#readRecord(scanner.bytes, root, line.index) : isInvalid ? "other" : "conversation";
    this.#summary.breakdown[kind] += line.length;
    this.#opaqueBytes += scanner.opaqueBytes;
    return true;
  }

  finish(): Summary {
    const length = sumBreakdown(this.#summary.breakdown);
    if (!this.#summary.agent) {
      const message = "It is not a transcript: no line is a record of Claude Code's in UTF-8 JSON.";
      throw new FileSkippedError("unsupported", length === 0 ? "The file is empty." : message);
    }
    const { custom, generated, summary, prompt } = this.#titles;
    return {
      ...this.#summary,
      title: custom || generated || summary || prompt,
      damage: this.#chain.findDamage(),
      compressedSize: estimateCompressedSize(length, this.#opaqueBytes),
    };
  }

  #readRecord(bytes: Buffer, root: Span, lineIndex: number): ByteKind {
    const summary = this.#summary;
    if (!summary.agent && isRecord(bytes, root)) summary.agent = "claude-code";
    summary.project ||= getText(bytes, root.get("cwd"));
    const type = getKeyword(bytes, root.get("type"), RECORD_TYPES);
    // Early versions wrote a subagent's messages into the transcript of its parent.
    const isMessage =
      (type === "user" || type === "assistant") && (this.#isSubagent || !isTrue(bytes, root.get("isSidechain")));
    const id = getFingerprint(bytes, root.get("uuid"));
    const timestampMs = id === NO_ID ? Number.NaN : Date.parse(getText(bytes, root.get("timestamp")));
    if (id !== NO_ID)
      this.#chain.addRecord(id, getFingerprint(bytes, root.get("parentUuid")), lineIndex, timestampMs, isMessage);
    if (isMessage && timestampMs) summary.lastActiveMs = timestampMs;
    if (isMessage) this.#readMessage(bytes, root, type);
    switch (type) {
      case "user":
        if (isTrue(bytes, root.get("isCompactSummary"))) return "compactions";
        return hasBlock(bytes, root, "tool_result") ? "toolResults" : "conversation";
      case "assistant":
        return "conversation";
      case "system":
        return getKeyword(bytes, root.get("subtype"), SUBTYPES) ? "compactions" : "events";
      case "custom-title":
        this.#titles.custom = getLabel(bytes, root.get("customTitle"));
        break;
      case "ai-title":
        this.#titles.generated = getLabel(bytes, root.get("aiTitle"));
        break;
      case "summary":
        this.#titles.summary = getLabel(bytes, root.get("summary"));
    }
    return "events";
  }

  #readMessage(bytes: Buffer, root: Span, type: "user" | "assistant"): void {
    const summary = this.#summary;
    if (type === "assistant") {
      const model = getText(bytes, root.get("message")?.get("model"));
      if (model && model !== SYNTHETIC_MODEL) summary.model = model;
      this.#readOrigin(bytes, root);
    } else if (!hasBlock(bytes, root, "tool_result")) {
      this.#titles.prompt ||= getLabel(bytes, findPrompt(bytes, root));
      this.#readOrigin(bytes, root);
    }
  }

  /** A fork rewrites `sessionId` in the records that it copies, but not `session_id`. The last copy names its parent. */
  #readOrigin(bytes: Buffer, root: Span): void {
    const ownId = root.get("sessionId");
    const writerId = root.get("forkedFrom")?.get("sessionId") ?? root.get("session_id");
    if (this.#isSubagent) this.#summary.originId ||= getText(bytes, ownId) || undefined;
    else if (writerId && getFingerprint(bytes, writerId) !== getFingerprint(bytes, ownId))
      this.#summary.originId = getText(bytes, writerId) || undefined;
  }
}

export async function scanTranscript(content: Content, onProgress?: ProgressCallback): Promise<Summary> {
  const visitor = new TranscriptVisitor(getSessionId(content.path));
  await using reader = content.open(onProgress);
  await forEachLine(reader, visitor);
  return visitor.finish();
}

/** There is no header, and some metadata lines precede the first message. */
const MAX_RECOGNITION_LINES = 100;

export async function recognizeTranscript(content: Content): Promise<boolean> {
  let hasMessage = false;
  const visit = ({ root, index }: Line): boolean => {
    hasMessage = ["type", "uuid", "parentUuid", "sessionId", "message"].every(key => root?.get(key));
    return !hasMessage && index < MAX_RECOGNITION_LINES;
  };
  await using reader = content.open();
  await forEachLine(reader, { shape: RECORD_SHAPE, visit });
  return hasMessage;
}
