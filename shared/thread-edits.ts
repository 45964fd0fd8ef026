// The previews and results of changes to threads.

/** What an edit would remove. */
export interface EditPreview {
  planId: string;
  threadCount: number;
  stepCount: number;
  size: number;
  /** Threads that are skipped because changes to them are not allowed. */
  readOnlyCount: number;
}

/** At least one rule is set. A thread that `idleDays` does not delete is subject to `keepCount`. */
export interface PruneRules {
  keepCount?: number;
  idleDays?: number;
}

/** What a prune of a LangGraph store removes. Steps include those of subgraphs. */
export interface PrunePreview {
  threadCount: number;
  deletedThreadCount: number;
  stepCount: number;
  totalStepCount: number;
  /** The bytes of the removed rows. */
  size: number;
  /** The bytes of the pages that are already free. */
  unusedSize: number;
  storeSize: number;
  skipped: { threadId: string; reason: string }[];
}

/** The result of an operation on several threads. A failure never stops the other threads. */
export interface BulkResult {
  done: string[];
  failures: { threadId: string; message: string }[];
}
