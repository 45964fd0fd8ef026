// The mode in which a scheduler runs the packaged app.
import path from "node:path";
import { app } from "electron";
import { getErrorMessage } from "../../shared/format.ts";

export const HEADLESS_FLAG = "--run-schedule";

/** The data directory, if a scheduler started this process. */
export const getScheduledDirectory = (): string | undefined =>
  process.argv.includes(HEADLESS_FLAG) ? process.argv.at(-1) : undefined;

/** Opens no window and acquires no single-instance lock, so it also runs while the app is open. */
export async function runHeadless(dataDirectory: string): Promise<void> {
  try {
    app.setPath("userData", path.resolve(dataDirectory, "chromium-headless"));
    if (process.platform === "darwin") app.setActivationPolicy("prohibited");
    const controller = new AbortController();
    // Electron turns SIGTERM into a quit. The run then stops between files.
    app.on("before-quit", event => {
      event.preventDefault();
      controller.abort();
    });
    const { getExitCode, runIfDue } = await import("../core/app/schedule/scheduled-run.ts");
    app.exit(getExitCode(await runIfDue(path.resolve(dataDirectory), { signal: controller.signal })));
  } catch (error) {
    console.error(`ballast: ${getErrorMessage(error)}`);
    app.exit(1);
  }
}
