// The part of the IPC contract that finds and resumes sessions.
import * as z from "zod/mini";
import type { FileProblem } from "./sessions.ts";
import { sessionId } from "./workspace-ipc.ts";

const query = z.string();

export const searchRequests = {
  "search.query": z.strictObject({ query, isPreview: z.boolean() }),
  "search.hit": z.strictObject({ query, id: sessionId, passageId: z.int() }),
  "resume.copy": z.strictObject({ id: sessionId }),
};

export interface SearchHit {
  /** Of the session's row. */
  id: string;
  passageId: number;
}

export interface SnippetPart {
  text: string;
  isMatch: boolean;
}

export interface HitDetails {
  /** 1-based. */
  turn: number;
  /** The 0-based line of the message. Absent if only the title matches. */
  line?: number;
  snippet: SnippetPart[];
}

export interface IndexStatus {
  /** The index may lack the latest changes: it is being updated, or waits for a scan or a run. */
  isUpdating: boolean;
  /** The share of the outdated sessions' bytes that has been read. Absent while none is being read. */
  progress?: number;
  /** Sessions that could not be read to their end. A problem without a path stopped the whole update. */
  problems: FileProblem[];
}

export interface SearchResponses {
  /** The best hit of each session, best first. The last word is a prefix. A preview has only the first hits. */
  "search.query": { hits: SearchHit[]; status: IndexStatus };
  /** Reads the transcript, so it can be slow for a large archive. The next query cancels it. */
  "search.hit": HitDetails;
  /** Copies the command that resumes a session. `warning` names its missing prerequisites. */
  "resume.copy": { warning?: string };
}
