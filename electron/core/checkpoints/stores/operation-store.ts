import { isRawNumber } from "../../../../shared/exact-json.ts";

/** The envelope of everything in a store. Other writers add fields of their own, which a rewrite keeps. */
export interface OperationRecord<Result = unknown> {
  id: string;
  status: string;
  attempt: number;
  maxAttempts: number;
  /** Incremented by the caller on every rewrite. */
  sequence: number;
  createdAt: string;
  updatedAt: string;
  kind?: string;
  result?: Result;
}

export interface OperationStore<Result = unknown> extends Partial<BatchOperations> {
  /** Overwrites a record of the same id. */
  create(record: OperationRecord<Result>): Promise<void>;
  read(id: string): Promise<OperationRecord<Result> | undefined>;
  /** False if the record is missing or its stored `sequence` differs. */
  update(record: OperationRecord<Result>, expectedSequence: number): Promise<boolean>;
  delete?(id: string): Promise<unknown>;
  list?(): Promise<OperationRecord<Result>[]>;
}

/** A serialized record. `text` is `undefined` for a missing record. */
export interface RecordText {
  id: string;
  text: string | undefined;
}

/** Makes a checkpointer atomic and fast. A store implements all of these or none. They never parse record text. */
export interface BatchOperations {
  /** Reads atomically. */
  readMany(ids: string[]): Promise<(string | undefined)[]>;
  /** Bytes of each record, and 0 for a missing one. */
  sizes(ids: string[]): Promise<number[]>;
  listIds(): Promise<string[]>;
  /** Applies all `changes` if every record in `expected` is unchanged, and otherwise none. */
  commit(expected: RecordText[], changes: RecordText[]): Promise<boolean>;
}

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !isRawNumber(value);

/** Returns `undefined` for text that is not a JSON object. */
export function parseRecord<Result>(
  text: string,
  parseJson: (text: string) => unknown = JSON.parse,
): OperationRecord<Result> | undefined {
  try {
    const value: unknown = parseJson(text);
    return isObject(value) ? (value as unknown as OperationRecord<Result>) : undefined;
  } catch {
    return undefined;
  }
}
