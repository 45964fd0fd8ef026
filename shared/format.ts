import prettyBytes from "pretty-bytes";

export const formatBytes = (bytes: number): string => prettyBytes(Math.round(bytes));

// By hand, since loading a locale would add a tenth to the start of a short command.
export const formatCount = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ",");

/** "1 session", "2,048 sessions". */
export const formatQuantity = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

export const getErrorMessage = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Control characters, line separators and bidirectional overrides, which must not reach a terminal as they are. */
export const CONTROL_CHARACTER = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/u;
