import { useVirtualizer } from "@tanstack/react-virtual";
import { ChevronRight } from "lucide-react";
import { type KeyboardEvent, type MouseEvent, type ReactNode, useEffect, useId, useMemo, useRef } from "react";
import { getIndexAfterKey } from "../ui/list-keys.ts";

export interface TreeRow {
  id: string;
  level: number;
  /** Absent for a leaf. */
  expanded?: boolean;
}

interface Props<Row> {
  label: string;
  /** The rows whose ancestors are all expanded, in order. */
  rows: Row[];
  rowHeight: number;
  activeId: string | undefined;
  /** Enables multiple selection. Without it the active row is the selection. */
  selectedIds?: ReadonlySet<string>;
  onActivate(row: Row, event: KeyboardEvent | MouseEvent): void;
  onExpand(row: Row, expanded: boolean): void;
  onKeyDown?(event: KeyboardEvent): void;
  children(row: Row): ReactNode;
}

const INDENT = 14;

/** A virtualized tree. It keeps the DOM focus, and marks its active row with `aria-activedescendant`. */
export function VirtualTree<Row extends TreeRow>(props: Props<Row>): ReactNode {
  const { rows, rowHeight, activeId, selectedIds, onActivate, onExpand } = props;
  const scrollRef = useRef<HTMLDivElement>(null);
  const domId = useId();
  const activeIndex = useMemo(() => rows.findIndex(({ id }) => id === activeId), [rows, activeId]);
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scrollRef.current,
    estimateSize: () => rowHeight,
    overscan: 4,
  });
  const items = virtualizer.getVirtualItems();

  // biome-ignore lint/correctness/useExhaustiveDependencies: rows that arrive above the active one must not scroll the list.
  useEffect(() => {
    if (activeIndex >= 0) virtualizer.scrollToIndex(activeIndex);
  }, [activeId]);

  function handleKey(event: KeyboardEvent): void {
    const row: Row | undefined = rows[activeIndex];
    const next = getIndexAfterKey(event.key, activeIndex, rows.length, event.currentTarget.clientHeight / rowHeight);
    const moveToIndex = (index: number): void => onActivate(rows[index] ?? rows[activeIndex], event);
    const moveToParent = (): void => {
      const parent = rows.findLastIndex((other, index) => index < activeIndex && other.level < rows[activeIndex].level);
      if (parent >= 0) moveToIndex(parent);
    };
    const actions: Record<string, () => unknown> = {
      ArrowRight: () => (row?.expanded ? moveToIndex(activeIndex + 1) : row?.expanded === false && onExpand(row, true)),
      ArrowLeft: () => (row?.expanded ? onExpand(row, false) : moveToParent()),
      Enter: () => row?.expanded !== undefined && onExpand(row, !row.expanded),
    };
    if (next !== undefined) moveToIndex(next);
    else if (row && Object.hasOwn(actions, event.key)) actions[event.key]();
    else return void props.onKeyDown?.(event);
    event.preventDefault();
  }

  return (
    <div
      ref={scrollRef}
      className="list virtual-tree"
      role="tree"
      tabIndex={0}
      aria-label={props.label}
      aria-multiselectable={selectedIds && true}
      aria-activedescendant={items.some(({ index }) => index === activeIndex) ? `${domId}-${activeIndex}` : undefined}
      onKeyDown={handleKey}
    >
      <div role="none" className="list-extent" style={{ height: virtualizer.getTotalSize() }}>
        {items.map(({ index, start }) => {
          const row = rows[index];
          return (
            // biome-ignore lint/a11y/useFocusableInteractive lint/a11y/useKeyWithClickEvents: the tree has the focus and the keys.
            <div
              key={row.id}
              id={`${domId}-${index}`}
              className="list-row"
              role="treeitem"
              aria-level={row.level}
              aria-expanded={row.expanded}
              aria-selected={selectedIds?.has(row.id) ?? index === activeIndex}
              style={{ top: start, height: rowHeight, paddingLeft: (Math.min(row.level, 16) - 1) * INDENT }}
              onClick={event => {
                const isOnToggle = (event.target as Element).closest(".tree-toggle");
                if (row.expanded !== undefined && (isOnToggle || !selectedIds)) onExpand(row, !row.expanded);
                if (!isOnToggle || row.expanded === undefined) onActivate(row, event);
              }}
            >
              <span className="tree-toggle">{row.expanded !== undefined && <ChevronRight aria-hidden />}</span>
              {props.children(row)}
            </div>
          );
        })}
      </div>
    </div>
  );
}
