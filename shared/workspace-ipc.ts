// The part of the IPC contract that is about transcripts, runs and settings. Transcripts are identified by id, never by path.
import * as z from "zod/mini";
import type { Overview } from "./overview.ts";
import { type FileOutcome, RUN_LABELS, type RunKind, type RunView } from "./runs.ts";
import type { SessionRow } from "./sessions.ts";
import { preferences, type Settings } from "./settings.ts";

const noArguments = z.undefined();
export const sessionId = z.string().check(z.regex(/^[0-9a-f]{16}$/));
const sessionIds = z.array(sessionId).check(z.maxLength(1_000_000));
const runId = z.string().check(z.regex(/^[a-z]+-[0-9-]+-[0-9a-f]+$/));
const index = z.int().check(z.minimum(0));
const page = { offset: index, limit: index.check(z.maximum(500)) };

const runRequest = z.strictObject({
  kind: z.enum(Object.keys(RUN_LABELS) as RunKind[]),
  /** The plan that the page showed. */
  planId: z.optional(index),
  /** The selected sessions or other files. Without them, the rules select. */
  ids: z.optional(sessionIds),
  /** For an undo, the run to reverse. Without it, the latest undo data of each of `ids`. */
  run: z.optional(runId),
  /** Pauses with the plan. */
  review: z.optional(z.boolean()),
  /** The user has confirmed that no undo data is kept. */
  withoutUndo: z.optional(z.boolean()),
});

export const workspaceRequests = {
  "sessions.sendPrefetched": noArguments,
  "sessions.scan": noArguments,
  "sessions.pin": z.strictObject({ ids: sessionIds, isPinned: z.boolean() }),
  "samples.use": z.boolean(),
  "settings.get": noArguments,
  "settings.update": z.partial(preferences),
  "settings.reset": noArguments,
  "directories.remove": z.strictObject({ index }),
  "undo.free": noArguments,
  "runs.start": runRequest,
  "runs.resume": z.strictObject({ id: runId, withoutUndo: z.optional(z.boolean()) }),
  "runs.cancel": noArguments,
  "runs.dismiss": z.strictObject({ id: runId }),
  "runs.unfinished": noArguments,
  "runs.undoable": noArguments,
  "runs.get": z.strictObject({ id: runId }),
  "runs.plan": z.strictObject({ id: runId, ...page }),
  "runs.outcomes": z.strictObject({
    id: runId,
    step: z.optional(index),
    status: z.optional(z.enum(["done", "skipped", "failed"])),
    ...page,
  }),
};

export interface Page<Item> {
  total: number;
  items: Item[];
}

export interface WorkspaceResponses {
  /** Starts a scan, which reports through events. It sends every row again, so it also serves a reloaded page. */
  "sessions.sendPrefetched": undefined;
  "sessions.scan": undefined;
  "sessions.pin": undefined;
  /** Switches to or from generated sample data, and scans. */
  "samples.use": undefined;
  "settings.get": Settings;
  "settings.update": Settings;
  /** Renames an unreadable settings file, so that the defaults apply. */
  "settings.reset": Settings;
  "directories.remove": Settings;
  "undo.free": undefined;
  /** Responds when the run has ended or paused; `run` events report its progress. The store is then scanned again. */
  "runs.start": RunView;
  "runs.resume": RunView;
  "runs.cancel": undefined;
  /** Ends a resumable run. Its changes remain, and can still be undone. */
  "runs.dismiss": undefined;
  /** Resumable runs, newest first. */
  "runs.unfinished": RunView[];
  /** The latest run that can be reversed. */
  "runs.undoable": RunView | undefined;
  /** Absent for a run that was not executed on this computer. */
  "runs.get": RunView | undefined;
  /** The files of a resumable run's plan, largest first, and whether it cannot be undone. */
  "runs.plan": Page<{ path: string; title: string; size: number; forecastBytes: number }> & { isIrreversible: boolean };
  /** Failures first, then skips. `id` names the transcript in other calls. */
  "runs.outcomes": Page<FileOutcome & { id: string }>;
}

export interface WorkspaceEvents {
  /** Rows that are new or changed, and removed ids; at most 1,000 of each in one event. */
  rows: { rows: SessionRow[]; removed: string[] };
  overview: Overview;
  run: RunView;
  /** Also sent when a directory was added or the checkpointer changed. */
  settings: Settings;
}

export type WorkspaceRequest<Name extends keyof WorkspaceResponses> = z.infer<(typeof workspaceRequests)[Name]>;
