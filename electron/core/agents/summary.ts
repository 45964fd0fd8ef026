import { createBreakdown } from "../../../shared/sessions.ts";
import { CancelledError, toSkipReason } from "../files/errors.ts";
import type { Summary } from "../model/session.ts";

export const createSummary = (): Summary => ({
  sessionId: "",
  title: "",
  project: "",
  breakdown: createBreakdown(),
  stripRecordCount: 0,
  stripBytes: 0,
  stripDiskBytes: 0,
  compressedSize: 0,
});

/** The summary of a file whose scan threw `error`. */
export function createErrorSummary(error: unknown): Summary {
  if (error instanceof CancelledError) throw error;
  return { ...createSummary(), skipReason: toSkipReason(error) };
}
