// Where Claude Code stores its files. A bucket is the directory under `projects` for one working directory.
import fs from "node:fs";
import path from "node:path";
import { getRealPath, isDirectory, listPaths } from "../../files/paths.ts";
import type { Agent, Environment } from "../../model/agent.ts";
import { ARCHIVE_DIRECTORY_NAME } from "../archive-paths.ts";
import { expandHome } from "../environment.ts";

export const PROJECTS_DIRECTORY_NAME = "projects";
export const TRANSCRIPT_EXTENSION = ".jsonl";
export const SUBAGENT_PREFIX = "agent-";

/** Only Claude Code has one of these beside `projects`. */
const MARKER_NAMES = ["shell-snapshots", "session-env", "file-history", "statsig"];
/** An absolute path with `-` for all but letters and digits. */
const BUCKET_NAME = /^([A-Za-z]-)?-/;

export const isUuid = (text: string): boolean => /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(text);

/** The session id that a transcript, an archive, a debug log or a directory is named after. */
export const getSessionId = (file: string): string =>
  path.basename(file).replace(/(\.jsonl)?(\.tar\.zst|\.gz|\.zst)?$|\.txt$/, "");

/** A desktop app may not inherit the shell's variables, so the default directory is always included. */
export function getDirectories(environment: Environment): string[] {
  const { CLAUDE_CONFIG_DIR } = environment.variables;
  const defaultDirectory = path.join(environment.homeDirectory, ".claude");
  return CLAUDE_CONFIG_DIR ? [expandHome(CLAUDE_CONFIG_DIR, environment), defaultDirectory] : [defaultDirectory];
}

export const getResumeVariables: Agent["getResumeVariables"] = (
  { agentDirectory },
  environment,
): Record<string, string> =>
  getRealPath(getDirectories(environment)[0]) === agentDirectory && !environment.variables.CLAUDE_CONFIG_DIR
    ? {}
    : { CLAUDE_CONFIG_DIR: agentDirectory };

function getCacheRoot({ homeDirectory, variables }: Environment): string {
  if (process.platform === "darwin") return path.join(homeDirectory, "Library", "Caches");
  if (process.platform === "win32") return variables.LOCALAPPDATA || path.join(homeDirectory, "AppData", "Local");
  return variables.XDG_CACHE_HOME || path.join(homeDirectory, ".cache");
}

export const getExtraDirectories: Agent["getExtraDirectories"] = environment => [
  { path: path.join(getCacheRoot(environment), "claude-cli-nodejs"), kind: "log" },
];

function hasSessionBucket(projectsDirectory: string): boolean {
  try {
    return listPaths(projectsDirectory)
      .filter(bucket => BUCKET_NAME.test(path.basename(bucket)))
      .some(bucket => listPaths(bucket).some(file => isUuid(getSessionId(file))));
  } catch {
    return false; // The directory listing reports the failure.
  }
}

export function isAgentDirectory(directory: string): boolean {
  return [directory, path.join(directory, ARCHIVE_DIRECTORY_NAME)]
    .map(root => path.join(root, PROJECTS_DIRECTORY_NAME))
    .filter(isDirectory)
    .some(
      projects => MARKER_NAMES.some(name => fs.existsSync(path.join(directory, name))) || hasSessionBucket(projects),
    );
}

/** Maps each session id to its transcripts in all buckets. Throws if a bucket cannot be listed. */
export function findTranscripts(agentDirectory: string): Map<string, string[]> {
  const files = listPaths(path.join(agentDirectory, PROJECTS_DIRECTORY_NAME)).flatMap(listPaths);
  return Map.groupBy(
    files.filter(file => file.endsWith(TRANSCRIPT_EXTENSION)),
    getSessionId,
  );
}
