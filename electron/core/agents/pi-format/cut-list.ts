import { countRemovedBytes } from "../../json/edits.ts";
import type { Cuts } from "../../model/content.ts";
import { CUT_FIELD_COUNT } from "../cuts.ts";
import type { Line } from "../lines.ts";
import type { EntryTree } from "./entry-tree.ts";
import type { TranscriptRecord } from "./record.ts";
import { RESPONSE, RESULT } from "./replay-traits.ts";
import type { RuleSet } from "./rule-set.ts";
import { hasHistoryBoundSignature } from "./signatures.ts";
import { stripRecord } from "./strip-record.ts";

/** Collects every edit that the rules allow, until the end of the file shows which records must remain unedited. */
export class CutList {
  readonly #entries: number[] = [];
  readonly #offsets: number[] = [];
  readonly #lengths: number[] = [];
  /** An index into `#replacements`, or `RESULT_ID_EDIT`. */
  readonly #replacementIndexes: number[] = [];
  readonly #opaqueBytes: number[] = [];
  readonly #replacements = new Map<string, number>([["", 0]]);
  readonly #unsafeEntries = new Set<number>();
  readonly #idCuttingEntries = new Set<number>();
  /** pi responses with a history-bound signature, each mapped to whether its own edits leave it signed. */
  readonly #historyBoundEntries = new Map<number, boolean>();
  static readonly #RESULT_ID_EDIT = -1;

  /** Returns the byte count of the replay data in `record`. */
  add(record: TranscriptRecord, line: Line, entry: number, ruleSet: RuleSet): number {
    if (record.isUnsafeToEdit) this.#unsafeEntries.add(entry);
    const strip = stripRecord(record, ruleSet);
    if (ruleSet === "pi" && record.role === "assistant" && hasHistoryBoundSignature(record))
      this.#historyBoundEntries.set(entry, !strip || strip.keepsReasoningDetails);
    if (!strip) return 0;
    if (strip.cutsCallIds) this.#idCuttingEntries.add(entry);
    let removedBytes = 0;
    let opaqueBytes = strip.repeatsCiphertext ? line.scanner.opaqueBytes / 2 : line.scanner.opaqueBytes;
    for (const edit of strip.edits) {
      const length = edit.end - edit.start;
      this.#entries.push(entry);
      this.#offsets.push(line.offset + edit.start - line.start);
      this.#lengths.push(length);
      this.#replacementIndexes.push(
        edit === strip.resultIdEdit ? CutList.#RESULT_ID_EDIT : this.#internReplacement(edit.replacement),
      );
      this.#opaqueBytes.push(Math.min(opaqueBytes, length));
      opaqueBytes = Math.max(0, opaqueBytes - length);
      removedBytes += countRemovedBytes(edit);
    }
    return Math.max(0, removedBytes);
  }

  /**
   * Returns the edits that remain when the `kept` entries, and those that share a call id with them, remain unedited.
   * If an edit would invalidate a history-bound signature, there are no cuts and `signedLine` is that signature's line.
   */
  select(tree: EntryTree, kept: ReadonlySet<number>, revision: string): { cuts: Cuts; signedLine?: number } {
    const isUneditable = (entry: number): boolean =>
      kept.has(entry) || this.#unsafeEntries.has(entry) || tree.isAmended(entry);
    const { lockedEntries, cutCallIds } = this.#resolveCallIdCuts(tree, isUneditable);
    const replacements = [...this.#replacements.keys()];
    const table = new Float64Array(this.#entries.length * CUT_FIELD_COUNT);
    const totals = { records: 0, bytes: 0, opaqueBytes: 0 };
    let cellCount = 0;
    this.#entries.forEach((entry, edit) => {
      if (isUneditable(entry) || lockedEntries.has(entry)) return;
      if (this.#replacementIndexes[edit] === CutList.#RESULT_ID_EDIT && !cutCallIds.has(tree.getAnsweredCallId(entry)))
        return;
      const replacement = Math.max(0, this.#replacementIndexes[edit]);
      if (cellCount === 0 || table[cellCount - CUT_FIELD_COUNT] !== tree.lines[entry]) totals.records++;
      totals.bytes += this.#lengths[edit] - (replacement && Buffer.byteLength(replacements[replacement]));
      totals.opaqueBytes += this.#opaqueBytes[edit];
      table[cellCount++] = tree.lines[entry];
      table[cellCount++] = this.#offsets[edit];
      table[cellCount++] = this.#lengths[edit];
      table[cellCount++] = replacement;
    });
    const noCuts = { table: new Float64Array(), replacements: [], revision, records: 0, bytes: 0, opaqueBytes: 0 };
    if (totals.bytes <= 0) return { cuts: noCuts };
    const firstCutLine = table[0];
    for (const [entry, remainsSigned] of this.#historyBoundEntries) {
      if (tree.lines[entry] > firstCutLine && (remainsSigned || isUneditable(entry) || lockedEntries.has(entry)))
        return { cuts: noCuts, signedLine: tree.lines[entry] };
    }
    return { cuts: { table: table.subarray(0, cellCount), replacements, revision, ...totals } };
  }

  #internReplacement(replacement: string): number {
    if (replacement === "") return 0;
    if (!this.#replacements.has(replacement)) this.#replacements.set(replacement, this.#replacements.size);
    return this.#replacements.get(replacement) ?? 0;
  }

  /**
   * A call id is cut everywhere or nowhere, or pi would invent a second result. So a record that keeps an id pins
   * each response that would cut it, and a pinned response keeps its other ids as well.
   */
  #resolveCallIdCuts(
    tree: EntryTree,
    isUneditable: (entry: number) => boolean,
  ): { lockedEntries: Set<number>; cutCallIds: Set<number> } {
    const lockedEntries = new Set<number>();
    const responsesByCallId = new Map<number, number[]>();
    const keptIds: number[] = [];
    for (let entry = 0; this.#idCuttingEntries.size > 0 && entry < tree.size; entry++) {
      const isWhole = isUneditable(entry);
      if (tree.traits[entry] & RESULT && isWhole) keptIds.push(tree.getAnsweredCallId(entry));
      if (!(tree.traits[entry] & RESPONSE)) continue;
      for (const { id } of tree.getCalls(entry)) {
        if (isWhole || !this.#idCuttingEntries.has(entry)) keptIds.push(id);
        else if (responsesByCallId.has(id)) responsesByCallId.get(id)?.push(entry);
        else responsesByCallId.set(id, [entry]);
      }
    }
    for (const id of keptIds) {
      for (const response of responsesByCallId.get(id) ?? []) {
        if (!lockedEntries.has(response)) for (const call of tree.getCalls(response)) keptIds.push(call.id);
        lockedEntries.add(response);
      }
      responsesByCallId.delete(id);
    }
    return { lockedEntries, cutCallIds: new Set(responsesByCallId.keys()) };
  }
}
