import path from "node:path";
import { BrowserWindow, nativeTheme } from "electron";
import type { Settings } from "../../shared/settings.ts";
import { logFailure } from "./log.ts";
import { PAGE_ORIGIN } from "./page-protocol.ts";
import { readWindowState, saveWindowStateOnClose } from "./window-state.ts";

export function applyTheme({ theme }: Settings): void {
  nativeTheme.themeSource = theme;
}

export function openWindow(buildDirectory: string): BrowserWindow {
  const { maximized, ...bounds } = readWindowState() ?? { width: 1200, height: 800, maximized: false };
  const window = new BrowserWindow({
    ...bounds,
    minWidth: 900,
    minHeight: 600,
    title: "Ballast",
    icon: path.join(buildDirectory, "renderer", "icon.png"),
    // Matches the page's background, to avoid a flash before the first paint.
    backgroundColor: nativeTheme.shouldUseDarkColors ? "#131417" : "#ffffff",
    webPreferences: {
      preload: path.join(buildDirectory, "preload", "preload.cjs"),
      sandbox: true,
      contextIsolation: true,
      nodeIntegration: false,
      spellcheck: false,
    },
  });
  if (maximized) window.maximize();
  saveWindowStateOnClose(window);
  const loadPage = (): void =>
    void window.loadURL(`${PAGE_ORIGIN}/index.html`).catch(error => logFailure("Load", error));
  window.webContents.on("render-process-gone", (_event, { reason }) => {
    logFailure("The page", { code: reason });
    // Runs execute in the main process, so a reloaded page receives their events.
    if (reason === "crashed" || reason === "oom") loadPage();
  });
  loadPage();
  return window;
}

export function showWindow(window: BrowserWindow): void {
  if (window.isMinimized()) window.restore();
  window.show();
}
