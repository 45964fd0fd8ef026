import type { ByteKind } from "../../../../shared/sessions.ts";
import type { TranscriptRecord } from "./record.ts";

/** Returns "" for a slash command or injected markup. */
export const toTitle = (label: string): string => (/^(\/[\w:-]+(\s|$)|<[a-z][\w-]*[\s>])/i.test(label) ? "" : label);

/** Classifies a line's bytes other than its replay data. Headers, settings and blank lines count as conversation. */
export function getByteKind(record: TranscriptRecord | undefined, length: number): ByteKind {
  if (!record) return length > "\r\n".length ? "other" : "conversation";
  const { type, role } = record;
  if (role === "toolResult") return "toolResults";
  if (type === "compaction" || type === "branch_summary") return "compactions";
  const isExtension = type === "custom" || type === "custom_message" || role === "custom" || role === "hookMessage";
  return isExtension ? "extension" : "conversation";
}
