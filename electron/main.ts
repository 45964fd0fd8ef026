import path from "node:path";
import { app, dialog, Menu } from "electron";
import { getErrorMessage } from "../shared/format.ts";
import { SettingsStore } from "./core/app/settings-store.ts";
import { createPrivateDirectory, getDataDirectory } from "./core/files/data-directory.ts";
import { getScheduledDirectory, runHeadless } from "./desktop/headless.ts";
import { restrictWebContents } from "./desktop/lockdown.ts";
import { logFailure, startLog } from "./desktop/log.ts";
import { registerPageScheme, servePage } from "./desktop/page-protocol.ts";
import { applyTheme, openWindow } from "./desktop/window.ts";

const BUILD_DIRECTORY = path.join(app.getAppPath(), "out");

function exitWithStartupError(error: unknown): void {
  dialog.showErrorBox("Ballast cannot start", getErrorMessage(error));
  app.exit(1);
}

async function launchApp(): Promise<void> {
  // Electron's lock is per profile, so this allows one instance for each data directory.
  app.setPath("userData", createPrivateDirectory(path.join(getDataDirectory(), "chromium")));
  if (!app.requestSingleInstanceLock()) return app.quit();
  startLog(app.getVersion());
  process.on("uncaughtExceptionMonitor", error => logFailure("The main process", error));
  process.on("unhandledRejection", error => logFailure("A background task", error));
  // Prevents Electron from building its default menu.
  Menu.setApplicationMenu(null);
  // On Linux a missing or broken GL driver leaves the window blank, and these screens need no GPU.
  if (process.platform === "linux") app.commandLine.appendSwitch("disable-gpu");
  registerPageScheme();
  restrictWebContents();
  await app.whenReady();
  applyTheme(new SettingsStore(getDataDirectory()).get());
  servePage(path.join(BUILD_DIRECTORY, "renderer"));
  const window = openWindow(BUILD_DIRECTORY);
  // Core is loaded while the page's process starts.
  (await import("./desktop/connect-window.ts")).connectWindow(window);
}

const scheduledDirectory = getScheduledDirectory();
if (scheduledDirectory) runHeadless(scheduledDirectory);
else launchApp().catch(exitWithStartupError);
