export const ROW_HEIGHT = 30;

/** Returns the index that `key` moves to from `index`, or undefined if it is not a navigation key. */
export function getIndexAfterKey(
  key: string,
  index: number,
  count: number,
  visibleRowCount: number,
): number | undefined {
  const page = Math.max(1, Math.floor(visibleRowCount) - 1);
  const offsets: Record<string, number> = {
    ArrowDown: 1,
    ArrowUp: -1,
    PageDown: page,
    PageUp: -page,
    Home: -count,
    End: count,
  };
  return key in offsets && count > 0 ? Math.max(0, Math.min(count - 1, index + offsets[key])) : undefined;
}

const VERTICAL_KEYS: Record<string, string | undefined> = { ArrowLeft: "ArrowUp", ArrowRight: "ArrowDown" };

/** Maps the keys of a horizontal list to those of `getIndexAfterKey`. */
export const toVerticalKey = (key: string): string => VERTICAL_KEYS[key] ?? key;
