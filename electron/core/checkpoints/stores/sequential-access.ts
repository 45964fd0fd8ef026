import { UnreadableRecordError } from "../errors.ts";
import type { BatchOperations, OperationRecord, OperationStore, RecordText } from "./operation-store.ts";

export type RecordAccess = Pick<BatchOperations, "readMany" | "commit">;

export const hasBatchOperations = (store: OperationStore): store is OperationStore & BatchOperations =>
  Boolean(store.readMany && store.sizes && store.listIds && store.commit);

/** Emulates batch operations with single-record calls. `commit` is not atomic: it applies the changes in order. */
export function createSequentialAccess(store: OperationStore): RecordAccess {
  async function readText(id: string): Promise<string | undefined> {
    try {
      const record = await store.read(id);
      return record ? JSON.stringify(record) : undefined;
    } catch (error) {
      if (error instanceof UnreadableRecordError || error instanceof SyntaxError) return "";
      throw error;
    }
  }

  async function applyChange({ id, text }: RecordText, before: string | undefined): Promise<boolean> {
    if (text === undefined) await store.delete?.(id);
    else if (before === undefined) await store.create(JSON.parse(text));
    else return store.update(JSON.parse(text), (JSON.parse(before) as OperationRecord).sequence);
    return true;
  }

  return {
    async readMany(ids) {
      const texts: (string | undefined)[] = [];
      for (const id of ids) texts.push(await readText(id));
      return texts;
    },
    async commit(expected, changes) {
      const before = new Map(expected.map(({ id, text }) => [id, text]));
      for (const next of changes) if (!(await applyChange(next, before.get(next.id)))) return false;
      return true;
    },
  };
}
