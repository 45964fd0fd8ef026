import path from "node:path";
import { app, type BrowserWindow, dialog, shell } from "electron";
import { getErrorMessage } from "../../shared/format.ts";
import type { AppResponses, Events, Handlers } from "../../shared/ipc.ts";
import type { Workspace } from "../core/app/workspace.ts";

/** Handlers for the calls that need Electron's dialog or shell. */
export function createAppHandlers(workspace: Workspace, window: BrowserWindow): Handlers<keyof AppResponses> {
  return {
    "directories.pick": async () => {
      const { filePaths } = await dialog.showOpenDialog(window, {
        title: "Add a directory of transcripts",
        buttonLabel: "Add",
        defaultPath: app.getPath("home"),
        properties: ["openDirectory", "multiSelections", "showHiddenFiles"],
      });
      for (const directory of filePaths) await workspace.addDirectory(directory);
    },
    "sessions.reveal": ({ id }) => void shell.showItemInFolder(workspace.getSessionPath(id)),
  };
}

export async function addDroppedDirectories(workspace: Workspace, directories: string[]): Promise<Events["notice"]> {
  try {
    for (const directory of directories) await workspace.addDirectory(directory);
    return { message: `Added ${directories.map(directory => path.basename(directory)).join(", ")}.`, failed: false };
  } catch (error) {
    return { message: getErrorMessage(error), failed: true };
  }
}
