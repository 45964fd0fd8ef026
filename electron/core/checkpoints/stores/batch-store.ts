import { UnreadableRecordError } from "../errors.ts";
import {
  type BatchOperations,
  type OperationRecord,
  type OperationStore,
  parseRecord,
  type RecordText,
} from "./operation-store.ts";

/** Implements the single-record methods on top of a store's batch operations. */
export abstract class BatchOperationStore<Result = unknown> implements OperationStore<Result>, BatchOperations {
  abstract readMany(ids: string[]): Promise<(string | undefined)[]>;
  abstract sizes(ids: string[]): Promise<number[]>;
  abstract listIds(): Promise<string[]>;
  abstract commit(expected: RecordText[], changes: RecordText[]): Promise<boolean>;
  abstract close(): void;

  [Symbol.dispose](): void {
    this.close();
  }

  async create(record: OperationRecord<Result>): Promise<void> {
    await this.commit([], [{ id: record.id, text: JSON.stringify(record) }]);
  }

  async read(id: string): Promise<OperationRecord<Result> | undefined> {
    const [text] = await this.readMany([id]);
    if (text === undefined) return undefined;
    const record = parseRecord<Result>(text);
    if (!record) throw new UnreadableRecordError(id);
    return record;
  }

  async update(record: OperationRecord<Result>, expectedSequence: number): Promise<boolean> {
    const change = { id: record.id, text: JSON.stringify(record) };
    const [text] = await this.readMany([change.id]);
    if (text === undefined || parseRecord(text)?.sequence !== expectedSequence) return false;
    return this.commit([{ id: change.id, text }], [change]);
  }

  async delete(id: string): Promise<void> {
    await this.commit([], [{ id, text: undefined }]);
  }

  /** Returns every readable record. This transfers the whole store, so the checkpointer does not call it. */
  async list(): Promise<OperationRecord<Result>[]> {
    const texts = await this.readMany(await this.listIds());
    return texts.flatMap(text => parseRecord<Result>(text ?? "") ?? []);
  }
}
