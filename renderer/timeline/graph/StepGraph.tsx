import { useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, type ReactNode, useEffect, useId, useMemo, useRef } from "react";
import { getIndexAfterKey, toVerticalKey } from "../../ui/list-keys.ts";
import type { StepLayout } from "./layout.ts";
import { COLUMN_WIDTH, getGraphScale, NextDrawing, StepDrawing } from "./StepDrawing.tsx";
import "./graph.css";

interface Props {
  steps: StepLayout[];
  current: StepLayout;
  /** The step that the user selected to compare with. */
  base?: StepLayout;
  /** Whether to draw the size of each checkpoint. */
  hasSizes?: boolean;
  /** With `isComparison`, the current step becomes the base of the comparison. */
  onSelect(id: string, isComparison: boolean): void;
}

const LABELS_HEIGHT = 56;
const SIZES_HEIGHT = 40;

export function StepGraph({ steps, current, base, hasSizes = true, onSelect }: Props): ReactNode {
  const scrollRef = useRef<HTMLDivElement>(null);
  const domId = useId();
  const activeIndex = current.column;
  const last = steps[steps.length - 1];
  const scale = useMemo(() => getGraphScale(steps), [steps]);
  const virtualizer = useVirtualizer({
    horizontal: true,
    count: steps.length + Number(last.next.length > 0 && !last.isAbandoned),
    getScrollElement: () => scrollRef.current,
    estimateSize: () => COLUMN_WIDTH,
    overscan: 3,
    paddingStart: 8,
    paddingEnd: 8,
    scrollPaddingStart: COLUMN_WIDTH,
    scrollPaddingEnd: COLUMN_WIDTH + 8,
  });
  const items = virtualizer.getVirtualItems();

  useEffect(() => virtualizer.scrollToIndex(activeIndex), [virtualizer, activeIndex]);

  function handleKey(event: KeyboardEvent): void {
    const key = toVerticalKey(event.key);
    const index = getIndexAfterKey(key, activeIndex, steps.length, event.currentTarget.clientWidth / COLUMN_WIDTH);
    if (index === undefined) return;
    event.preventDefault();
    onSelect(steps[index].id, event.shiftKey);
  }

  return (
    <div
      ref={scrollRef}
      className="step-graph"
      style={{ height: scale.height + LABELS_HEIGHT - (hasSizes ? 0 : SIZES_HEIGHT) }}
      data-without-sizes={!hasSizes || undefined}
      role="listbox"
      tabIndex={0}
      aria-label="Steps"
      aria-orientation="horizontal"
      aria-activedescendant={items.some(({ index }) => index === activeIndex) ? `${domId}-${activeIndex}` : undefined}
      onKeyDown={handleKey}
      // Most mice have only a vertical wheel.
      onWheel={event => event.currentTarget.scrollBy(event.deltaY, 0)}
    >
      <div role="none" style={{ width: virtualizer.getTotalSize() }}>
        {items.map(({ index, start }) => {
          const step: StepLayout | undefined = steps[index];
          const style = { left: start, width: COLUMN_WIDTH };
          if (!step) {
            return (
              <div key="next" className="step-column" data-later aria-hidden style={style}>
                <NextDrawing next={last.next} scale={scale} />
              </div>
            );
          }
          const isCompared = base && (index - base.column) * (index - activeIndex) <= 0;
          return (
            // biome-ignore lint/a11y/useFocusableInteractive lint/a11y/useKeyWithClickEvents: the listbox has the focus and the keys.
            <div
              key={step.id}
              id={`${domId}-${index}`}
              className="step-column"
              role="option"
              aria-selected={index === activeIndex}
              aria-posinset={index + 1}
              aria-setsize={steps.length}
              data-later={(index > activeIndex && !isCompared) || undefined}
              data-compared={isCompared || undefined}
              style={style}
              onClick={event => onSelect(step.id, event.shiftKey)}
            >
              <StepDrawing step={step} hasIcon={step.status !== "running" || step === last} scale={scale} />
            </div>
          );
        })}
      </div>
    </div>
  );
}
