import fs from "node:fs";
import { promisify } from "node:util";
import { getErrorCode } from "./errors.ts";

export const syncFile: (fd: number) => Promise<void> = promisify(fs.fsync);

async function syncDirectory(directory: string): Promise<void> {
  // Windows cannot open a directory; NTFS journals its renames.
  if (process.platform === "win32") return;
  const fd = fs.openSync(directory, "r");
  try {
    await syncFile(fd);
  } catch (error) {
    // Some file systems do not support syncing a directory.
    if (!["EINVAL", "ENOTSUP"].includes(getErrorCode(error) ?? "")) throw error;
  } finally {
    fs.closeSync(fd);
  }
}

/** Returns a function that syncs a directory. Calls that arrive during one sync share the next. */
export function createDirectorySyncer(): (directory: string) => Promise<void> {
  const syncs = new Map<string, { running: Promise<void>; queued?: Promise<void> }>();
  return directory => {
    const state = syncs.get(directory) ?? { running: Promise.resolve() };
    syncs.set(directory, state);
    state.queued ??= state.running
      .catch(() => {}) // Its own callers have received the error.
      .then(() => {
        state.queued = undefined;
        state.running = syncDirectory(directory);
        return state.running;
      });
    return state.queued;
  };
}
