import { Mutex } from "async-mutex";
import { app } from "electron";
import type { Handlers } from "../../shared/ipc.ts";
import type { ScheduleResponses } from "../../shared/schedule-ipc.ts";
import { readEnvironment } from "../core/agents/environment.ts";
import { getCliLauncher } from "../core/app/schedule/command.ts";
import { getSchedule, markScheduleOffered, setSchedule } from "../core/app/schedule/schedule.ts";
import { getDataDirectory } from "../core/files/data-directory.ts";
import { isInside } from "../core/files/paths.ts";
import { HEADLESS_FLAG } from "./headless.ts";

function getLauncher(): string[] {
  const { APPIMAGE, APPDIR, BALLAST_NODE } = process.env;
  if (!app.isPackaged && BALLAST_NODE) return getCliLauncher(BALLAST_NODE);
  // An AppImage is mounted at a temporary path. Its variables can also be inherited from another AppImage.
  const program = APPIMAGE && APPDIR && isInside(APPDIR, process.execPath) ? APPIMAGE : process.execPath;
  return [
    program,
    ...(app.isPackaged ? [] : [app.getAppPath()]),
    // Without a display, Electron crashes before any script can add this switch.
    ...(process.platform === "linux" ? ["--ozone-platform=headless", "--disable-gpu"] : []),
    ...(app.commandLine.hasSwitch("no-sandbox") ? ["--no-sandbox"] : []),
    HEADLESS_FLAG,
  ];
}

export function createScheduleHandlers(): Handlers<keyof ScheduleResponses> {
  const dataDirectory = getDataDirectory();
  const context = { dataDirectory, environment: readEnvironment(), launcher: getLauncher(), keepsVariables: true };
  const mutex = new Mutex();
  return {
    "schedule.get": () => mutex.runExclusive(() => getSchedule(dataDirectory)),
    "schedule.set": interval => mutex.runExclusive(() => setSchedule(interval, context)),
    "schedule.markOffered": () => mutex.runExclusive(() => markScheduleOffered(dataDirectory)),
  };
}
