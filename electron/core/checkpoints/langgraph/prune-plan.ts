// Plans a prune on a read-only connection, so that the application's writes never wait for it.

import { sumBy } from "../../../../shared/collections.ts";
import { getErrorMessage } from "../../../../shared/format.ts";
import type { PrunePreview, PruneRules } from "../../../../shared/thread-edits.ts";
import { DAY_MS } from "../../sessions/activity.ts";
import { ForeignDatabase, translateSqliteError } from "../foreign-database.ts";
import { type RetentionInput, selectKeptIds } from "./retention.ts";
import { readStep, type Step } from "./step.ts";
import { getIdTime, listRowGroups, type RowGroup, readCheckpointRow, readWriteRows } from "./tables.ts";
import { decodeValue } from "./values.ts";

const MAX_CHECKPOINT_VERSION = 4;

export interface ThreadPlan {
  threadId: string;
  /** The result of `readThreadRevision` when it was planned. A thread with another revision is skipped. */
  revision: string;
  /** The highest root id. */
  headId: string;
  /** The highest id in any namespace. */
  lastId: string;
  /** The ids to keep, by namespace. For a deleted thread, those that are removed last, in one transaction. */
  kept: [namespace: string, ids: string[]][];
  isDeleted: boolean;
  stepCount: number;
  size: number;
}

export interface PrunePlan {
  threads: ThreadPlan[];
  preview: PrunePreview;
}

export function readThreadRevision(database: ForeignDatabase, threadId: string): string {
  const sql = `SELECT count(*) || ' ' || ifnull(max(checkpoint_id), '') || ' ' ||
    (SELECT count(*) FROM writes WHERE thread_id = ?1) AS revision FROM checkpoints WHERE thread_id = ?1`;
  return database.selectAll<{ revision: string }>(sql, threadId)[0].revision;
}

/** The checkpoints that are not in `kept`. Writes without a checkpoint are excluded: a live run may be about to store it. */
export function selectRemovedGroups(groups: RowGroup[], kept: ThreadPlan["kept"]): RowGroup[] {
  const keptIds = new Map(kept.map(([namespace, ids]) => [namespace, new Set(ids)]));
  return groups.filter(({ namespace, id, hasCheckpoint }) => hasCheckpoint && !keptIds.get(namespace)?.has(id));
}

/** The count and size of the rows of `plan` that have already been removed. */
export function measureRemoval(database: ForeignDatabase, plan: ThreadPlan): Pick<ThreadPlan, "stepCount" | "size"> {
  const groups = listRowGroups(database, plan.threadId).filter(({ id }) => id <= plan.lastId);
  const remaining = selectRemovedGroups(groups, plan.isDeleted ? [] : plan.kept);
  const stepCount = plan.stepCount - remaining.length;
  return { stepCount, size: stepCount > 0 ? plan.size - sumBy(remaining, group => group.size) : 0 };
}

export function assertPrunable(database: ForeignDatabase): void {
  const { path } = database;
  if (database.detectFormat() !== "langgraph")
    throw new Error(`${path} is not a LangGraph store, so it is not pruned.`);
  const sql = "SELECT name FROM sqlite_schema WHERE type = 'trigger' AND lower(tbl_name) IN ('checkpoints', 'writes')";
  const [trigger] = database.selectAll<{ name: string }>(sql);
  if (trigger) throw new Error(`${path} is not pruned: Ballast could not undo what its trigger ${trigger.name} does.`);
}

/** `onProgress` receives the bytes read since its last call, and may throw to cancel. */
export function planPrune(
  path: string,
  rules: PruneRules,
  nowMs: number,
  onProgress?: (bytes: number) => void,
): PrunePlan {
  try {
    using database = new ForeignDatabase(path);
    assertPrunable(database);
    const rows = database.selectAll<{ threadId: string }>("SELECT DISTINCT thread_id AS threadId FROM checkpoints");
    const threads: ThreadPlan[] = [];
    const skipped: PrunePreview["skipped"] = [];
    for (const { threadId } of rows) {
      const { plan, reason } = database.readSnapshot(() => planThread(database, threadId, rules, nowMs, onProgress));
      if (plan?.stepCount) threads.push(plan);
      if (reason) skipped.push({ threadId, reason });
    }
    const [{ totalStepCount }] = database.selectAll<{ totalStepCount: number }>(
      "SELECT count(*) AS totalStepCount FROM checkpoints",
    );
    const pageSize = database.getPragma("page_size");
    const preview = {
      threadCount: threads.length,
      deletedThreadCount: threads.filter(({ isDeleted }) => isDeleted).length,
      stepCount: sumBy(threads, thread => thread.stepCount),
      totalStepCount,
      size: sumBy(threads, thread => thread.size),
      unusedSize: database.getPragma("freelist_count") * pageSize,
      storeSize: database.getPragma("page_count") * pageSize,
      skipped,
    };
    return { threads, preview };
  } catch (error) {
    throw translateSqliteError(path, error);
  }
}

/** If both are returned, `reason` explains why `idleDays` did not apply. */
function planThread(
  database: ForeignDatabase,
  threadId: string,
  { keepCount, idleDays }: PruneRules,
  nowMs: number,
  onProgress?: (bytes: number) => void,
): { plan?: ThreadPlan; reason?: string } {
  const groups = listRowGroups(database, threadId);
  const checkpoints = groups.filter(({ hasCheckpoint }) => hasCheckpoint);
  const lastId = groups.at(-1)?.id ?? "";
  const updatedAt = getIdTime(lastId) ?? Infinity;
  const isIdle = idleDays !== undefined && nowMs - updatedAt >= idleDays * DAY_MS;
  if (!isIdle && checkpoints.length <= (keepCount ?? Infinity)) return {};

  const namespaces = new Map<string, RetentionInput[]>();
  let head: Step | undefined;
  for (const [namespace, members] of Map.groupBy(checkpoints, group => group.namespace)) {
    const inputs: RetentionInput[] = [];
    for (const { id, size } of members) {
      onProgress?.(size);
      const result = readRetentionInput(database, threadId, namespace, id);
      if (typeof result === "string") return { reason: result };
      inputs.push(result.input);
      if (namespace === "") head = result.step;
    }
    namespaces.set(namespace, inputs);
  }
  if (!head?.header) return { reason: "It has no root checkpoint." };
  const headId = head.header.id;

  let reason: string | undefined;
  if (isIdle && head.summary.status !== "completed") reason = "It is idle but unfinished, so it is not deleted.";
  else if (isIdle && head.header.hasImplicitEdges)
    reason = "Its format does not say whether it finished, so it is not deleted.";
  const isDeleted = isIdle && !reason;
  if (!isDeleted && keepCount === undefined) return { reason };

  const keptIds = selectKeptIds(namespaces, isDeleted ? 1 : (keepCount ?? Infinity));
  const kept = [...keptIds].flatMap(([namespace, ids]): ThreadPlan["kept"] =>
    ids.size > 0 ? [[namespace, [...ids]]] : [],
  );
  const removedGroups = selectRemovedGroups(groups, kept);
  if (removedGroups.some(({ namespace, id }) => id > headId && !keptIds.get(namespace)?.size)) {
    return { reason: "Its latest work is a subgraph that was started from an earlier step." };
  }
  const size = sumBy(isDeleted ? groups : removedGroups, group => group.size);
  const stepCount = (isDeleted ? checkpoints : removedGroups).length;
  const revision = readThreadRevision(database, threadId);
  return { plan: { threadId, revision, headId, lastId, kept, isDeleted, stepCount, size }, reason };
}

/** Returns the reason as a string if the checkpoint or one of its writes cannot be decoded or is unsupported. */
function readRetentionInput(
  database: ForeignDatabase,
  threadId: string,
  namespace: string,
  id: string,
): { input: RetentionInput; step: Step } | string {
  const row = readCheckpointRow(database, [threadId, namespace], id);
  if (!row || getIdTime(id) === undefined)
    return `The id of checkpoint ${id} is not a UUIDv6, so its order is unknown.`;
  const writes = readWriteRows(database, [threadId, namespace], id);
  const step = readStep(database, [threadId, namespace], row, writes);
  if (!step.header) return `${step.problem?.message.replace("This checkpoint", `Checkpoint ${id}`)}`;
  const { parentId, version, rootParentId, valueChannels, deltaChannels } = step.header;
  if (version > MAX_CHECKPOINT_VERSION)
    return `Checkpoint ${id} has version ${version}; Ballast knows up to ${MAX_CHECKPOINT_VERSION}.`;
  try {
    for (const write of writes) decodeValue(write);
  } catch (error) {
    return `A write of checkpoint ${id} cannot be read: ${getErrorMessage(error)}.`;
  }
  const writtenChannels = new Set(writes.map(({ channel }) => channel));
  return { step, input: { id, parentId, version, rootParentId, valueChannels, deltaChannels, writtenChannels } };
}
