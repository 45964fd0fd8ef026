// Reads and writes archives with the system's `tar` and `zstd`, independently of Ballast's own code.
import { execFileSync } from "node:child_process";
import path from "node:path";
import { listFiles, NO_RETENTION_FLAGS, snapshotFiles } from "./cli.ts";
import { createScratchDirectory } from "./transcripts.ts";

export const ARCHIVE = ["archive", "--apply", ...NO_RETENTION_FLAGS];
export const MANIFEST = "ballast-manifest.json";

export const getArchivePath = file =>
  file.replace(/\/(sessions|projects)\//, "/archive/$1/").replace(/\.jsonl$/, ".tar.zst");

export const listArchives = store => listFiles(store).filter(file => file.endsWith(".tar.zst"));

function extractArchives(archives, directory = createScratchDirectory()) {
  for (const archive of archives) execFileSync("tar", ["--zstd", "-xpf", archive, "-C", directory]);
  return directory;
}

/** The snapshot that a store would have if `tar` extracted its archives wherever a file is missing. */
export function snapshotExtracted(store) {
  const files = { ...snapshotFiles(extractArchives(listArchives(store))), ...snapshotFiles(store) };
  return Object.fromEntries(
    Object.entries(files).filter(([name]) => name !== MANIFEST && !name.startsWith(`archive${path.sep}`)),
  );
}
