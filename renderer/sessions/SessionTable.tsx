// biome-ignore-all lint/a11y: the grid has the focus and handles keys. Virtual rows cannot be table elements.

import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDown, ArrowUp, Check, Minus } from "lucide-react";
import {
  type KeyboardEvent,
  type MouseEvent,
  type ReactElement,
  useCallback,
  useEffect,
  useMemo,
  useRef,
  useState,
} from "react";
import { BYTE_KINDS } from "../../shared/sessions.ts";
import { useFocusFallback } from "../runs/use-focus-fallback.ts";
import { ContextMenu, type MenuPosition } from "../ui/ContextMenu.tsx";
import { ROW_HEIGHT } from "../ui/list-keys.ts";
import { listMenuCommands } from "./actions.ts";
import { type Group, getDisplayedBytes } from "./groups.ts";
import type { Column } from "./listing.ts";
import { SessionTableRow } from "./SessionTableRow.tsx";
import { handleTableKey } from "./table-keys.ts";
import { selectGroups, selectOnly, selectRange, sortByColumn, toggleSelected, useView } from "./view-store.ts";

/** Aligns a menu opened by keyboard with the title column. */
const MENU_INDENT = 46;

const COLUMNS: { column: Column; label: string; numeric?: boolean }[] = [
  { column: "title", label: "Session" },
  { column: "project", label: "Project" },
  { column: "agent", label: "Agent" },
  { column: "lastActive", label: "Last active", numeric: true },
  { column: "size", label: "Size", numeric: true },
  { column: "reclaimable", label: "Saving" },
  { column: "status", label: "Status" },
];

function Heading({ groups, selectedCount }: { groups: Group[]; selectedCount: number }): ReactElement {
  const sort = useView(state => state.sort);
  const kind = useView(state => state.filter.kind);
  const isAllSelected = selectedCount === groups.length;
  const Arrow = sort.descending ? ArrowDown : ArrowUp;
  return (
    <div className="table-heading" role="row" aria-rowindex={1}>
      <div role="columnheader" className="cell-select">
        <button
          type="button"
          className="checkbox"
          role="checkbox"
          aria-checked={isAllSelected || (selectedCount > 0 && "mixed")}
          onClick={() => selectGroups(isAllSelected ? [] : groups)}
        >
          <span className="visually-hidden">Select all</span>
          {isAllSelected ? <Check aria-hidden /> : selectedCount > 0 && <Minus aria-hidden />}
        </button>
      </div>
      {COLUMNS.map(({ column, label, numeric }) => (
        <div
          key={column}
          role="columnheader"
          className={`heading-${column}`}
          data-numeric={numeric}
          aria-sort={sort.column === column ? (sort.descending ? "descending" : "ascending") : undefined}
        >
          <button type="button" onClick={() => sortByColumn(column)}>
            {column === "size" && kind ? BYTE_KINDS[kind] : label}
            {sort.column === column && <Arrow aria-hidden />}
          </button>
        </div>
      ))}
    </div>
  );
}

type SessionTableProps = { groups: Group[]; selection: Group[]; getProjectName: (project: string) => string };

export function SessionTable({ groups, selection, getProjectName }: SessionTableProps): ReactElement {
  const { selected, expanded, activeId, filter, sort } = useView();
  const scrollRef = useRef<HTMLDivElement>(null);
  useFocusFallback(scrollRef);
  const virtualizer = useVirtualizer({
    count: groups.length,
    getScrollElement: () => scrollRef.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 6,
    // Offset for the sticky header.
    paddingStart: ROW_HEIGHT,
    scrollPaddingStart: ROW_HEIGHT,
  });
  const items = virtualizer.getVirtualItems();
  const activeIndex = useMemo(
    () => (activeId ? groups.findIndex(group => group.row.id === activeId) : -1),
    [groups, activeId],
  );
  const maxReclaimableBytes = useMemo(
    () => groups.reduce((max, group) => Math.max(max, getDisplayedBytes(group)), 1),
    [groups],
  );

  // biome-ignore lint/correctness/useExhaustiveDependencies: a new order or filter starts from the top.
  useEffect(() => void scrollRef.current?.scrollTo(0, 0), [filter, sort]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: scrolls when `activeId` changes, never on a rescan.
  useEffect(() => {
    if (activeIndex >= 0) virtualizer.scrollToIndex(activeIndex);
  }, [activeId]);

  const onClick = useCallback(
    (event: MouseEvent, index: number) => {
      if (event.shiftKey) selectRange(groups, index);
      else if (event.metaKey || event.ctrlKey) toggleSelected(groups[index].row.id);
      else selectOnly(groups[index].row.id);
    },
    [groups],
  );

  const [menuPosition, setMenuPosition] = useState<MenuPosition>();
  const onOpenMenu = useCallback(
    (index: number, position: MenuPosition) => {
      const { id } = groups[index].row;
      if (useView.getState().selected.has(id)) useView.setState({ activeId: id });
      else selectOnly(id);
      setMenuPosition(position);
    },
    [groups],
  );

  function onKeyDown(event: KeyboardEvent<HTMLElement>): void {
    if (event.target !== event.currentTarget) return;
    if (activeIndex >= 0 && (event.key === "ContextMenu" || (event.shiftKey && event.key === "F10"))) {
      const { left, bottom } = (
        document.getElementById(`session-${activeId}`) ?? event.currentTarget
      ).getBoundingClientRect();
      onOpenMenu(activeIndex, { left: left + MENU_INDENT, top: bottom });
    } else if (!handleTableKey(event, groups, activeIndex)) return;
    event.preventDefault();
  }

  return (
    <>
      <div
        ref={scrollRef}
        className="table"
        role="treegrid"
        tabIndex={0}
        aria-label="Sessions"
        aria-multiselectable
        aria-rowcount={groups.length + 1}
        aria-activedescendant={items.some(item => item.index === activeIndex) ? `session-${activeId}` : undefined}
        onKeyDown={onKeyDown}
      >
        <div className="list-extent" style={{ height: virtualizer.getTotalSize() }}>
          <Heading groups={groups} selectedCount={selection.length} />
          {items.map(({ index, start }) => {
            const { id, project } = groups[index].row;
            return (
              <SessionTableRow
                key={id}
                group={groups[index]}
                index={index}
                top={start}
                selected={selected.has(id)}
                active={index === activeIndex}
                expanded={expanded.has(id)}
                kind={filter.kind}
                maxReclaimableBytes={maxReclaimableBytes}
                projectName={getProjectName(project)}
                onClick={onClick}
                onOpenMenu={onOpenMenu}
              />
            );
          })}
        </div>
      </div>
      {menuPosition && activeIndex >= 0 && (
        <ContextMenu
          label="Session actions"
          position={menuPosition}
          commands={listMenuCommands(groups[activeIndex], selection)}
          onClose={() => setMenuPosition(undefined)}
        />
      )}
    </>
  );
}

export const focusTable = (): void => document.querySelector<HTMLElement>("[role=treegrid].table")?.focus();
