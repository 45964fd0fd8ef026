import type { BulkResult, EditPreview } from "../../../shared/thread-edits.ts";
import type { CheckpointPage, CheckpointView, ThreadCursor, ThreadPage } from "../../../shared/threads.ts";
import type { ThreadEdit } from "../../../shared/threads-ipc.ts";

/** A store of checkpointed threads. Only `editor` writes to it. */
export interface ThreadSource {
  /** Returns the changes since `cursor`, newest thread first. */
  listThreads(cursor?: ThreadCursor): Promise<ThreadPage>;
  listCheckpoints(threadId: string, knownRevision?: string): Promise<CheckpointPage>;
  getCheckpoint(threadId: string, id: string): Promise<CheckpointView>;
  /** Returns the JSON of every readable checkpoint, newest first. */
  readHistory(threadId: string): Promise<{ checkpoints: string[]; unreadableIds: string[] }>;
  exportThreads?(threadIds: string[], file: string): Promise<BulkResult>;
  close(): Promise<void>;
  /** Absent for a read-only source. */
  editor?: ThreadEditor;
}

export interface ThreadEditor {
  forkThread(threadId: string, step: number, newThreadId: string): Promise<BulkResult>;
  previewEdit(edit: ThreadEdit): Promise<EditPreview>;
  /** Executes the most recent preview, whose id must be `planId`. */
  applyEdit(planId: string): Promise<BulkResult>;
  importThreads(file: string): Promise<BulkResult>;
}
