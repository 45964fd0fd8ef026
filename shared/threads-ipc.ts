// The IPC contract for threads and the checkpointer. The page polls, so there are no events.
import * as z from "zod/mini";
import type { RunView } from "./runs.ts";
import type { BulkResult, EditPreview, PrunePreview } from "./thread-edits.ts";
import type { CheckpointerState, SourceList } from "./thread-sources.ts";
import type { CheckpointPage, CheckpointView, ThreadPage } from "./threads.ts";

const threadId = z.string();
const threadIds = z.array(threadId).check(z.minLength(1), z.maxLength(1_000_000));
const step = z.int().check(z.minimum(0));
/** The default is the checkpointer. */
const sourceId = z.optional(z.string());

const threadEdit = z.discriminatedUnion("kind", [
  z.strictObject({ kind: z.literal("rewind"), threadId, step }),
  z.strictObject({ kind: z.literal("keep"), threadIds, count: z.int().check(z.minimum(1)) }),
  z.strictObject({ kind: z.literal("delete"), threadIds }),
]);

const redisInput = z.strictObject({
  redisUrl: z.string().check(z.maxLength(2_000)),
  redisPrefix: z.string().check(z.maxLength(500)),
  password: z.optional(z.string().check(z.maxLength(2_000))),
  /** PEM text of a private CA, for `rediss://`. */
  caCertificate: z.optional(z.string().check(z.maxLength(1_000_000))),
});

export type ThreadEdit = z.infer<typeof threadEdit>;
/** A Redis server as the user entered it. The URL may also contain the password. */
export type RedisInput = z.infer<typeof redisInput>;

export const threadRequests = {
  "sources.list": z.undefined(),
  "sources.pickFile": z.undefined(),
  "sources.openSuggestion": z.string(),
  "sources.openRedis": redisInput,
  "sources.close": z.string(),
  "sources.setWritable": z.strictObject({ sourceId: z.string(), isWritable: z.boolean() }),
  "threads.list": z.strictObject({
    sourceId,
    cursor: z.optional(z.strictObject({ listId: z.string(), revision: z.int() })),
  }),
  "threads.listCheckpoints": z.strictObject({ sourceId, threadId, knownRevision: z.optional(z.string()) }),
  "threads.getCheckpoint": z.strictObject({ sourceId, threadId, id: z.string() }),
  "threads.fork": z.strictObject({ sourceId, threadId, step, as: threadId }),
  "threads.preview": z.strictObject({ sourceId, edit: threadEdit }),
  "threads.apply": z.strictObject({ sourceId, planId: z.string() }),
  "threads.export": z.strictObject({ sourceId, threadIds }),
  "threads.import": z.strictObject({ sourceId }),
  "prune.preview": z.strictObject({
    sourceId: z.string(),
    keepCount: z.optional(z.int().check(z.minimum(1))),
    idleDays: z.optional(z.number().check(z.minimum(0))),
  }),
  "prune.cancelPreview": z.undefined(),
  "prune.start": z.strictObject({ planId: z.string(), withoutUndo: z.boolean() }),
  "checkpointer.get": z.undefined(),
  "checkpointer.useLocal": z.enum(["sqlite", "memory"]),
  "checkpointer.useRedis": redisInput,
  "checkpointer.testRedis": redisInput,
  "checkpointer.forgetPassword": z.undefined(),
  "checkpointer.allowChanges": z.boolean(),
};

/** A polled call returns an outage as a value, because a rejection would be logged on every poll. */
export type Polled<Value> = Value | { outage: string };

export interface ThreadResponses {
  "sources.list": SourceList;
  /** These three return the id of the opened source. The first returns `undefined` if its dialog is cancelled. */
  "sources.pickFile": string | undefined;
  "sources.openSuggestion": string;
  "sources.openRedis": string;
  "sources.close": unknown;
  "sources.setWritable": unknown;
  "threads.list": Polled<ThreadPage>;
  "threads.listCheckpoints": Polled<CheckpointPage>;
  "threads.getCheckpoint": Polled<CheckpointView>;
  "threads.fork": BulkResult;
  "threads.preview": Polled<EditPreview>;
  /** Executes the last preview, and skips any thread that was written since. */
  "threads.apply": BulkResult;
  /** These two open a file dialog, and return `undefined` if it is cancelled. */
  "threads.export": BulkResult | undefined;
  "threads.import": BulkResult | undefined;
  /** Returns `undefined` if it was cancelled, which the next preview also does. */
  "prune.preview": (PrunePreview & { planId: string }) | undefined;
  "prune.cancelPreview": unknown;
  /** Like `runs.start`, for the last preview. */
  "prune.start": RunView;
  "checkpointer.get": CheckpointerState;
  "checkpointer.useLocal": unknown;
  "checkpointer.useRedis": unknown;
  /** Returns the record count under the prefix. Saves nothing. */
  "checkpointer.testRedis": number;
  "checkpointer.forgetPassword": unknown;
  "checkpointer.allowChanges": unknown;
}
