// JSON as a tree whose children are built lazily, on first expansion.

import { isRawNumber } from "../../../shared/exact-json.ts";
import { createLazy } from "../../ui/lazy.ts";
import { truncateText } from "../../ui/text.ts";

export type Change = "added" | "removed" | "changed";

export interface ValueNode {
  label: string;
  /** Absent for a node that only groups others. */
  value?: unknown;
  /** What the value replaced. */
  oldValue?: unknown;
  change?: Change;
  /** Of a channel: its size, and its share of the step. */
  size?: { bytes: number; share: number };
  children?: () => ValueNode[];
}

const GROUP_SIZE = 100;
const PREVIEW_LENGTH = 160;

export const isContainer = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !isRawNumber(value);

/** Returns at most `GROUP_SIZE` nodes, by grouping a longer list into nested ranges. */
export function groupNodes(end: number, getNode: (index: number) => ValueNode, start = 0): ValueNode[] {
  let span = 1;
  while (end - start > span * GROUP_SIZE) span *= GROUP_SIZE;
  return Array.from({ length: Math.ceil((end - start) / span) }, (_, index) => {
    const from = start + index * span;
    const to = Math.min(from + span, end);
    if (span === 1) return getNode(from);
    return {
      label: `${getNode(from).label} … ${getNode(to - 1).label}`,
      children: createLazy(() => groupNodes(to, getNode, from)),
    };
  });
}

export function createValueNode(label: string, value: unknown): ValueNode {
  if (!isContainer(value) || isEmpty(value)) return { label, value };
  const children = createLazy((): ValueNode[] => {
    if (Array.isArray(value)) return groupNodes(value.length, index => createValueNode(String(index), value[index]));
    const keys = Object.keys(value);
    return groupNodes(keys.length, index => createValueNode(keys[index], value[keys[index]]));
  });
  return { label, value, children };
}

function isEmpty(value: object): boolean {
  if (Array.isArray(value)) return value.length === 0;
  for (const _ in value) return false;
  return true;
}

/** The start of a value on one line. The work is bounded however large or deep the value is. */
export function formatPreview(value: unknown, maxLength = PREVIEW_LENGTH): string {
  if (typeof value === "string") return JSON.stringify(truncateText(value, maxLength));
  if (!isContainer(value)) return isRawNumber(value) ? value.rawJSON : String(value);
  const isList = Array.isArray(value);
  let text = "";
  for (const key of isList ? value.keys() : Object.keys(value)) {
    if (text) text += ", ";
    if (text.length >= maxLength) {
      text += "…";
      break;
    }
    if (!isList) text += `${String(key).slice(0, maxLength)}: `;
    text += formatPreview(value[key as string], Math.max(0, maxLength - text.length - 2));
  }
  return isList ? `[${text}]` : `{${text}}`;
}

export interface ValueRow {
  /** The labels from the root down, so that a branch remains expanded from one step to the next. */
  id: string;
  level: number;
  expanded?: boolean;
  node: ValueNode;
}

/** Changed branches are expanded by default until this many rows exist. */
const MAX_AUTO_EXPANDED_ROWS = 200;

export function flattenNodes(roots: ValueNode[], expansions: ReadonlyMap<string, boolean>): ValueRow[] {
  const rows: ValueRow[] = [];
  const appendRows = (nodes: ValueNode[], parentId: string, level: number): void => {
    for (const node of nodes) {
      const id = `${parentId}/${node.change === "removed" ? "-" : ""}${JSON.stringify(node.label)}`;
      const isExpandedByDefault = node.change === "changed" && rows.length < MAX_AUTO_EXPANDED_ROWS && level < 12;
      const expanded = node.children && (expansions.get(id) ?? isExpandedByDefault);
      rows.push({ id, level, expanded, node });
      if (expanded && node.children) appendRows(node.children(), id, level + 1);
    }
  };
  appendRows(roots, "", 1);
  return rows;
}
