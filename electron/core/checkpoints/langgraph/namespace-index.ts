// Lists each namespace of a LangGraph store as a thread: the root under its thread id, a subgraph as its child.
import type { ThreadSummary } from "../../../../shared/threads.ts";
import type { ForeignDatabase } from "../foreign-database.ts";
import type { ThreadMarker } from "../thread-list.ts";
import { readStep } from "./step.ts";
import {
  getIdTime,
  NAMESPACE_FILTER,
  type NamespaceKey,
  ROW_SIZES,
  readCheckpointRow,
  readWriteRows,
} from "./tables.ts";

export interface NamespaceMarker extends ThreadMarker {
  key: NamespaceKey;
  parentThreadId?: string;
  headId: string;
  stepCount: number;
}

// Both queries read only the primary-key indexes. A replaced write has a new rowid.
const SELECT_NAMESPACES = `
  SELECT thread_id AS rootId, checkpoint_ns AS namespace, count(*) AS stepCount, max(checkpoint_id) AS headId,
    (SELECT count(*) || ' ' || ifnull(max(rowid), 0) FROM writes
     WHERE writes.thread_id = checkpoints.thread_id AND writes.checkpoint_ns = checkpoints.checkpoint_ns) AS writeRevision
  FROM checkpoints GROUP BY thread_id, checkpoint_ns ORDER BY thread_id, checkpoint_ns`;

export function listNamespaces(database: ForeignDatabase): NamespaceMarker[] {
  type Row = { rootId: string; namespace: string; stepCount: number; headId: string; writeRevision: string };
  const threads = Map.groupBy(database.selectAll<Row>(SELECT_NAMESPACES), ({ rootId }) => rootId);
  return [...threads].flatMap(([rootId, rows]) => {
    const markers = new Map<string, NamespaceMarker>();
    for (const { namespace, stepCount, headId, writeRevision } of rows) {
      let threadId = namespace === "" ? rootId : `${rootId}|${namespace}`;
      while (namespace !== "" && threads.has(threadId)) threadId += "|";
      const parentThreadId = findParent(namespace, markers)?.threadId;
      const updatedAt = getIdTime(headId) ?? 0;
      const revision = `${headId} ${stepCount} ${writeRevision} ${parentThreadId}`;
      const key: NamespaceKey = [rootId, namespace];
      markers.set(namespace, { threadId, key, parentThreadId, headId, stepCount, updatedAt, revision });
      // A thread is as recent as its newest checkpoint in any namespace.
      const root = markers.get("");
      if (root && updatedAt > root.updatedAt)
        Object.assign(root, { updatedAt, revision: `${root.revision} ${headId}` });
    }
    return [...markers.values()];
  });
}

function findParent(namespace: string, markers: Map<string, NamespaceMarker>): NamespaceMarker | undefined {
  for (let end = namespace.lastIndexOf("|"); end > 0; end = namespace.lastIndexOf("|", end - 1)) {
    const parent = markers.get(namespace.slice(0, end));
    if (parent) return parent;
  }
  return markers.get("");
}

export function summarizeNamespace(database: ForeignDatabase, marker: NamespaceMarker): ThreadSummary {
  const { threadId, key, parentThreadId, headId, stepCount, updatedAt } = marker;
  const row = readCheckpointRow(database, key, headId);
  const head = row && readStep(database, key, row, readWriteRows(database, key, headId)).summary;
  const sums = Object.entries(ROW_SIZES).map(
    ([table, size]) => `(SELECT total(${size}) FROM ${table} WHERE ${NAMESPACE_FILTER})`,
  );
  const [{ size }] = database.selectAll<{ size: number }>(`SELECT ${sums.join(" + ")} AS size`, ...key, ...key);
  const { status = "unreadable", step: latestStep = -1, note } = head ?? {};
  return { threadId, parentThreadId, status, latestStep, stepCount, size, updatedAt, note };
}
