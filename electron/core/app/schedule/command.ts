// The scheduled command, which must work in an empty environment.
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { expandHome } from "../../agents/environment.ts";
import { LOCATION_VARIABLES } from "../../agents/registry.ts";
import { getRealPath } from "../../files/paths.ts";
import type { Environment } from "../../model/agent.ts";

/** Secrets such as BALLAST_REDIS_PASSWORD are never stored. */
const STORED_VARIABLES = [
  ...LOCATION_VARIABLES,
  "XDG_CONFIG_HOME",
  "PATH",
  "BALLAST_KEYCHAIN",
  "BALLAST_PROC_DIRECTORY",
];
/** These are not relative to the working directory. */
const VERBATIM_VARIABLES = ["PI_CONFIG_DIR", "PATH", "BALLAST_KEYCHAIN"];
/** `process.execPath` has a version in it under Homebrew, and these links remain valid after an upgrade. */
const NODE_LINKS = ["/opt/homebrew/bin/node", "/usr/local/bin/node", "/home/linuxbrew/.linuxbrew/bin/node"];

/** The argv up to the data directory, for Ballast's command line under `node`. */
export function getCliLauncher(node = process.execPath): string[] {
  const cli = path.join(path.dirname(createRequire(import.meta.url).resolve("#worker")), "cli.cjs");
  return [NODE_LINKS.find(link => getRealPath(link) === node) ?? node, cli, "run-schedule"];
}

export function createCommand(launcher: string[], dataDirectory: string): string[] {
  const command = [...launcher, dataDirectory];
  const invalid = command.find(argument => /\p{Cc}/u.test(argument));
  if (invalid) throw new Error(`A scheduler cannot run a path with a control character: ${JSON.stringify(invalid)}.`);
  return command;
}

export const findMissingPath = (command: string[]): string | undefined =>
  command.find(argument => path.isAbsolute(argument) && !fs.existsSync(argument));

export function captureVariables(environment: Environment): Record<string, string> {
  const entries = STORED_VARIABLES.flatMap(name => {
    const value = environment.variables[name];
    if (!value) return [];
    return [[name, VERBATIM_VARIABLES.includes(name) ? value : path.resolve(expandHome(value, environment))]];
  });
  const homeVariable = process.platform === "win32" ? "USERPROFILE" : "HOME";
  return { ...Object.fromEntries(entries), [homeVariable]: environment.homeDirectory };
}

/** Replaces this process's variables, so that workers and child processes inherit them. */
export function restoreVariables(variables: Record<string, string>, dataDirectory: string): void {
  for (const name of LOCATION_VARIABLES) delete process.env[name];
  Object.assign(process.env, variables, { BALLAST_HOME: dataDirectory });
}
