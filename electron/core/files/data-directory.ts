import fs from "node:fs";
import path from "node:path";
import envPaths from "env-paths";
import { findExistingPath } from "./paths.ts";

/** Where the app and the command line keep settings, the index, runs and undo data. */
export function getDataDirectory(): string {
  const directory = path.resolve(process.env.BALLAST_HOME || envPaths("ballast", { suffix: "" }).data);
  if (process.geteuid?.() !== 0) return directory;
  // Files that root creates in a user's data directory, as under `sudo -E`, would lock that user out.
  const { uid } = fs.statSync(findExistingPath(directory));
  if (uid === 0) return directory;
  throw new Error(
    `The data directory ${directory} belongs to user ${uid}, not root. Run Ballast as that user, or set BALLAST_HOME to a directory of root's.`,
  );
}

/** Undo data is transcript content, so only the user may enter Ballast's directories. */
export function createPrivateDirectory(directory: string): string {
  fs.mkdirSync(directory, { recursive: true, mode: 0o700 });
  return directory;
}
