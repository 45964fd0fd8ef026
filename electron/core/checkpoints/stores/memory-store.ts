import { BatchOperationStore } from "./batch-store.ts";
import type { RecordText } from "./operation-store.ts";

export class MemoryOperationStore<Result = unknown> extends BatchOperationStore<Result> {
  readonly #texts = new Map<string, string>();

  async readMany(ids: string[]): Promise<(string | undefined)[]> {
    return ids.map(id => this.#texts.get(id));
  }

  async sizes(ids: string[]): Promise<number[]> {
    return ids.map(id => Buffer.byteLength(this.#texts.get(id) ?? ""));
  }

  async listIds(): Promise<string[]> {
    return [...this.#texts.keys()];
  }

  async commit(expected: RecordText[], changes: RecordText[]): Promise<boolean> {
    if (expected.some(({ id, text }) => this.#texts.get(id) !== text)) return false;
    for (const { id, text } of changes) {
      if (text === undefined) this.#texts.delete(id);
      else this.#texts.set(id, text);
    }
    return true;
  }

  /** There is no resource to release, and the records are kept. */
  close(): void {}
}
