import type { DatabaseSync } from "node:sqlite";
import { yieldToEventLoop } from "../../files/event-loop.ts";
import { runTransaction } from "../../files/sqlite.ts";
import { BatchOperationStore } from "./batch-store.ts";
import type { RecordText } from "./operation-store.ts";
import { SqliteFile } from "./sqlite-file.ts";

const SCHEMA = "CREATE TABLE IF NOT EXISTS records (id TEXT PRIMARY KEY NOT NULL, body TEXT NOT NULL)";
const IDS_PER_PAGE = 10_000;
// A left join keeps the order of its left side. ORDER BY would pass every body through the sorter.
const FOR_EACH_ID = "FROM json_each(?) AS requested LEFT JOIN records ON records.id = requested.value";

interface Queries {
  readMany(ids: string[]): (string | undefined)[];
  sizes(ids: string[]): number[];
  listIdsAfter(id: string): string[];
  commit(expected: RecordText[], changes: RecordText[]): boolean;
}

function prepareQueries(database: DatabaseSync): Queries {
  const selectBodies = database.prepare(`SELECT body ${FOR_EACH_ID}`);
  // One JSON array is many times faster to fetch than a row for each number or id.
  const selectSizes = database.prepare(`SELECT json_group_array(ifnull(octet_length(body), 0)) AS json ${FOR_EACH_ID}`);
  const selectIds = database.prepare(
    `SELECT json_group_array(id) AS json FROM (SELECT id FROM records WHERE id > ? ORDER BY id LIMIT ${IDS_PER_PAGE})`,
  );
  const write = database.prepare("INSERT OR REPLACE INTO records (id, body) VALUES (?, ?)");
  const remove = database.prepare("DELETE FROM records WHERE id = ?");
  const readMany = (ids: string[]): (string | undefined)[] =>
    selectBodies.all(JSON.stringify(ids)).map(({ body }) => (body === null ? undefined : String(body)));

  return {
    readMany,
    sizes: ids => JSON.parse(String(selectSizes.get(JSON.stringify(ids))?.json)),
    listIdsAfter: id => JSON.parse(String(selectIds.get(id)?.json)),
    commit: (expected, changes) =>
      runTransaction(database, () => {
        const actual = readMany(expected.map(({ id }) => id));
        if (expected.some(({ text }, index) => text !== actual[index])) return false;
        for (const { id, text } of changes) {
          if (text === undefined) remove.run(id);
          else write.run(id, text);
        }
        return true;
      }),
  };
}

/** Records in one file, which is created on first use, is private to the user, and may be shared between processes. */
export class SqliteOperationStore<Result = unknown> extends BatchOperationStore<Result> {
  readonly #file: SqliteFile<Queries>;

  constructor(file: string) {
    super();
    this.#file = new SqliteFile(file, SCHEMA, prepareQueries);
  }

  /** A message, if the file was found corrupt and renamed. */
  get damage(): string | undefined {
    return this.#file.corruptionNotice;
  }

  readMany(ids: string[]): Promise<(string | undefined)[]> {
    return this.#file.withConnection(queries => queries.readMany(ids));
  }

  sizes(ids: string[]): Promise<number[]> {
    return this.#file.withConnection(queries => queries.sizes(ids));
  }

  async listIds(): Promise<string[]> {
    const ids: string[] = [];
    for (;;) {
      const page = await this.#file.withConnection(queries => queries.listIdsAfter(ids.at(-1) ?? ""));
      ids.push(...page);
      if (page.length < IDS_PER_PAGE) return ids;
      await yieldToEventLoop();
    }
  }

  commit(expected: RecordText[], changes: RecordText[]): Promise<boolean> {
    return this.#file.withConnection(queries => queries.commit(expected, changes));
  }

  close(): void {
    this.#file.close();
  }
}
