// Finds the damage that makes a resume load only a part of a transcript.
import { formatQuantity } from "../../../../shared/format.ts";
import { NO_ID } from "../../json/values.ts";
import type { EntryTree } from "./entry-tree.ts";

/** Collects what a scan sees apart from the tree. Line indices are 0-based. */
export class DamageDetector {
  /** The first line that is an entry, if no header precedes it. */
  headerlessLine: number | undefined;
  repeatedHeaderLine: number | undefined;
  /** The lines that are neither blank nor a record, in order. */
  readonly invalidLines: number[] = [];
  /** The entries that are no message, which are the fewer. */
  readonly otherEntries: number[] = [];

  /** `paths` is `tree.getResumePaths()`. Returns `undefined` if there is no damage. */
  describeDamage(tree: EntryTree, [path]: number[][]): string | undefined {
    const messageCount = tree.size - this.otherEntries.length;
    const total = formatQuantity(messageCount, "message");
    if (this.headerlessLine !== undefined) {
      const line = Math.min(this.headerlessLine, this.invalidLines[0] ?? this.headerlessLine);
      const cause = line < this.headerlessLine ? "broken" : "missing";
      return `Its header on line ${line + 1} is ${cause}, so a resume loses all of its ${total}.`;
    }
    const describeLoss = (lostCount: number): string =>
      lostCount > 0 ? `a resume loses ${lostCount} of its ${total}` : "a resume may not load all of it";
    const describeLossOffPath = (): string => describeLoss(messageCount - this.#countMessages(path ?? []));
    if (this.repeatedHeaderLine !== undefined) {
      return `Line ${this.repeatedHeaderLine + 1} is a second header, so ${describeLossOffPath()}.`;
    }
    if (!path || tree.parentIds[path[0]] === NO_ID) return undefined;
    if (tree.findParent(path[0]) >= 0) {
      return `The parents of line ${tree.lines[path[0]] + 1} form a cycle, so ${describeLossOffPath()}.`;
    }
    // Without an invalid line before it, the parent was never in this file.
    const invalidLine = this.invalidLines.findLast(line => line < tree.lines[path[0]]);
    if (invalidLine === undefined) return undefined;
    const lostCount = this.#countMessages(listCutOffEntries(tree, path, invalidLine));
    return `Line ${invalidLine + 1} is not a valid record, so ${describeLoss(lostCount)}.`;
  }

  #countMessages(entries: number[]): number {
    const otherEntries = new Set(this.otherEntries);
    return entries.filter(entry => !otherEntries.has(entry)).length;
  }
}

/** Continues `path` beyond `invalidLine`, taking the preceding entry wherever a parent is missing. */
function listCutOffEntries(tree: EntryTree, path: number[], invalidLine: number): number[] {
  const visited = new Set(path);
  const entries: number[] = [];
  for (let entry = tree.lines.findLastIndex(line => line < invalidLine); entry >= 0 && !visited.has(entry);) {
    visited.add(entry);
    entries.push(entry);
    if (tree.parentIds[entry] === NO_ID) break;
    const parent = tree.findParent(entry);
    entry = parent >= 0 ? parent : entry - 1;
  }
  return entries;
}
