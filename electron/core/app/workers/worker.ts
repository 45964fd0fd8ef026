// The entry point of every worker thread. A task's code is loaded on first use, to keep the start short.
import os from "node:os";
import { memoize } from "../../../../shared/collections.ts";
import { cacheCompiledCode } from "../../files/compile-cache.ts";
import type { WorkerContext } from "../../model/worker.ts";
import { createProgressCallback, type TaskChannel } from "./task-channel.ts";

const TASK_LOADERS = {
  scanFiles: async () => (await import("../../sessions/scan-files.ts")).scanFiles,
  measureTrees: async () => (await import("../../sessions/measure-trees.ts")).measureTrees,
  findStaleFiles: async () => (await import("../../sessions/stale-files.ts")).findStaleFiles,
  executeJobs: async () => (await import("../../runs/execute-jobs.ts")).executeJobs,
  createPruneJob: async () => (await import("../../actions/prune/action.ts")).createPruneJob,
  removeUndoRecords: async () => (await import("../../actions/undo/undo-store.ts")).removeUndoRecords,
  reconcileIndex: async () => (await import("../../reader/search/reconcile.ts")).reconcileIndex,
  purgeIndex: async () => (await import("../../reader/search/reconcile.ts")).purgeIndex,
  indexSessions: async () => (await import("../../reader/search/index-sessions.ts")).indexSessions,
  queryIndex: async () => (await import("../../reader/search/query.ts")).queryIndex,
  readHit: async () => (await import("../../reader/search/read-hit.ts")).readHit,
  serveTranscript: async () => {
    const { TranscriptServer } = await import("../../reader/transcript-server.ts");
    const server = new TranscriptServer();
    return server.serve.bind(server);
  },
  exportMarkdown: async () => (await import("../../reader/conversation/markdown.ts")).exportMarkdown,
  writeSampleHome: async () => (await import("../samples/sample-store.ts")).writeSampleHome,
};

export type Tasks = { [Name in keyof typeof TASK_LOADERS]: Awaited<ReturnType<(typeof TASK_LOADERS)[Name]>> };

interface TaskMessage {
  name: keyof Tasks;
  /** Without it, the task is only loaded. */
  input?: never;
  channel: TaskChannel;
}

// In the app, the window must not wait for a core. Only Linux applies a priority to the calling thread alone.
if (process.versions.electron && process.platform === "linux") os.setPriority(Math.max(os.getPriority(), 10));

cacheCompiledCode();
const threadState = import("../../actions/thread-state.ts").then(({ createThreadState }) => createThreadState());

const loadTask = memoize((name: keyof Tasks) => TASK_LOADERS[name]());

export default async function runTask({ name, input, channel }: TaskMessage): Promise<unknown> {
  const task: (input: never, context: WorkerContext) => unknown = await loadTask(name);
  return input === undefined
    ? undefined
    : task(input, { ...(await threadState), onProgress: createProgressCallback(channel) });
}
