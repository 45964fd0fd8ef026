export const TIME_FORMAT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

const UNITS = [
  ["y", 365 * 86_400_000],
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
] as const;

/** "42 d ago". Days are used up to a year, since the idle rules count in days. */
export function formatAge(timeMs: number): string {
  const age = Date.now() - timeMs;
  const unit = UNITS.find(([, size]) => age >= size);
  return unit ? `${Math.floor(age / unit[1])} ${unit[0]} ago` : "Just now";
}
