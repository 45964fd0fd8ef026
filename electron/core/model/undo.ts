import type { ActionKind } from "../../../shared/runs.ts";
import type { ByteSink } from "./content.ts";
import type { AgentDirectory } from "./session.ts";

/** A byte range in an undo file. */
export interface Section {
  offset: number;
  length: number;
}

/** What one job saved so that it can be reversed. */
export interface UndoEntry extends Partial<AgentDirectory> {
  path: string;
  /** The action that wrote it. */
  kind: ActionKind;
  /** The session's stable key. Empty for a file that is no session, and in version 1. */
  key: string;
  /** The identity of `path` before the job. While it still matches, the job has not taken effect. */
  identity: string;
  /** The bytes that undoing it adds to the disk. */
  restoredBytes: number;
  sections: Section[];
  /** JSON in a format that the action defines. */
  details: unknown;
}

export interface UndoRecord extends UndoEntry {
  run: string;
  /** The undo file that contains it, and that file's format version. */
  file: string;
  version: number;
}

/** Collects the undo entries of one batch of jobs in one file, so that they share its sync. */
export interface UndoWriter {
  /** Compresses what `write` produces into one section. The caller holds the thread's mutex. */
  writeSection(write: (sink: ByteSink) => Promise<void>, onChunk?: (bytes: Buffer) => void): Promise<Section>;
  addEntry(entry: UndoEntry): void;
  /** Settles when the batch's entries are durable. The caller must have released the thread's mutex. */
  commit(): Promise<void>;
}
