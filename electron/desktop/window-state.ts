import path from "node:path";
import { type BrowserWindow, type Rectangle, screen } from "electron";
import * as z from "zod/mini";
import { getDataDirectory } from "../core/files/data-directory.ts";
import { readJson, writeJson } from "../core/files/json-file.ts";
import { logFailure } from "./log.ts";

const windowStateSchema = z.object({ x: z.int(), y: z.int(), width: z.int(), height: z.int(), maximized: z.boolean() });
const getStatePath = (): string => path.join(getDataDirectory(), "window.json");

const intersects = (a: Rectangle, b: Rectangle): boolean =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

/** Returns the saved window state, or undefined if its bounds are on no connected display. */
export function readWindowState(): z.infer<typeof windowStateSchema> | undefined {
  try {
    const state = readJson(getStatePath(), windowStateSchema);
    return state && screen.getAllDisplays().some(({ workArea }) => intersects(workArea, state)) ? state : undefined;
  } catch (error) {
    logFailure("Reading the window state", error);
    return undefined;
  }
}

export function saveWindowStateOnClose(window: BrowserWindow): void {
  window.on("close", () => {
    try {
      writeJson(getStatePath(), { ...window.getNormalBounds(), maximized: window.isMaximized() });
    } catch (error) {
      logFailure("Saving the window state", error);
    }
  });
}
