import type { KeyboardEvent } from "react";
import { openTranscript } from "../state/navigation.ts";
import { getIndexAfterKey, ROW_HEIGHT } from "../ui/list-keys.ts";
import type { Group } from "./groups.ts";
import { selectGroups, selectOnly, selectRange, toggleExpanded, toggleSelected, useView } from "./view-store.ts";

/** Applies a file manager's key bindings. Returns whether `event` was handled. */
export function handleTableKey(event: KeyboardEvent<HTMLElement>, groups: Group[], activeIndex: number): boolean {
  const { key, shiftKey } = event;
  const hasModifier = event.metaKey || event.ctrlKey;
  const next = getIndexAfterKey(key, activeIndex, groups.length, event.currentTarget.clientHeight / ROW_HEIGHT - 1);
  const group = groups[activeIndex] as Group | undefined;
  const isExpanded = group && useView.getState().expanded.has(group.row.id);

  if (next !== undefined && shiftKey) selectRange(groups, next);
  else if (next !== undefined && hasModifier) useView.setState({ activeId: groups[next].row.id });
  else if (next !== undefined) selectOnly(groups[next].row.id);
  else if (hasModifier && key.toLowerCase() === "a") selectGroups(groups);
  else if (key === "Escape") selectGroups([]);
  else if (!group) return false;
  else if (key === " ") toggleSelected(group.row.id);
  else if (key === "Enter") openTranscript(group.row.id);
  else if (key === (isExpanded ? "ArrowLeft" : "ArrowRight") && group.children.length > 0) toggleExpanded(group.row.id);
  else if (key === "ArrowLeft" && group.row.parentId) selectOnly(group.row.parentId);
  else return false;
  return true;
}
