import { type RefObject, useEffect } from "react";
import { useRunActive } from "./run-store.ts";

/** Focuses `target` when a run starts, if the button that started it was disabled or removed. */
export function useFocusFallback(target: RefObject<HTMLElement | null>): void {
  const isRunActive = useRunActive();
  useEffect(() => {
    if (isRunActive && document.activeElement?.matches("body, :disabled"))
      target.current?.focus({ preventScroll: true });
  }, [isRunActive, target]);
}
