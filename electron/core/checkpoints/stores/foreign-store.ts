import { StoreUnavailableError } from "../errors.ts";
import { readDatabase } from "../foreign-database.ts";
import type { BatchOperations } from "./operation-store.ts";

const TABLES = { nexus: ["nexus_operations", "doc"], ballast: ["records", "body"] };

/** Read-only access to the records in another program's SQLite file. Its calls block the thread. */
export function createForeignStore(path: string, format: keyof typeof TABLES): BatchOperations & { close(): void } {
  const [table, column] = TABLES[format];
  const selectColumn = <Value>(sql: string, ...parameters: string[]): Value[] =>
    readDatabase(path, database => database.selectAll<{ item: Value }>(sql, ...parameters)).map(({ item }) => item);
  const forEachId = `FROM json_each(?) AS requested LEFT JOIN ${table} ON ${table}.id = requested.value`;
  return {
    readMany: async ids =>
      selectColumn<string | null>(`SELECT CAST(${column} AS TEXT) AS item ${forEachId}`, JSON.stringify(ids)).map(
        text => text ?? undefined,
      ),
    sizes: async ids =>
      selectColumn(`SELECT ifnull(octet_length(${column}), 0) AS item ${forEachId}`, JSON.stringify(ids)),
    listIds: async () => selectColumn(`SELECT CAST(id AS TEXT) AS item FROM ${table} WHERE id IS NOT NULL`),
    commit: () => Promise.reject(new StoreUnavailableError(`${path} is opened read-only.`)),
    close() {},
  };
}
