import fs from "node:fs";
import { type SampleStoreOptions, writeSampleStore } from "../../electron/core/app/samples/sample-store.ts";
import { sumBy } from "../../shared/collections.ts";
import { getOmpDirectory } from "./launch.ts";

/** Writes idle omp sessions to the default directory, each with enough replay data to strip. */
export const writeStore = (home: string, sessions: number, options: Partial<SampleStoreOptions> = {}) =>
  writeSampleStore(getOmpDirectory(home), { sessions, sessionBytes: [120_000, 200_000], ...options });

export const getFileSize = (file: string) => fs.statSync(file).size;
export const sumFileSizes = (files: string[]) => sumBy(files, getFileSize);

/** Sets the title in `file` and preserves its mtime. */
export function setTitle(file: string, title: string) {
  const { atime, mtime } = fs.statSync(file);
  const text = fs.readFileSync(file, "utf8").replace(/"title":"[^"]*"/g, () => `"title":${JSON.stringify(title)}`);
  fs.writeFileSync(file, text);
  fs.utimesSync(file, atime, mtime);
}
