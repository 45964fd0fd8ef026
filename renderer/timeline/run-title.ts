import type { ThreadSummary } from "../../shared/threads.ts";
import { formatHeadline } from "../runs/run-text.ts";

/** For one of Ballast's runs, what it did when it was recorded: "Stripped 13 sessions". */
export const getRunTitle = ({ run, status }: ThreadSummary): string | undefined =>
  run && formatHeadline({ ...run, status, totals: run });
