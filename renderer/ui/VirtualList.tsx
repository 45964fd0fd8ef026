import { useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, type ReactElement, type ReactNode, type RefObject, useEffect, useId, useRef } from "react";
import { getIndexAfterKey, ROW_HEIGHT } from "./list-keys.ts";
import type { PagedList } from "./use-paged-list.ts";

interface Props<Item> {
  label: string;
  count: number;
  /** An in-memory list omits `onRange`. */
  list: Pick<PagedList<{ items: Item[] }>, "activeIndex" | "getItem"> & { onRange?: (firstIndex: number) => void };
  onActivate: (index: number) => void;
  /** Called on a click or Enter. */
  onOpen?: (index: number) => void;
  rowHeight?: number;
  ref?: RefObject<HTMLDivElement | null>;
  children: (item: Item, index: number) => ReactNode;
}

/** A virtualized list box with one active row: one tab stop, navigated with the arrow keys. */
export function VirtualList<Item>(props: Props<Item>): ReactElement {
  const { label, count, list, onActivate, onOpen, rowHeight = ROW_HEIGHT, ref, children } = props;
  const { activeIndex, getItem, onRange } = list;
  const id = useId();
  const ownRef = useRef<HTMLDivElement>(null);
  const scrollRef = ref ?? ownRef;
  const virtualizer = useVirtualizer({
    count,
    getScrollElement: () => scrollRef.current,
    estimateSize: () => rowHeight,
    overscan: 8,
  });
  const items = virtualizer.getVirtualItems();
  const firstIndex = items[0]?.index ?? 0;

  useEffect(() => onRange?.(firstIndex), [onRange, firstIndex]);
  useEffect(() => {
    if (activeIndex >= 0) virtualizer.scrollToIndex(activeIndex);
  }, [virtualizer, activeIndex]);

  function renderRow(index: number): ReactNode {
    const item = getItem(index);
    return item ? children(item, index) : <span className="skeleton" role="img" aria-label="Loading" />;
  }

  function onKeyDown(event: KeyboardEvent<HTMLElement>): void {
    if (event.key === "Enter" && activeIndex >= 0 && activeIndex < count) onOpen?.(activeIndex);
    const next = getIndexAfterKey(event.key, activeIndex, count, event.currentTarget.clientHeight / rowHeight);
    if (next === undefined) return;
    event.preventDefault();
    onActivate(next);
  }

  return (
    <div
      ref={scrollRef}
      className="list"
      role="listbox"
      tabIndex={count > 0 ? 0 : -1}
      aria-label={label}
      aria-activedescendant={items.some(item => item.index === activeIndex) ? `${id}-${activeIndex}` : undefined}
      onKeyDown={onKeyDown}
    >
      <div className="list-extent" style={{ height: virtualizer.getTotalSize() }}>
        {items.map(({ index, start }) => (
          // biome-ignore lint/a11y/useFocusableInteractive lint/a11y/useKeyWithClickEvents: the list has the focus and handles the keys.
          <div
            key={index}
            id={`${id}-${index}`}
            className="list-row"
            role="option"
            aria-selected={index === activeIndex}
            aria-posinset={index + 1}
            aria-setsize={count}
            style={{ top: start, height: rowHeight }}
            onPointerDown={() => onActivate(index)}
            onClick={() => onOpen?.(index)}
          >
            {renderRow(index)}
          </div>
        ))}
      </div>
    </div>
  );
}
