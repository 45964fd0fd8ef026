// The stored layout: a head record, whose id is the thread id and which lists the steps, and one record per step.
import { parseExactJson } from "../../../shared/exact-json.ts";
import type { GraphCheckpoint } from "../../../shared/graph-checkpoint.ts";
import { isStep } from "./serialize.ts";
import { isObject, type OperationRecord, parseRecord, type RecordText } from "./stores/operation-store.ts";

const HEAD_KIND = "graph-thread";

export interface ThreadHead {
  kind: typeof HEAD_KIND;
  /** In old data this may be below the largest step. */
  latest: number;
  /** Ascending, possibly with gaps. */
  steps: number[];
}

type DecodedRecord =
  | { type: "absent" | "unreadable"; record?: undefined }
  | { type: "job"; record: OperationRecord }
  | { type: "head"; record: OperationRecord; head: ThreadHead }
  | { type: "step"; record: OperationRecord; checkpoint: GraphCheckpoint };

/** A stored record with its decoded type. */
export type Entry = RecordText & DecodedRecord;
export type HeadEntry = Extract<Entry, { type: "head" }>;

export const getStepId = (threadId: string, step: number): string => `${threadId}#${step}`;

export function decodeEntry(id: string, text: string | undefined): Entry {
  if (text === undefined) return { id, text, type: "absent" };
  const record = parseRecord(text);
  return { id, text, ...(record ? classifyRecord(id, record) : { type: "unreadable" }) };
}

export function classifyRecord(id: string, record: OperationRecord): DecodedRecord {
  const { result } = record;
  if (!isObject(result)) return { type: "job", record };
  if (result.kind === HEAD_KIND) {
    const isValid = Number.isInteger(result.latest) && Array.isArray(result.steps) && result.steps.every(isStep);
    return isValid ? { type: "head", record, head: result as unknown as ThreadHead } : { type: "unreadable" };
  }
  const isMatchingStep =
    typeof result.threadId === "string" && isStep(result.step) && id === getStepId(result.threadId, result.step);
  return isMatchingStep
    ? { type: "step", record, checkpoint: result as unknown as GraphCheckpoint }
    : { type: "job", record };
}

/** The record with its numbers as stored, for display and for copies. */
export const parseExactRecord = ({ text = "" }: Entry): OperationRecord<object> =>
  parseExactJson(text) as OperationRecord<object>;

/**
 * Replaces the result of `entry` with `resultJson`, and keeps the envelope fields of other writers.
 * `initialFields` override the envelope of a new record.
 */
export function rewriteEntry(entry: Entry, resultJson: string, initialFields?: object): RecordText {
  const { id, record } = entry;
  const now = new Date().toISOString();
  const defaults = { id, status: "succeeded", attempt: 1, maxAttempts: 1, sequence: 0, createdAt: now, updatedAt: now };
  const envelope = record
    ? { ...parseExactRecord(entry), sequence: (Number(record.sequence) || 0) + 1, updatedAt: now, result: undefined }
    : { ...defaults, kind: "graph.checkpoint", ...initialFields, id, result: undefined };
  return { id, text: `${JSON.stringify(envelope).slice(0, -1)},"result":${resultJson}}` };
}

export function rewriteHead(
  entry: Entry,
  steps: number[],
  latest = steps.at(-1) ?? -1,
  initialFields?: Partial<OperationRecord>,
): RecordText {
  const { result } = entry.type === "head" ? parseExactRecord(entry) : (initialFields ?? {});
  const head: ThreadHead = { ...(isObject(result) && result), kind: HEAD_KIND, latest, steps };
  return rewriteEntry(entry, JSON.stringify(head), initialFields);
}

export const getSteps = (entry: Entry): number[] => (entry.type === "head" ? entry.head.steps : []);

export const getStepIds = (entry: Entry): string[] => getSteps(entry).map(step => getStepId(entry.id, step));

export const getLatestId = ({ id, head }: HeadEntry): string => getStepId(id, head.latest);

/** A subgraph is the thread `<parent>:<task>`. Both parts may contain colons, so the nearest existing thread is returned. */
export function findParentId(threadId: string, threadIds: ReadonlySet<string>): string | undefined {
  for (let end = threadId.lastIndexOf(":"); end > 0; end = threadId.lastIndexOf(":", end - 1)) {
    if (threadIds.has(threadId.slice(0, end))) return threadId.slice(0, end);
  }
  return undefined;
}
