import { NO_ID } from "../../json/values.ts";
import { IdIndex } from "../id-index.ts";

/** For a missing parent, Claude Code substitutes a record that is at most this much older. */
const MAX_BRIDGED_GAP_MS = 5_000;

/** The links between a transcript's records. A resume follows them from the last message back to a root. */
export class ParentChain {
  readonly #ids: number[] = [];
  readonly #parentIds: number[] = [];
  readonly #lineIndexes: number[] = [];
  readonly #timestampsMs: number[] = [];
  readonly #invalidLineIndexes: number[] = [];
  #firstMessageIndex = -1;
  #lastMessageIndex = -1;

  addInvalidLine(lineIndex: number): void {
    this.#invalidLineIndexes.push(lineIndex);
  }

  /** `id` and `parentId` are fingerprints. `isMessage` is true if a resume can start from the record. */
  addRecord(id: number, parentId: number, lineIndex: number, timestampMs: number, isMessage: boolean): void {
    if (isMessage) this.#lastMessageIndex = this.#ids.length;
    if (this.#firstMessageIndex < 0) this.#firstMessageIndex = this.#lastMessageIndex;
    this.#ids.push(id);
    this.#parentIds.push(parentId);
    this.#lineIndexes.push(lineIndex);
    this.#timestampsMs.push(timestampMs);
  }

  /** Returns a sentence if the chain ends at a missing parent, and part of the conversation precedes that. */
  findDamage(): string | undefined {
    const idIndex = new IdIndex(this.#ids);
    const firstInvalidLineIndex = this.#invalidLineIndexes[0] ?? Number.POSITIVE_INFINITY;
    // The step count ends a cycle.
    for (let index = this.#lastMessageIndex, stepCount = 0; index >= 0 && stepCount < this.#ids.length; stepCount++) {
      if (this.#parentIds[index] === NO_ID) return undefined;
      const parentIndex = idIndex.findIndex(this.#parentIds[index]);
      const lineIndex = this.#lineIndexes[index];
      if (parentIndex < 0 && firstInvalidLineIndex < lineIndex) {
        const invalidLineIndex = this.#invalidLineIndexes.findLast(invalid => invalid < lineIndex) as number;
        return `Line ${invalidLineIndex + 1} is not valid JSON, so a resume can lose the conversation before line ${lineIndex + 1}.`;
      }
      if (parentIndex < 0 && index > this.#firstMessageIndex && !this.#isBridged(index)) {
        return `The parent of line ${lineIndex + 1} is missing, so a resume loses the conversation before that line.`;
      }
      index = parentIndex < 0 ? index - 1 : parentIndex;
    }
    return undefined;
  }

  #isBridged(index: number): boolean {
    return this.#timestampsMs[index] - this.#timestampsMs[index - 1] <= MAX_BRIDGED_GAP_MS;
  }
}
