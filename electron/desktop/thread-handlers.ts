import { app, type BrowserWindow, dialog } from "electron";
import type { Handlers } from "../../shared/ipc.ts";
import type { Polled, ThreadResponses } from "../../shared/threads-ipc.ts";
import type { Workspace } from "../core/app/workspace.ts";
import { StoreUnavailableError } from "../core/checkpoints/errors.ts";
import type { SourceRegistry } from "../core/checkpoints/source-registry.ts";

const JSON_FILTERS = [{ name: "JSON", extensions: ["json"] }];

async function catchOutage<Value>(read: () => Promise<Value>): Promise<Polled<Value>> {
  try {
    return await read();
  } catch (error) {
    if (error instanceof StoreUnavailableError) return { outage: error.message };
    throw error;
  }
}

export function createThreadHandlers(
  workspace: Workspace,
  sources: SourceRegistry,
  window: BrowserWindow,
): Handlers<keyof ThreadResponses> {
  const { checkpoints: host, prunePreviews } = workspace;
  return {
    "sources.list": () => sources.listSources(),
    "sources.pickFile": async () => {
      const { filePaths } = await dialog.showOpenDialog(window, {
        title: "Open a checkpoint store",
        defaultPath: app.getPath("home"),
        properties: ["openFile", "showHiddenFiles"],
      });
      return filePaths.length > 0 ? sources.openFile(filePaths[0]) : undefined;
    },
    "sources.openSuggestion": file => sources.openSuggestion(file),
    "sources.openRedis": input => sources.openRedis(input),
    "sources.close": sourceId => sources.closeSource(sourceId),
    "sources.setWritable": ({ sourceId, isWritable }) => sources.setWritable(sourceId, isWritable),
    "threads.list": ({ sourceId, cursor }) => catchOutage(() => sources.getSource(sourceId).listThreads(cursor)),
    "threads.listCheckpoints": ({ sourceId, threadId, knownRevision }) =>
      catchOutage(() => sources.getSource(sourceId).listCheckpoints(threadId, knownRevision)),
    "threads.getCheckpoint": ({ sourceId, threadId, id }) =>
      catchOutage(() => sources.getSource(sourceId).getCheckpoint(threadId, id)),
    "threads.fork": ({ sourceId, threadId, step, as }) => sources.getEditor(sourceId).forkThread(threadId, step, as),
    "threads.preview": ({ sourceId, edit }) => catchOutage(() => sources.getEditor(sourceId).previewEdit(edit)),
    "threads.apply": ({ sourceId, planId }) => sources.getEditor(sourceId).applyEdit(planId),
    "threads.export": async ({ sourceId, threadIds }) => {
      const name = threadIds.length === 1 ? threadIds[0].replace(/[^\w-]+/g, "_").slice(0, 100) : "threads";
      const { filePath } = await dialog.showSaveDialog(window, {
        title: "Export threads",
        defaultPath: `${name}.json`,
        filters: JSON_FILTERS,
        properties: ["showOverwriteConfirmation"],
      });
      return filePath ? sources.getSource(sourceId).exportThreads?.(threadIds, filePath) : undefined;
    },
    "threads.import": async ({ sourceId }) => {
      const { filePaths } = await dialog.showOpenDialog(window, { title: "Import threads", filters: JSON_FILTERS });
      return filePaths.length > 0 ? sources.getEditor(sourceId).importThreads(filePaths[0]) : undefined;
    },
    "prune.preview": ({ sourceId, ...rules }) => prunePreviews.create(sources.getFilePath(sourceId), rules),
    "prune.cancelPreview": () => prunePreviews.cancel(),
    "prune.start": ({ planId, withoutUndo }) => workspace.startPrune(planId, withoutUndo),
    "checkpointer.get": () => ({ source: host.getView(), passwordLocation: host.getPasswordLocation() }),
    "checkpointer.useLocal": kind => host.useLocal(kind),
    "checkpointer.useRedis": input => host.useRedis(input),
    "checkpointer.testRedis": input => host.testRedis(input),
    "checkpointer.forgetPassword": () => host.forgetPassword(),
    "checkpointer.allowChanges": isWritable => host.setWritable(isWritable),
  };
}
