// The keys and keywords that Ballast reads in the records of an omp or pi transcript.
import { getLabel } from "../../json/labels.ts";
import { Scanner } from "../../json/scanner.ts";
import { createArrayShape, createObjectShape, KeywordSet } from "../../json/shape.ts";
import type { Span } from "../../json/span.ts";
import { LINE_FEED, PADDING } from "../../json/tokens.ts";
import { getKeyword, isArray, isObject, isString } from "../../json/values.ts";

const CONTENT_SHAPE = createArrayShape(
  createObjectShape([
    ...["type", "text", "thinking", "id", "name", "data", "url", "redacted"],
    ...["thinkingSignature", "textSignature", "thoughtSignature", "itemId", "providerFile"],
    ...["partialArgs", "partialJson", "streamIndex"],
  ]),
);

const MESSAGE_SHAPE = createObjectShape(
  [
    ...["role", "api", "model", "stopReason", "toolCallId", "toolName", "customType"],
    ...[
      "requestControls",
      "inputTransformations",
      "files",
      "excludeFromContext",
      "steering",
      "errorRequiresCompaction",
    ],
  ],
  {
    content: CONTENT_SHAPE,
    providerPayload: createObjectShape(["type", "dt", "clearAt", "effort", "toolChanges"]),
    retryRecovery: createObjectShape(["status"]),
    stopDetails: createObjectShape(["type"]),
  },
);

export const RECORD_SHAPE = createObjectShape(
  [
    ...["type", "id", "parentId", "version", "cwd", "title", "name", "modelId", "customType", "summary", "targetId"],
    ...[
      "parentSession",
      "branchedFrom",
      "activeLeafId",
      "firstKeptEntryId",
      "firstKeptEntryIndex",
      "providerReplayThroughEntryId",
      "excludeFromContext",
    ],
  ],
  {
    message: MESSAGE_SHAPE,
    content: CONTENT_SHAPE,
    details: createObjectShape(["kind"]),
    data: createObjectShape([], { patches: createArrayShape(createObjectShape(["entryId"])) }),
    preserveData: createObjectShape(["anthropicCompaction"], {
      openaiRemoteCompaction: createObjectShape(["provider"], {
        replacementHistory: createArrayShape(createObjectShape([])),
      }),
    }),
  },
);

const createKeywordSet = <const Keyword extends string>(...keywords: Keyword[]): KeywordSet<Keyword> =>
  new KeywordSet(keywords);

const RECORD_TYPES = createKeywordSet(
  ...(["message", "title", "session", "session_info", "model_change", "compaction", "reset_boundary"] as const),
  ...(["branch_summary", "custom", "custom_message", "context_edit"] as const),
);
const ROLES = createKeywordSet(
  ...(["assistant", "toolResult", "user", "developer", "custom", "hookMessage", "fileMention"] as const),
  ...(["bashExecution", "pythonExecution", "branchSummary", "compactionSummary"] as const),
);
const BLOCK_TYPES = createKeywordSet(
  "text",
  "thinking",
  "toolCall",
  "image",
  "audio",
  "video",
  "redactedThinking",
  "fallback",
);

export const STOP_REASONS = createKeywordSet("length", "error", "aborted");
export const CUSTOM_TYPES = createKeywordSet(
  ...(["prewalk-plan", "vibe-mode-context", "plan-mode-context", "interrupted-thinking"] as const),
  ...(["live-delegation", "live-ended", "rewind-report", "entry_patch"] as const),
);
export const PAYLOAD_TYPES = createKeywordSet(
  ...(["cursorHistory", "geminiNativeContent", "openaiResponsesHistory", "anthropicMessage"] as const),
);

type KeywordIn<Keywords> = (Keywords extends KeywordSet<infer Keyword> ? Keyword : never) | undefined;

export interface Block {
  type: KeywordIn<typeof BLOCK_TYPES>;
  span: Span;
}

/** A line that contains an object with a `type`. Unknown keywords are `undefined`. */
export interface TranscriptRecord {
  bytes: Buffer;
  root: Span;
  type: KeywordIn<typeof RECORD_TYPES>;
  /** Undefined unless `type` is `message`. */
  message: Span | undefined;
  role: KeywordIn<typeof ROLES>;
  /** The content of `message`, or of a `custom_message` entry. */
  content: Span | undefined;
  blocks: Block[];
  /** It has a duplicate of a key in `RECORD_SHAPE`, or nests too deeply. */
  isUnsafeToEdit: boolean;
}

/** `root` is the result of the last `scanner.scan` with `RECORD_SHAPE`. */
export function readRecord(scanner: Scanner, root: Span | undefined): TranscriptRecord | undefined {
  const { bytes } = scanner;
  const typeSpan = root?.get("type");
  if (!root || !isString(bytes, typeSpan)) return undefined;
  const type = getKeyword(bytes, typeSpan, RECORD_TYPES);
  const member = type === "message" ? root.get("message") : undefined;
  const message = isObject(bytes, member) ? member : undefined;
  const content = (type === "custom_message" ? root : message)?.get("content");
  const blocks: Block[] = [];
  for (let span = content?.first; span; span = span.next)
    blocks.push({ type: getKeyword(bytes, span.get("type"), BLOCK_TYPES), span });
  const role = getKeyword(bytes, message?.get("role"), ROLES);
  return { bytes, root, type, message, role, content, blocks, isUnsafeToEdit: scanner.isUnsafeToEdit };
}

/** Parses `line`, which has no line feed. The spans of the result are offsets in `line`. */
export function parseRecord(line: Uint8Array): TranscriptRecord | undefined {
  const scanner = new Scanner(Buffer.concat([line, Buffer.alloc(PADDING, LINE_FEED)]));
  const record = readRecord(scanner, scanner.scan(0, RECORD_SHAPE));
  return scanner.lineEnd === line.length ? record : undefined;
}

/** Returns a label from the record's text, summary or title. */
export function getExcerpt({ bytes, root, content, blocks }: TranscriptRecord): string {
  const text = isArray(bytes, content) ? blocks.find(block => block.type === "text")?.span.get("text") : content;
  return getLabel(bytes, text ?? root.get("summary") ?? root.get("title"));
}
