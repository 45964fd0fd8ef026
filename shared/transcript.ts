/** A prompt and all that follows it in the file, up to the next prompt. */
export interface Turn {
  /** 0-based. */
  index: number;
  /** The start of its prompt; may be empty. */
  label: string;
  /** The 0-based index of its first line. */
  line: number;
  recordCount: number;
  bytes: number;
  replayBytes: number;
  toolResultBytes: number;
  compactionBytes: number;
  /** Of the records that contain a message. The rest are events and metadata. */
  messageBytes: number;
  hasCompaction: boolean;
  /** One of its entries continues from an entry other than the one above it. */
  hasBranch: boolean;
  /** A resume does not pass through it. Known only once the outline is complete, as are `isKept` and `hasBranch`. */
  isOffPath: boolean;
  /** It contains part of the latest replay turn, which a strip keeps verbatim. */
  isKept: boolean;
}

/** Consecutive turns, summed into one column of the chart. */
export interface TurnSlice extends Omit<Turn, "index" | "label" | "line" | "recordCount"> {
  firstTurn: number;
  lastTurn: number;
  largestTurn: number;
  largestTurnBytes: number;
}

export interface TranscriptOutline {
  /** Changes when the file does. */
  revision: string;
  /** False while the rest of the file is being read. */
  isComplete: boolean;
  /** Why the file could not be read to its end. */
  error?: string;
  turnCount: number;
  recordCount: number;
  isStrippable: boolean;
  /** The index of the first turn with `isKept`. */
  keptTurn?: number;
  /** At most 400. */
  slices: TurnSlice[];
}

/** A message, or a tool call together with its result. */
export interface ConversationRow {
  index: number;
  line: number;
  /** 0-based. */
  turn: number;
  role: "user" | "assistant" | "reasoning" | "tool" | "notice";
  /** For a tool, a one-line summary of its arguments. */
  text: string;
  isTruncated?: boolean;
  timestampMs?: number;
  toolName?: string;
  isError?: boolean;
  isCompaction?: boolean;
  imageCount: number;
  /** From the reader, the agent's id for a subagent. The page receives that subagent's `SessionRow.id`, if it has one. */
  subagentId?: string;
}

export interface ConversationPage {
  /** The index of the first of `rows`. */
  offset: number;
  rows: ConversationRow[];
  hasMore: boolean;
}

/** A row's own text and its tool result's, with a higher length limit than in a page. */
export type RowTexts = Partial<Record<"message" | "result", { text: string; isTruncated?: boolean }>>;

export type SortOrder = "position" | "size";

export interface RecordSummary {
  line: number;
  /** "Prompt", "Tool result" and so on, or the record's own type. */
  kind: string;
  label: string;
  bytes: number;
  /** What a strip removes from it. */
  reclaimableBytes: number;
  isKept: boolean;
}

export interface Artifact {
  /** Relative to the transcript's directory. */
  path: string;
  bytes: number;
}

/** One line of a record laid out as indented JSON, with long values folded. */
export interface PreviewLine {
  depth: number;
  text: string;
  /** Bytes of a long value that `text` omits. */
  foldedBytes: number;
  /** In `before`: a strip removes or rewrites it. In `after`: a strip wrote it. */
  isChanged: boolean;
}

export interface RecordPreview {
  before: PreviewLine[];
  after: PreviewLine[];
  /** The record has more lines than are shown. */
  isTruncated: boolean;
}
