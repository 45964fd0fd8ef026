// Read queries on LangGraph's `checkpoints` and `writes` tables.
import type { ForeignDatabase } from "../foreign-database.ts";
import type { SerializedValue } from "./values.ts";

/** The root namespace is empty. A subgraph call is `node:taskId`, nested with `|`. */
export type NamespaceKey = [threadId: string, namespace: string];

export type CheckpointKey = [...NamespaceKey, id: string];

export interface CheckpointRow extends SerializedValue {
  id: string;
  parentId: string | null;
  metadata: SerializedValue["data"];
}

export interface WriteRow extends SerializedValue {
  taskId: string;
  /** Present only in stores that have the `task_path` column. */
  task_path?: string | null;
  channel: string;
}

export const NAMESPACE_FILTER = "thread_id = ? AND checkpoint_ns = ?";
export const KEY_FILTER = `${NAMESPACE_FILTER} AND checkpoint_id = ?`;

/** `octet_length` reads only a row's header, not its overflow pages. */
export const ROW_SIZES = {
  checkpoints: "ifnull(octet_length(checkpoint), 0) + ifnull(octet_length(metadata), 0)",
  writes: "ifnull(octet_length(value), 0)",
};

export const hasCheckpoint = (database: ForeignDatabase, key: CheckpointKey): boolean =>
  database.selectAll(`SELECT 1 FROM checkpoints WHERE ${KEY_FILTER}`, ...key).length > 0;

export const readCheckpointRow = (
  database: ForeignDatabase,
  key: NamespaceKey,
  id: string,
): CheckpointRow | undefined =>
  database.selectAll<CheckpointRow>(
    `SELECT checkpoint_id AS id, parent_checkpoint_id AS parentId, type, checkpoint AS data, metadata
     FROM checkpoints WHERE ${KEY_FILTER}`,
    ...key,
    id,
  )[0];

/** A checkpoint's writes are the output of the step after it. */
export function readWriteRows(database: ForeignDatabase, key: NamespaceKey, id: string): WriteRow[] {
  const sql = `SELECT * FROM writes WHERE ${KEY_FILTER} ORDER BY task_id, idx`;
  type Row = Omit<WriteRow, "taskId" | "data"> & { task_id: string; value: WriteRow["data"] };
  return database
    .selectAll<Row>(sql, ...key, id)
    .map(({ task_id, value, ...row }) => ({ ...row, taskId: task_id, data: value }));
}

export interface RowGroup {
  namespace: string;
  id: string;
  size: number;
  /** 0 for writes whose checkpoint is missing. */
  hasCheckpoint: number;
  /** Changes when a write is added or replaced. */
  lastWrite: number | null;
}

/** Each checkpoint of a thread, or of one namespace, with the size of its row and writes. Oldest first. */
export function listRowGroups(database: ForeignDatabase, ...key: NamespaceKey | [threadId: string]): RowGroup[] {
  const filter = key.length === 1 ? "thread_id = ?" : NAMESPACE_FILTER;
  const columns = "checkpoint_ns AS namespace, checkpoint_id AS id";
  return database.selectAll(
    `SELECT namespace, id, sum(size) AS size, max(hasCheckpoint) AS hasCheckpoint, max(lastWrite) AS lastWrite FROM (
       SELECT ${columns}, ${ROW_SIZES.checkpoints} AS size, 1 AS hasCheckpoint, NULL AS lastWrite FROM checkpoints WHERE ${filter}
       UNION ALL SELECT ${columns}, ${ROW_SIZES.writes}, 0, rowid FROM writes WHERE ${filter}
     ) GROUP BY id, namespace ORDER BY id, namespace`,
    ...key,
    ...key,
  );
}

const GREGORIAN_EPOCH_MS = -12_219_292_800_000;

/** The time in a UUIDv6, in epoch milliseconds; `undefined` for any other id. */
export function getIdTime(id: string): number | undefined {
  const match = /^([\da-f]{8})-([\da-f]{4})-6([\da-f]{3})-/.exec(id);
  return match ? Number(BigInt(`0x${match.slice(1).join("")}`) / 10_000n) + GREGORIAN_EPOCH_MS : undefined;
}
