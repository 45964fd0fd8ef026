import os from "node:os";
import type { Environment } from "../model/agent.ts";

export function readEnvironment(): Environment {
  const variables = { ...process.env };
  const procDirectory = variables.BALLAST_PROC_DIRECTORY || (process.platform === "linux" ? "/proc" : undefined);
  return { homeDirectory: os.homedir(), variables, procDirectory };
}

/** Expands a leading `~`, as the agents do in their variables and settings. */
export const expandHome = (file: string, { homeDirectory }: Environment): string =>
  file.replace(/^~(?=$|[\\/])/, () => homeDirectory);
