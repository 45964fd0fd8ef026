/**
 * Makes a double-click on a button one action. The first click can close a dialog or remove a row, so the second would
 * reach whichever element is then under the pointer.
 */
export function suppressButtonDoubleClicks(): void {
  let startedOnButton = false;
  function filterEvent(event: MouseEvent): void {
    if (event.type === "mousedown" && event.detail === 1) {
      startedOnButton = (event.target as Element).closest(".button") !== null;
    }
    if (event.detail < 2 || !startedOnButton) return;
    event.preventDefault();
    event.stopPropagation();
    // Pointer events have no click count, so React Aria has begun a press, which it would complete without a click.
    document.dispatchEvent(new PointerEvent("pointercancel"));
  }
  for (const type of ["mousedown", "click", "dblclick"] as const) window.addEventListener(type, filterEvent, true);
}
