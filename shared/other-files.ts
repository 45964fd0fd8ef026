import type { AgentId } from "./agents.ts";

/** The kinds of file in an agent's directories that are no session: what each is, and what the user can do about it. */
export const OTHER_FILE_KINDS = {
  blob: {
    label: "Stored images",
    advice: "Sessions refer to these. Those that none refers to can be deleted as stale files.",
  },
  backup: {
    label: "Copy of a session",
    advice: "It may be the only copy of some turns. Read it before you delete it.",
    isDeletable: true,
  },
  orphan: {
    label: "Files of a deleted session",
    advice: "Its session no longer exists. You can delete it.",
    isDeletable: true,
  },
  database: { label: "Database", advice: "The agent needs it. Ballast never changes it." },
  log: {
    label: "Log",
    advice: "The agent does not need it to resume. You can delete it by hand while the agent is not running.",
  },
  cache: {
    label: "Cache",
    advice: "The agent recreates it. You can delete it by hand while the agent is not running.",
  },
  program: {
    label: "Programs and extensions",
    advice: "Remove those that you do not use with the agent's own commands.",
  },
  settings: { label: "Settings and notes", advice: "These are yours. Ballast never changes them." },
  temporary: { label: "Temporary file of Ballast's", advice: "An interrupted run left it. The next run removes it." },
  lock: { label: "Lock file", advice: "Leave it. The next run removes one that is stale." },
  unknown: { label: "Other file", advice: "Ballast does not know what it is, and never changes it." },
} as const;

/** Whether Ballast deletes a file of this kind that the user selects. */
export const isDeletableKind = (kind: OtherFileKind): boolean => "isDeletable" in OTHER_FILE_KINDS[kind];

export type OtherFileKind = keyof typeof OTHER_FILE_KINDS;

/** A file, a directory tree, or the files of one kind in one directory. */
export interface OtherFileRow {
  /** Opaque. */
  id: string;
  /** For display only. If `count` is above 1, the directory of the files. */
  path: string;
  agent: AgentId;
  kind: OtherFileKind;
  advice: string;
  size: number;
  /** A tree counts as 1. */
  count: number;
}
