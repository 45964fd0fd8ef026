// Locates Codex's files, and parses the names of rollouts.
import fs from "node:fs";
import path from "node:path";
import { getRealPath, isDirectory } from "../../files/paths.ts";
import type { Environment } from "../../model/agent.ts";
import { expandHome } from "../environment.ts";

export const ROLLOUT_TREES = ["sessions", "archived_sessions"];
export const WRITER_LOCKS_DIRECTORY_NAME = "thread-writer-locks";
export const NAME_INDEX_NAME = "session_index.jsonl";

const UUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";
const ROLLOUT_NAME = new RegExp(`^rollout-[0-9T-]+-(${UUID})(?:_(${UUID}))?\\.jsonl(?:\\.zst)?$`);

export interface RolloutName {
  threadId: string;
  /** What `history_base` refers to. It differs from `threadId` for a file that a revert started. */
  rolloutId: string;
}

export function parseRolloutName(file: string): RolloutName | undefined {
  const [, threadId, rolloutId = threadId] = ROLLOUT_NAME.exec(path.basename(file)) ?? [];
  return threadId ? { threadId, rolloutId } : undefined;
}

export const getDefaultHome = ({ homeDirectory }: Environment): string => path.join(homeDirectory, ".codex");

export function getHomes(environment: Environment): string[] {
  const { CODEX_HOME } = environment.variables;
  return [getDefaultHome(environment), ...(CODEX_HOME ? [path.resolve(expandHome(CODEX_HOME, environment))] : [])];
}

/** The real paths of the known homes and of `directories`, if they exist. Each is listed once, in a fixed order. */
export const listExistingHomes = (directories: readonly string[], environment: Environment): string[] =>
  [...new Set([...directories, ...getHomes(environment)].filter(isDirectory).map(getRealPath))].sort();

/** omp and pi have a `sessions` directory too, but no dates in it. */
export function isHome(directory: string, environment: Environment): boolean {
  const markers = ["archived_sessions", NAME_INDEX_NAME, WRITER_LOCKS_DIRECTORY_NAME];
  if (markers.some(name => fs.existsSync(path.join(directory, name)))) return true;
  const cwd = path.join(directory, "sessions");
  if (!isDirectory(cwd)) return false;
  return (
    getHomes(environment).map(getRealPath).includes(directory) ||
    fs.globSync("2[0-9][0-9][0-9]/[01][0-9]/[0-3][0-9]", { cwd }).length > 0
  );
}

function readSqliteHome(home: string): string | undefined {
  try {
    const [, literal, basic] =
      /^\s*sqlite_home\s*=\s*(?:'(.*?)'|("(?:[^"\\]|\\.)*"))/m.exec(
        fs.readFileSync(path.join(home, "config.toml"), "utf8"),
      ) ?? [];
    return literal ?? (basic && JSON.parse(basic));
  } catch {
    return undefined; // Codex does not start with a configuration that cannot be read.
  }
}

/** The databases that `sqlite_home` has moved out of a home. Their directory may contain other programs' files. */
export function listMovedDatabases(environment: Environment): string[] {
  const homes = listExistingHomes([], environment);
  const directories = homes.flatMap(home =>
    [readSqliteHome(home), environment.variables.CODEX_SQLITE_HOME].flatMap(value =>
      value ? getRealPath(path.resolve(home, expandHome(value, environment))) : [],
    ),
  );
  return [...new Set(directories).difference(new Set(homes))].flatMap(cwd =>
    fs.globSync("*_[0-9]*.sqlite*", { cwd }).map(name => path.join(cwd, name)),
  );
}
