// The one contract between the page and the main process. Both ends take their types from here.
import * as z from "zod/mini";
import { type ScheduleResponses, scheduleRequests } from "./schedule-ipc.ts";
import { type SearchResponses, searchRequests } from "./search-ipc.ts";
import { type ThreadResponses, threadRequests } from "./threads-ipc.ts";
import { type TranscriptResponses, transcriptRequests } from "./transcript-ipc.ts";
import { sessionId, type WorkspaceEvents, type WorkspaceResponses, workspaceRequests } from "./workspace-ipc.ts";

const appRequests = {
  "directories.pick": z.undefined(),
  "sessions.reveal": z.strictObject({ id: sessionId }),
};

export interface AppResponses {
  /** Opens the system's directory dialog and adds the selection. */
  "directories.pick": undefined;
  "sessions.reveal": undefined;
}

export type Screen = "sessions" | "timeline" | "settings";
export type MenuCommand = Screen | "add-directory" | "rescan" | "find";

export interface Events extends WorkspaceEvents {
  command: MenuCommand;
  /** The id of a store that was opened by a drop or by `--store`. */
  source: string;
  /** The outcome of something that the page did not request, such as a drop. */
  notice: { message: string; failed: boolean };
}

export const requests = {
  ...workspaceRequests,
  ...searchRequests,
  ...threadRequests,
  ...transcriptRequests,
  ...scheduleRequests,
  ...appRequests,
};

export type Responses = WorkspaceResponses &
  SearchResponses &
  ThreadResponses &
  TranscriptResponses &
  ScheduleResponses &
  AppResponses;

export type CallName = keyof Responses;
export type Request<Name extends CallName> = z.infer<(typeof requests)[Name]>;

export type Handlers<Names extends CallName = CallName> = {
  [Name in Names]: (request: Request<Name>) => Responses[Name] | Promise<Responses[Name]>;
};

/** Errors cross as values, because Electron wraps a thrown one in text that is unsuitable for display. */
export type Reply<Value> = { value: Value } | { error: string };

/** The preload's whole interface to the page. */
export interface Bridge {
  call<Name extends CallName>(name: Name, request: Request<Name>): Promise<Reply<Responses[Name]>>;
  /** Payloads cross as JSON text, because the context bridge copies objects one property at a time. */
  on(name: keyof Events, listener: (json: string) => void): void;
}
