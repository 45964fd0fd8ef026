import fs from "node:fs";
import path from "node:path";
import { listPaths } from "../../files/paths.ts";
import type { Agent, Environment } from "../../model/agent.ts";
import { getArtifactDirectory } from "../archive-paths.ts";
import { getFileKind } from "../pi-format/file-kinds.ts";
import { addProfiles, getConfigRoots, getStateDirectories, getXdgRoots } from "../pi-format/locations.ts";

const RUN_ADVICE =
  "omp's daemons keep their state and browser profiles here. You can delete it by hand while omp is not running.";
const EXTERNAL_ADVICE = "It belongs to a session outside omp's directory. Add its directory to see that session.";

function listEntries(root: string): string[] {
  try {
    return listPaths(root);
  } catch {
    // Measuring `root` reports the failure.
    return [root];
  }
}

/** The transcripts that omp wrote under `--session-dir`, and their artifact directories. */
function listExternalPaths(environment: Environment): string[] {
  const markers = getStateDirectories("custom-session-files", [], environment).flatMap(listEntries);
  return markers.flatMap(marker => {
    try {
      const transcript = fs.readFileSync(marker, "utf8").trim();
      return path.isAbsolute(transcript) && transcript.endsWith(".jsonl")
        ? [transcript, getArtifactDirectory(transcript)]
        : [];
    } catch {
      // These paths are only counted, so an unreadable marker affects no session.
      return [];
    }
  });
}

/** All that omp stores outside its agent directories. */
export const getExtraDirectories: NonNullable<Agent["getExtraDirectories"]> = environment => [
  ...[...getConfigRoots(environment), ...getXdgRoots("XDG_STATE_HOME", environment)]
    .flatMap(addProfiles)
    .filter(root => fs.existsSync(root))
    .flatMap(listEntries)
    .map(entry => ({ path: entry, name: path.basename(entry) }))
    .filter(({ name }) => name !== "agent" && name !== "profiles")
    .map(({ path, name }) => ({ path, kind: getFileKind(name), advice: name === "run" ? RUN_ADVICE : undefined })),
  ...listExternalPaths(environment).map(file => ({ path: file, kind: "unknown" as const, advice: EXTERNAL_ADVICE })),
  ...getXdgRoots("XDG_CACHE_HOME", environment).map(root => ({ path: root, kind: "cache" as const })),
];
