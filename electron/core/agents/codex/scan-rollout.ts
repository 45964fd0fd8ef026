import { type ByteKind, sumBreakdown } from "../../../../shared/sessions.ts";
import { FileSkippedError } from "../../files/errors.ts";
import { getLabel } from "../../json/labels.ts";
import { createArrayShape, createObjectShape, KeywordSet } from "../../json/shape.ts";
import type { Span } from "../../json/span.ts";
import { skipSpace } from "../../json/tokens.ts";
import { getKeyword, getNumber, getText } from "../../json/values.ts";
import type { Content, ProgressCallback } from "../../model/content.ts";
import type { Summary } from "../../model/session.ts";
import { estimateCompressedSize } from "../compression-estimates.ts";
import { forEachLine, type Line, type LineVisitor } from "../lines.ts";
import { createErrorSummary, createSummary } from "../summary.ts";
import { parseRolloutName } from "./locations.ts";
import { listTypedTexts } from "./prompts.ts";

/** What the rules need from `session_meta`. */
export interface RolloutDetails {
  version: string;
  /** The program that created the rollout, such as the terminal interface or the desktop app. */
  originator: string;
  createdAt: string;
  /** The `rolloutId` of the file that contains the start of its history, or "". */
  baseId: string;
}

/** Returns `undefined` if the rollout's header was not read. */
export const getDetails = (summary: Summary): RolloutDetails | undefined =>
  summary.details as RolloutDetails | undefined;

const HEADER_SHAPE = createObjectShape(["type", "timestamp"], {
  payload: createObjectShape(
    ["id", "cwd", "cli_version", "originator", "forked_from_id", "parent_thread_id", "subagent_history_start_ordinal"],
    {
      history_base: createObjectShape(["thread_id"]),
      source: createObjectShape([], {
        subagent: createObjectShape([], {
          thread_spawn: createObjectShape(["parent_thread_id", "agent_path", "agent_nickname"]),
        }),
      }),
    },
  ),
});
const PAYLOAD_KEYS = ["type", "role", "model"];
const UNTITLED_SHAPE = createObjectShape(["type", "ordinal"], {
  payload: createObjectShape([...PAYLOAD_KEYS, "turn_id"], { content: createArrayShape(createObjectShape(["text"])) }),
});
const TITLED_SHAPE = createObjectShape(["type"], { payload: createObjectShape(PAYLOAD_KEYS) });

const RECORD_TYPES = new KeywordSet(["session_meta", "response_item", "event_msg", "turn_context", "compacted"]);
const PAYLOAD_TYPES = new KeywordSet([
  ...(["message", "function_call_output", "custom_tool_call_output"] as const),
  "task_started",
]);
const ROLES = new KeywordSet(["user", "assistant"]);

class RolloutVisitor implements LineVisitor {
  shape = HEADER_SHAPE;
  readonly summary = createSummary();
  #opaqueBytes = 0;
  #damagedLineCount = 0;
  #firstDamagedLine = 0;
  /** For a subagent, which may begin with a copy of its parent's history. */
  #subagent: { name: string; startOrdinal: number; hasOwnTurn: boolean } | undefined;
  #copiedPrompt = "";

  visit({ scanner, root, start, end, length, index }: Line): boolean {
    const { bytes } = scanner;
    const isDamaged = !root && skipSpace(bytes, start) < end;
    if (isDamaged && this.#damagedLineCount++ === 0) this.#firstDamagedLine = index + 1;
    this.summary.breakdown[root ? this.#readRecord(bytes, root) : isDamaged ? "other" : "conversation"] += length;
    this.#opaqueBytes += scanner.opaqueBytes;
    return true;
  }

  finish({ path }: Content): Summary {
    const { summary } = this;
    const length = sumBreakdown(summary.breakdown);
    if (!summary.agent) {
      throw new FileSkippedError(
        "unsupported",
        length === 0 ? "The file is empty." : "It is not a rollout: it has no records.",
      );
    }
    summary.sessionId ||= parseRolloutName(path)?.threadId ?? "";
    summary.title ||= this.#subagent?.name || this.#copiedPrompt;
    summary.compressedSize = estimateCompressedSize(length, this.#opaqueBytes);
    const [line, count] = [this.#firstDamagedLine, this.#damagedLineCount];
    if (!summary.details) summary.damage = `Line ${line} is not valid JSON, so the session has lost its header.`;
    else if (count === 1) summary.damage = `Line ${line} is not valid JSON, so a resume loses that record.`;
    else if (count > 1)
      summary.damage = `Line ${line} and ${count - 1} more are not valid JSON, so a resume loses those records.`;
    return summary;
  }

  #readRecord(bytes: Buffer, root: Span): ByteKind {
    const { summary } = this;
    const type = getKeyword(bytes, root.get("type"), RECORD_TYPES);
    const payload = root.get("payload");
    if (!summary.agent) {
      if (type === "session_meta" && payload) this.#readHeader(bytes, root, payload);
      else if (!type || this.#damagedLineCount === 0)
        throw new FileSkippedError("unsupported", "It is not a rollout: its first record is no session_meta.");
      summary.agent = "codex";
      this.shape = UNTITLED_SHAPE;
    }
    if (type === "compacted") return "compactions";
    if (type === "turn_context") summary.model = getText(bytes, payload?.get("model")) || summary.model;
    const payloadType = getKeyword(bytes, payload?.get("type"), PAYLOAD_TYPES);
    if (type !== "response_item") {
      if (payloadType === "task_started") this.#startTurn(bytes, payload?.get("turn_id"));
      return type === "session_meta" ? "conversation" : "events";
    }
    if (payloadType !== "message") return payloadType ? "toolResults" : "conversation";
    const role = getKeyword(bytes, payload?.get("role"), ROLES);
    if (role === "user" && !summary.title) this.#readPrompt(bytes, root);
    return "conversation";
  }

  #readHeader(bytes: Buffer, root: Span, payload: Span): void {
    const { summary } = this;
    const readText = (parent: Span | undefined, key: string): string => getText(bytes, parent?.get(key));
    const spawn = payload.get("source")?.get("subagent")?.get("thread_spawn");
    const parentId = readText(spawn, "parent_thread_id") || readText(payload, "parent_thread_id");
    summary.sessionId = readText(payload, "id");
    summary.project = readText(payload, "cwd");
    summary.originId = parentId || readText(payload, "forked_from_id") || undefined;
    summary.details = {
      version: readText(payload, "cli_version"),
      originator: readText(payload, "originator"),
      createdAt: readText(root, "timestamp"),
      baseId: readText(payload.get("history_base"), "thread_id"),
    } satisfies RolloutDetails;
    if (!spawn) return;
    summary.isSpawned = true;
    const names = [getLabel(bytes, spawn.get("agent_nickname")), getLabel(bytes, spawn.get("agent_path"))];
    const startOrdinal = getNumber(bytes, payload.get("subagent_history_start_ordinal"));
    this.#subagent = { name: names.filter(Boolean).join(" · "), startOrdinal, hasOwnTurn: false };
  }

  /** Ids are UUIDv7, so a copied turn has a lower id than the thread that copied it. */
  #startTurn(bytes: Buffer, turnId: Span | undefined): void {
    if (this.#subagent) this.#subagent.hasOwnTurn ||= getText(bytes, turnId) > this.summary.sessionId;
  }

  #readPrompt(bytes: Buffer, root: Span): void {
    const [text] = listTypedTexts(bytes, root.get("payload")?.get("content"));
    const subagent = this.#subagent;
    const isOwn = !subagent || subagent.hasOwnTurn || getNumber(bytes, root.get("ordinal")) >= subagent.startOrdinal;
    if (isOwn) this.summary.title = getLabel(bytes, text);
    else this.#copiedPrompt ||= getLabel(bytes, text);
    if (this.summary.title) this.shape = TITLED_SHAPE;
  }
}

export async function scanRollout(content: Content, onProgress?: ProgressCallback): Promise<Summary> {
  const visitor = new RolloutVisitor();
  const { summary } = visitor;
  await using reader = content.open(onProgress);
  await forEachLine(reader, visitor).catch(error => {
    // The rules for the other rollouts still need this one's header.
    if (!summary.agent) throw error;
    summary.skipReason = createErrorSummary(error).skipReason;
    summary.breakdown.other += Math.max(0, content.size - sumBreakdown(summary.breakdown));
  });
  return visitor.finish(content);
}
