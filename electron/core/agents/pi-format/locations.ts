// Where omp and pi store their files. Each can open the other's transcripts, so both need all of these.
import fs from "node:fs";
import path from "node:path";
import { getRealPath, isDirectory, listPaths } from "../../files/paths.ts";
import type { Environment } from "../../model/agent.ts";
import { ARCHIVE_DIRECTORY_NAME } from "../archive-paths.ts";
import { expandHome } from "../environment.ts";

export const SESSIONS_DIRECTORY_NAME = "sessions";
export const TRANSCRIPT_TREES = [SESSIONS_DIRECTORY_NAME, path.join(ARCHIVE_DIRECTORY_NAME, SESSIONS_DIRECTORY_NAME)];

export const hasAgentLayout = (directory: string): boolean =>
  TRANSCRIPT_TREES.some(tree => isDirectory(path.join(directory, tree)));

export const getPiRoot = ({ homeDirectory }: Environment): string => getRealPath(path.join(homeDirectory, ".pi"));

export function addProfiles(root: string): string[] {
  const profiles = path.join(root, "profiles");
  try {
    return [root, ...listPaths(profiles)];
  } catch {
    // In place of its entries, so that whoever lists it next reports the failure.
    return [root, path.join(profiles, "*")];
  }
}

/** `~/.omp`, also under its configured name. */
export const getConfigRoots = ({ homeDirectory, variables }: Environment): string[] =>
  [...new Set([variables.PI_CONFIG_DIR || ".omp", ".omp"])].map(name => path.join(homeDirectory, name));

const XDG_DEFAULTS = { XDG_DATA_HOME: ".local/share", XDG_STATE_HOME: ".local/state", XDG_CACHE_HOME: ".cache" };

/** A desktop app does not see the shell's variables, so the variable's usual value is tried as well. */
export function getXdgRoots(variable: keyof typeof XDG_DEFAULTS, { homeDirectory, variables }: Environment): string[] {
  const bases = new Set([variables[variable] || [], path.join(homeDirectory, XDG_DEFAULTS[variable])].flat());
  return [...bases].map(base => path.join(base, "omp")).filter(root => fs.existsSync(root));
}

export function getOmpDirectories(environment: Environment): string[] {
  const { PI_CODING_AGENT_DIR, PI_CODING_AGENT_SESSION_DIR } = environment.variables;
  return [
    ...getConfigRoots(environment)
      .flatMap(addProfiles)
      .map(root => path.join(root, "agent")),
    ...getXdgRoots("XDG_DATA_HOME", environment).flatMap(addProfiles),
    // pi reads the same variables. A transcript's content then identifies its agent.
    ...[PI_CODING_AGENT_DIR, PI_CODING_AGENT_SESSION_DIR].flatMap(value =>
      value ? expandHome(value, environment) : [],
    ),
  ];
}

export const getPiDirectories = ({ homeDirectory }: Environment): string[] => [
  path.join(homeDirectory, ".pi", "agent"),
];

export const getKnownDirectories = (environment: Environment): string[] => [
  ...getOmpDirectories(environment),
  ...getPiDirectories(environment),
];

/**
 * The paths at which omp may keep a state directory such as `run` or `terminal-sessions`. `agentDirectories` may
 * belong to an omp with another home directory or configuration.
 */
export function getStateDirectories(
  name: string,
  agentDirectories: readonly string[],
  environment: Environment,
): string[] {
  const bases = [...agentDirectories, ...getOmpDirectories(environment)].flatMap(base => [base, path.dirname(base)]);
  const roots = new Set([...bases, ...getXdgRoots("XDG_STATE_HOME", environment).flatMap(addProfiles)]);
  // An omp whose state cannot be reached still appears in the process list.
  return [...roots].map(root => path.join(root, name)).filter(directory => fs.existsSync(directory));
}
