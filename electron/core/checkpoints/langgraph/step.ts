// A checkpoint combined with its writes: what runs next, and why the run stopped there.
import { parseExactJson } from "../../../../shared/exact-json.ts";
import { getErrorMessage } from "../../../../shared/format.ts";
import type { CheckpointSummary, CheckpointView, DisplayStatus } from "../../../../shared/threads.ts";
import type { ForeignDatabase } from "../foreign-database.ts";
import { isObject } from "../stores/operation-store.ts";
import { formatNote, groupTasks } from "../views.ts";
import { type CheckpointHeader, getSendNodes, parseHeader, parseMetadata, SEND_CHANNEL } from "./header.ts";
import { type CheckpointRow, getIdTime, type NamespaceKey, readWriteRows, type WriteRow } from "./tables.ts";
import { decodeValue, describeBytes, toDisplayValue } from "./values.ts";

const CONTROL_CHANNELS = new Set([
  "__error__",
  "__error_source_node__",
  "__interrupt__",
  "__resume__",
  "__scheduled__",
]);
const ORIGINS: Record<string, string | undefined> = { input: "input", update: "edit", fork: "fork" };

export interface Step extends Pick<CheckpointView, "errors" | "questions" | "problem"> {
  /** Absent if the row is undecodable. */
  header?: CheckpointHeader;
  /** One entry for each task. */
  nextNodes: string[];
  summary: Omit<CheckpointSummary, "revision" | "size">;
}

export function decodeWrite(write: WriteRow): unknown {
  try {
    return toDisplayValue(decodeValue(write, parseExactJson));
  } catch {
    return describeBytes(write.type ?? "undecodable", write.data);
  }
}

export function readStep(database: ForeignDatabase, key: NamespaceKey, row: CheckpointRow, writes: WriteRow[]): Step {
  const summary = { id: row.id, parentId: row.parentId ?? undefined, createdAt: getIdTime(row.id) };
  let header: CheckpointHeader;
  try {
    header = parseHeader(row);
  } catch (error) {
    const problem = { message: `This checkpoint cannot be read: ${getErrorMessage(error)}.`, excerpt: "" };
    const unreadable = { ...summary, step: readStepNumber(row), status: "unreadable" as const, next: [] };
    return { summary: unreadable, nextNodes: [], errors: [], questions: [], problem };
  }
  // Before version 4, pending sends are writes of the parent.
  if (header.version < 4 && header.sendNodes.length === 0 && row.parentId !== null) {
    const sends = readWriteRows(database, key, row.parentId).filter(({ channel }) => channel === SEND_CHANNEL);
    header.sendNodes = getSendNodes(sends.map(decodeWrite));
  }
  const nextNodes = [...header.sendNodes, ...header.triggeredNodes];
  const notes = describeOpenTasks(writes, nextNodes);
  const statuses: [DisplayStatus, unknown[]][] = [
    ["failed", notes.errors],
    ["awaiting_input", notes.questions],
    ["unfinished", nextNodes],
  ];
  const status = statuses.find(([, evidence]) => evidence.length > 0)?.[0] ?? "completed";
  const details = {
    status,
    next: groupTasks(nextNodes),
    origin: ORIGINS[header.source ?? ""],
    note: formatNote(notes),
  };
  return { header, nextNodes, ...notes, summary: { ...summary, ...details, step: header.step } };
}

/** The metadata is plain JSON even where the checkpoint is pickled or encrypted. */
function readStepNumber(row: CheckpointRow): number {
  try {
    return parseMetadata(row).step;
  } catch {
    return 0;
  }
}

/** Errors and interrupts remain stored after a task succeeds, so only tasks without an ordinary write count. */
function describeOpenTasks(writes: WriteRow[], nextNodes: string[]): Pick<Step, "errors" | "questions"> {
  const finishedIds = new Set(
    writes.filter(({ channel }) => !CONTROL_CHANNELS.has(channel)).map(({ taskId }) => taskId),
  );
  const selectOpen = (channel: string): WriteRow[] =>
    writes.filter(write => write.channel === channel && !finishedIds.has(write.taskId));
  const onlyNode = new Set(nextNodes).size === 1 && nextNodes[0] !== "__start__" ? nextNodes[0] : "";
  return {
    errors: selectOpen("__error__").map(write => {
      const error = decodeWrite(write);
      if (!isObject(error) || typeof error.message !== "string") return { name: "", message: formatText(error) };
      return { name: typeof error.name === "string" ? error.name : "", message: error.message };
    }),
    questions: selectOpen("__interrupt__").flatMap(write => {
      const node = /__pregel_pull, (.+)$/.exec(write.task_path ?? "")?.[1] ?? onlyNode;
      return [decodeWrite(write)]
        .flat()
        .map(interrupt => describeQuestion(node, isObject(interrupt) ? interrupt.value : interrupt));
    }),
  };
}

const formatText = (value: unknown): string => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));

function describeQuestion(node: string, value: unknown): Step["questions"][number] {
  const { question, ...payload } = isObject(value) ? value : {};
  if (typeof question !== "string") return { node, reason: formatText(value) };
  return { node, reason: question, payload: Object.keys(payload).length > 0 ? JSON.stringify(payload) : undefined };
}
