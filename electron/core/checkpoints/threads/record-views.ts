// Converts stored records to views. Other programs write them, so every field is validated.
import * as z from "zod/mini";
import { type GraphCheckpoint, OWN_GRAPH, THREAD_STATUSES } from "../../../../shared/graph-checkpoint.ts";
import { RUN_LABELS, type RunKind } from "../../../../shared/runs.ts";
import type {
  CheckpointSummary,
  CheckpointView,
  RecordProblem,
  ThreadDetail,
  ThreadSummary,
} from "../../../../shared/threads.ts";
import { type Entry, parseExactRecord } from "../layout.ts";
import { isObject } from "../stores/operation-store.ts";
import { createOptional, formatNote, groupTasks, toNamedJson } from "../views.ts";

const EXCERPT_LENGTH = 2_000;

const text = z.catch(z.string(), "");
const questionSchema = z.object({ reason: text, node: text, payload: z.optional(z.unknown()) });

const checkpointSchema = z.object({
  status: z.catch(z.enum([...THREAD_STATUSES, "unreadable"]), "unreadable"),
  next: z.catch(z.array(z.string()), []),
  tasks: z.catch(z.array(z.object({ id: text, node: text })), []),
  interrupt: createOptional(questionSchema),
  interrupts: z.catch(z.array(questionSchema), []),
  error: createOptional(z.union([z.string(), z.object({ name: text, message: text })])),
  breakpoint: createOptional(z.object({ when: text, nodes: z.array(z.string()) })),
});

const originSchema = z.object({
  graph: createOptional(z.string()),
  forkedFrom: createOptional(z.object({ threadId: z.string(), step: z.number() })),
});

export const getOrigin = (entry: Entry): Pick<ThreadDetail, "graph" | "forkedFrom"> =>
  (entry.type === "step" && originSchema.safeParse(entry.checkpoint.metadata).data) || {};

const count = z.catch(z.number(), 0);
const runSchema = z.object({
  kind: z.enum(Object.keys(RUN_LABELS) as RunKind[]),
  isStoreRun: createOptional(z.boolean()),
  planned: count,
  plannedSessions: z.optional(count),
  doneSessions: z.optional(count),
  done: count,
  superseded: count,
});

/** A fork of a run has another thread id than its `runId`, and is an ordinary thread. */
export function parseRun(entry: Entry): ThreadSummary["run"] {
  if (entry.type !== "step") return undefined;
  const { threadId, metadata, state } = entry.checkpoint;
  return metadata?.graph === OWN_GRAPH && metadata.runId === threadId ? runSchema.safeParse(state).data : undefined;
}

export const parseTime = (value: unknown): number | undefined =>
  (typeof value === "string" && Date.parse(value)) || undefined;

/** Normalizes both schemas, for display only. */
function normalizeCheckpoint(checkpoint: unknown) {
  const { interrupt, interrupts, error, ...fields } = checkpointSchema.parse(checkpoint);
  const questions = (interrupts.length === 0 && interrupt ? [interrupt] : interrupts).map(question => {
    return { ...question, payload: JSON.stringify(question.payload) };
  });
  return {
    ...fields,
    questions,
    errors: error ? [typeof error === "string" ? { name: "", message: error } : error] : [],
  };
}

export function summarizeStep(step: number, entry: Entry): CheckpointSummary {
  const size = Buffer.byteLength(entry.text ?? "");
  const summary = { id: String(step), step, size };
  if (entry.type !== "step") return { ...summary, revision: `${entry.type} ${size}`, status: "unreadable", next: [] };
  const checkpoint = normalizeCheckpoint(entry.checkpoint);
  const taskNodes = checkpoint.tasks.map(({ node }) => node);
  const nodesWithoutTask = new Set(checkpoint.next).difference(new Set(taskNodes));
  return {
    ...summary,
    revision: `${entry.record.sequence} ${entry.record.updatedAt} ${size}`,
    status: checkpoint.status,
    createdAt: parseTime(entry.checkpoint.createdAt),
    next: groupTasks([...taskNodes, ...nodesWithoutTask]),
    origin: step === 0 ? "start" : undefined,
    note: formatNote(checkpoint),
  };
}

export function describeProblem({ type, text = "" }: Entry): RecordProblem {
  const messages: Partial<Record<Entry["type"], string>> = {
    absent: "The thread lists this step, but its record is missing.",
    unreadable: "This record is not valid JSON, or not of the expected shape.",
  };
  const message = messages[type] ?? "Another thread or a job has overwritten this record.";
  return { message, excerpt: text.slice(0, EXCERPT_LENGTH) };
}

export function describeStep(step: number, entry: Entry): CheckpointView {
  const view = { ...summarizeStep(step, entry), channels: [], fields: [], subgraphs: [], questions: [], errors: [] };
  if (entry.type !== "step") return { ...view, problem: describeProblem(entry) };
  const { state, ...fields } = parseExactRecord(entry).result as GraphCheckpoint;
  const { tasks, questions, errors, breakpoint } = normalizeCheckpoint(fields);
  return {
    ...view,
    channels: toNamedJson(isObject(state) ? state : { state: state ?? null }),
    fields: toNamedJson(fields),
    subgraphs: tasks.map(({ id }) => ({ threadId: `${fields.threadId}:${id}`, label: id })),
    questions,
    errors,
    breakpoint,
  };
}
