import fs from "node:fs";
import path from "node:path";
import { readIfExists } from "./errors.ts";

export const isInside = (directory: string, file: string): boolean =>
  file.startsWith(directory.endsWith(path.sep) ? directory : directory + path.sep);

/** Resolves the symbolic links in as much of the path as exists. */
export function getRealPath(file: string): string {
  const absolute = path.resolve(file);
  const parent = path.dirname(absolute);
  if (fs.existsSync(absolute)) return fs.realpathSync.native(absolute);
  return parent === absolute ? absolute : path.join(getRealPath(parent), path.basename(absolute));
}

/** The parent directories of `file`, nearest first. */
export function* getAncestors(file: string): Generator<string> {
  for (let child = file; child !== path.dirname(child); child = path.dirname(child)) yield path.dirname(child);
}

/** Follows symbolic links. False if the path cannot be examined. */
export const isDirectory = (file: string): boolean => fs.existsSync(file) && fs.statSync(file).isDirectory();

/** Unlike `fs.existsSync`, it sees a dangling link and throws if the path cannot be examined. */
export const pathExists = (file: string): boolean =>
  readIfExists(() => fs.lstatSync(file, { throwIfNoEntry: false })) !== undefined;

/** The paths of a directory's entries; none if it does not exist. Any other failure is thrown. */
export const listPaths = (directory: string): string[] =>
  (readIfExists(() => fs.readdirSync(directory)) ?? []).map(name => path.join(directory, name));

/** Returns `file` if it exists, and otherwise its nearest ancestor that does. */
export const findExistingPath = (file: string): string => [file, ...getAncestors(file)].find(fs.existsSync) ?? file;
