/** Where a line starts in a transcript's uncompressed content. */
export interface Position {
  offset: number;
  /** 0-based. */
  line: number;
}

/** Any line of a transcript, whether or not it contains a message. */
export interface RecordHeader {
  position: Position;
  /** Includes the line feed. */
  length: number;
  /** Its `type`, and that of its `payload`. Empty if it has none. */
  type: string;
}

/** It has inline base64 `data`, or the `path` of a file that the agent stores, only if the caller asked for images. */
export interface MessageImage {
  mediaType: string;
  data?: string;
  path?: string;
}

/** One part of a conversation, in the same form for every agent. */
export interface Message {
  /** `user` is only for what a person typed. A command, a compaction or an error is a `notice`. */
  role: "user" | "assistant" | "reasoning" | "tool" | "notice";
  /** Markdown for a prompt, an answer or reasoning. For a tool, its arguments or its output. */
  text: string;
  /** `text` was cut at a limit of `MessageOptions`. */
  isTruncated?: boolean;
  /** Of its record, which can contain several messages. */
  position: Position;
  timestampMs?: number;
  /** Set for the role `tool`. */
  tool?: { type: "call" | "result"; callId: string; name?: string; isError?: boolean };
  isCompaction?: boolean;
  images?: MessageImage[];
  /** The `sessionId` of a subagent that this message starts or reports on. */
  subagentId?: string;
}
