// What the package exports.
export type { AgentId as Agent } from "../../shared/agents.ts";
export type { SkipReason as Reason } from "../../shared/sessions.ts";
export { FileSessionStorage } from "./actions/file-session-storage.ts";
export { applyStrip, explainStrip, planStrip, type StripPlan } from "./actions/strip/library.ts";
export { parseRecord, type TranscriptRecord } from "./agents/pi-format/record.ts";
export { isReasoningSourceSignature } from "./agents/pi-format/signatures.ts";
export { type RecordStrip, stripRecord } from "./agents/pi-format/strip-record.ts";
export * from "./checkpoints/index.ts";
export { FileSkippedError as LeftAlone } from "./files/errors.ts";
export type { Edit } from "./json/edits.ts";
