// The part of the IPC contract that serves the Session screen.
import * as z from "zod/mini";
import type { Breakdown } from "./sessions.ts";
import type {
  Artifact,
  ConversationPage,
  RecordPreview,
  RecordSummary,
  RowTexts,
  TranscriptOutline,
  Turn,
} from "./transcript.ts";
import { type Page, sessionId } from "./workspace-ipc.ts";

const id = sessionId;
const index = z.int().check(z.minimum(0));
const limit = index.check(z.maximum(500));
const sortedPage = { id, order: z.enum(["position", "size"]), offset: index, limit };

export const transcriptRequests = {
  "transcript.outline": z.strictObject({ id }),
  "transcript.close": z.strictObject({ id }),
  "transcript.rows": z.strictObject({
    id,
    start: z.union([z.strictObject({ row: index }), z.strictObject({ line: index }), z.strictObject({ turn: index })]),
    limit,
  }),
  "transcript.texts": z.strictObject({ id, row: index }),
  "transcript.image": z.strictObject({ id, row: index, image: index }),
  "transcript.turns": z.strictObject(sortedPage),
  "transcript.turnRank": z.strictObject({ id, turn: index }),
  "transcript.records": z.strictObject({ ...sortedPage, turn: z.optional(index) }),
  "transcript.preview": z.strictObject({ id, line: index }),
  "transcript.artifacts": z.strictObject(sortedPage),
  "transcript.export": z.strictObject({ id }),
  "transcript.openLink": z.strictObject({ url: z.url({ protocol: /^https?$/ }) }),
};

export interface TranscriptResponses {
  /** Responds immediately with what has been read so far, and reads the file again if it has changed. */
  "transcript.outline": TranscriptOutline & { breakdown: Breakdown };
  /** Stops reading, and frees the index. */
  "transcript.close": undefined;
  /** Past the end, a `line` or a `turn` starts at the last row. */
  "transcript.rows": ConversationPage;
  "transcript.texts": RowTexts;
  /** The bytes of the image's file. */
  "transcript.image": Uint8Array<ArrayBuffer>;
  /** These four wait for the complete outline, since what a strip removes depends on the end of the file. */
  "transcript.turns": Page<Turn>;
  /** The turn's index among the turns sorted by size. */
  "transcript.turnRank": number;
  /** Of one turn, or of the whole transcript. */
  "transcript.records": Page<RecordSummary>;
  "transcript.preview": RecordPreview;
  "transcript.artifacts": Page<Artifact>;
  /** Opens a save dialog, and returns the file's name unless the user cancels. */
  "transcript.export": string | undefined;
  /** Opens it in the browser. */
  "transcript.openLink": undefined;
}
