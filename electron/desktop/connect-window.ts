import { app, type BrowserWindow } from "electron";
import type { Events } from "../../shared/ipc.ts";
import { getProgress, type RunView } from "../../shared/runs.ts";
import type { Settings } from "../../shared/settings.ts";
import type { EmitEvent } from "../core/app/row-publisher.ts";
import { Workspace } from "../core/app/workspace.ts";
import { SourceRegistry } from "../core/checkpoints/source-registry.ts";
import { addDroppedDirectories, createAppHandlers } from "./app-handlers.ts";
import { getEventChannel } from "./channels.ts";
import { logFailure, logRun } from "./log.ts";
import { installMenu } from "./menu.ts";
import { isFile, openStores, parseStoreArguments } from "./open-stores.ts";
import { serveCalls, serveDrops } from "./router.ts";
import { createScheduleHandlers } from "./schedule-handlers.ts";
import { createSearchHandlers } from "./search-handlers.ts";
import { createThreadHandlers } from "./thread-handlers.ts";
import { createTranscriptHandlers } from "./transcript-handlers.ts";
import { applyTheme, showWindow } from "./window.ts";

function reportRun(window: BrowserWindow, run: RunView): void {
  if (run.status !== "running") logRun(run);
  if (!window.isDestroyed()) window.setProgressBar(run.status === "running" ? getProgress(run) : -1);
}

/** Creates the workspace behind `window`, and routes the calls and events between them. */
export function connectWindow(window: BrowserWindow): void {
  const emit = <Name extends keyof Events>(name: Name, payload: Events[Name]): void => {
    if (name === "run") reportRun(window, payload as RunView);
    if (name === "settings") applyTheme(payload as Settings);
    if (!window.isDestroyed()) window.webContents.send(getEventChannel(name), JSON.stringify(payload));
  };
  const workspace = new Workspace(emit as EmitEvent);
  const sources = new SourceRegistry(workspace.checkpoints);
  serveCalls({
    ...workspace.handlers,
    ...createAppHandlers(workspace, window),
    ...createSearchHandlers(workspace),
    ...createScheduleHandlers(),
    ...createTranscriptHandlers(workspace.reader, window),
    ...createThreadHandlers(workspace, sources, window),
  });
  serveDrops(async paths => {
    const { directories = [], files = [] } = Object.groupBy(paths, file => (isFile(file) ? "files" : "directories"));
    if (directories.length > 0) emit("notice", await addDroppedDirectories(workspace, directories));
    await openStores(sources, files, emit);
  });
  window.webContents.once("did-finish-load", () => openStores(sources, parseStoreArguments(process.argv, "."), emit));
  installMenu(command => emit("command", command));

  app.on("second-instance", (_event, args, directory) => {
    if (!window.isDestroyed()) showWindow(window);
    void openStores(sources, parseStoreArguments(args, directory), emit);
  });
  app.on("window-all-closed", () => app.quit());
  app.on("will-quit", event => {
    // An active run first journals its position.
    event.preventDefault();
    workspace
      .close()
      .catch(error => logFailure("Closing", error))
      .finally(() => app.exit());
  });
}
