// The difference between two JSON values, in time linear in their size. A shortest edit script would be quadratic
// in the length of a list, and states consist mostly of lists of messages.

import { isRawNumber } from "../../../shared/exact-json.ts";
import { createLazy } from "../../ui/lazy.ts";
import { createValueNode, groupNodes, isContainer, type ValueNode } from "./value-nodes.ts";

const createAddedNode = (label: string, value: unknown): ValueNode => ({
  ...createValueNode(label, value),
  change: "added",
});
const createRemovedNode = (label: string, value: unknown): ValueNode => ({
  ...createValueNode(label, value),
  change: "removed",
});

/** The order of keys does not count. Iterative, so that deep nesting cannot overflow the stack. */
function isDeepEqual(first: unknown, second: unknown): boolean {
  const pending = [first, second];
  while (pending.length > 0) {
    const a = pending.pop();
    const b = pending.pop();
    if (a === b || (isRawNumber(a) && isRawNumber(b) && a.rawJSON === b.rawJSON)) continue;
    if (!isContainer(a) || !isContainer(b) || Array.isArray(a) !== Array.isArray(b)) return false;
    const keys = Object.keys(a);
    if (keys.length !== Object.keys(b).length) return false;
    for (const key of keys) {
      if (!Object.hasOwn(b, key)) return false;
      if (a[key] !== b[key]) pending.push(a[key], b[key]);
    }
  }
  return true;
}

function createChangedNode(label: string, oldValue: unknown, value: unknown): ValueNode {
  if (!isContainer(oldValue) || !isContainer(value) || Array.isArray(oldValue) !== Array.isArray(value)) {
    return { ...createValueNode(label, value), oldValue, change: "changed" };
  }
  const children = createLazy(() => {
    const nodes =
      Array.isArray(oldValue) && Array.isArray(value) ? diffLists(oldValue, value) : diffObjects(oldValue, value);
    return groupNodes(nodes.length, index => nodes[index]);
  });
  return { label, change: "changed", children };
}

export function diffObjects(before: Record<string, unknown>, after: Record<string, unknown>): ValueNode[] {
  const nodes: ValueNode[] = [];
  for (const key of Object.keys(after)) {
    if (!Object.hasOwn(before, key)) nodes.push(createAddedNode(key, after[key]));
    else if (!isDeepEqual(before[key], after[key])) nodes.push(createChangedNode(key, before[key], after[key]));
  }
  for (const key of Object.keys(before))
    if (!Object.hasOwn(after, key)) nodes.push(createRemovedNode(key, before[key]));
  return nodes;
}

/** A removed item is labelled with its old index, and any other with its new one. */
function diffLists(before: unknown[], after: unknown[]): ValueNode[] {
  let start = 0;
  let [beforeEnd, afterEnd] = [before.length, after.length];
  while (start < beforeEnd && start < afterEnd && isDeepEqual(before[start], after[start])) start++;
  while (start < beforeEnd && start < afterEnd && isDeepEqual(before[beforeEnd - 1], after[afterEnd - 1])) {
    beforeEnd--;
    afterEnd--;
  }

  const getBeforeIndexes = createLazy(() => indexLastOccurrences(before, start, beforeEnd));
  const getAfterIndexes = createLazy(() => indexLastOccurrences(after, start, afterEnd));
  const nodes: ValueNode[] = [];
  let [from, to] = [start, start];
  while (from < beforeEnd && to < afterEnd) {
    if (isDeepEqual(before[from], after[to])) {
      from++;
      to++;
      continue;
    }
    // The distance to the last occurrence of each item in the other list; negative if there is none ahead.
    const distanceInAfter = (getAfterIndexes().get(JSON.stringify(before[from])) ?? -1) - to;
    const distanceInBefore = (getBeforeIndexes().get(JSON.stringify(after[to])) ?? -1) - from;
    if (distanceInAfter < 0 && distanceInBefore < 0)
      nodes.push(createChangedNode(String(to), before[from++], after[to++]));
    else if (distanceInBefore < 0 || (distanceInAfter >= 0 && distanceInAfter < distanceInBefore))
      nodes.push(createAddedNode(String(to), after[to++]));
    else nodes.push(createRemovedNode(String(from), before[from++]));
  }
  for (; from < beforeEnd; from++) nodes.push(createRemovedNode(String(from), before[from]));
  for (; to < afterEnd; to++) nodes.push(createAddedNode(String(to), after[to]));
  return nodes;
}

function indexLastOccurrences(list: unknown[], start: number, end: number): Map<string, number> {
  const indexes = new Map<string, number>();
  for (let index = start; index < end; index++) indexes.set(JSON.stringify(list[index]), index);
  return indexes;
}

/** Splits two texts into their common prefix, their differing parts and their common suffix. */
export function splitTexts(
  oldText: string,
  newText: string,
): { start: string; oldText: string; newText: string; end: string } {
  const shorter = Math.min(oldText.length, newText.length);
  let start = 0;
  let end = 0;
  while (start < shorter && oldText[start] === newText[start]) start++;
  while (start + end < shorter && oldText.at(-1 - end) === newText.at(-1 - end)) end++;
  // Moves the boundaries out of words and surrogate pairs.
  const wordCharacter = /[\p{L}\p{N}\p{Surrogate}]/u;
  for (let remaining = 20; remaining > 0 && start > 0 && wordCharacter.test(newText[start - 1]); remaining--) start--;
  for (let remaining = 20; remaining > 0 && end > 0 && wordCharacter.test(newText[newText.length - end]); remaining--)
    end--;
  return {
    start: newText.slice(0, start),
    oldText: oldText.slice(start, oldText.length - end),
    newText: newText.slice(start, newText.length - end),
    end: newText.slice(newText.length - end),
  };
}
