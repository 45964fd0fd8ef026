import path from "node:path";
import { app, type BrowserWindow, dialog, shell } from "electron";
import type { Handlers } from "../../shared/ipc.ts";
import type { TranscriptResponses } from "../../shared/transcript-ipc.ts";
import type { TranscriptReader } from "../core/app/transcript-reader.ts";

export function createTranscriptHandlers(
  reader: TranscriptReader,
  window: BrowserWindow,
): Handlers<keyof TranscriptResponses> {
  return {
    ...reader.handlers,
    "transcript.export": async ({ id }) => {
      const words = reader.getSource(id).title.match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["session"];
      const { filePath } = await dialog.showSaveDialog(window, {
        title: "Export as Markdown",
        defaultPath: path.join(app.getPath("home"), `${[...words.join("-")].slice(0, 60).join("")}.md`),
        filters: [{ name: "Markdown", extensions: ["md"] }],
        properties: ["showOverwriteConfirmation"],
      });
      if (!filePath) return undefined;
      await reader.exportMarkdown(id, filePath);
      return path.basename(filePath);
    },
    "transcript.openLink": async ({ url }) => void (await shell.openExternal(new URL(url).href)),
  };
}
