/** Another writer changed the thread first. Nothing was written: read the thread again. */
export class CheckpointConflictError extends Error {
  override readonly name = "CheckpointConflictError";
  readonly threadId: string;

  constructor(threadId: string) {
    super(`Thread "${threadId}" was changed by another writer. Read it again before changing it.`);
    this.threadId = threadId;
  }
}

/** A record id that the thread needs belongs to another thread, or to a job in the same store. */
export class RecordClashError extends Error {
  override readonly name = "RecordClashError";
  readonly threadId: string;
  readonly recordId: string;

  constructor(threadId: string, recordId: string, existing: string) {
    super(`Thread "${threadId}" cannot be written: the record "${recordId}" is ${existing}.`);
    this.threadId = threadId;
    this.recordId = recordId;
  }
}

export class UnreadableRecordError extends Error {
  override readonly name = "UnreadableRecordError";
  readonly recordId: string;

  constructor(recordId: string) {
    super(`The record "${recordId}" cannot be read.`);
    this.recordId = recordId;
  }
}

/** The store is unreachable, full, corrupt or rejects the call. The message never contains a password. */
export class StoreUnavailableError extends Error {
  override readonly name = "StoreUnavailableError";
}

/** The connection failed during a commit, and the store could not be read afterwards. */
export class UnknownOutcomeError extends StoreUnavailableError {
  constructor(cause: StoreUnavailableError) {
    super(`Outcome unknown: the change was sent, but not confirmed. ${cause.message}`, { cause });
  }
}
