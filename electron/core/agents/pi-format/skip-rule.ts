// The sessions that omp's pins, or another program's ownership, exclude.
import fs from "node:fs";
import path from "node:path";
import * as z from "zod/mini";
import { memoize } from "../../../../shared/collections.ts";
import { getErrorMessage } from "../../../../shared/format.ts";
import type { SkipReason } from "../../../../shared/sessions.ts";
import { readJson } from "../../files/json-file.ts";
import { getAncestors, getRealPath } from "../../files/paths.ts";
import type { Agent, Environment } from "../../model/agent.ts";
import { getKnownDirectories } from "./locations.ts";

const OPENCLAW: SkipReason = {
  code: "unsupported",
  message: "It is in a directory of OpenClaw's, which checks its files by hash. Ballast changes nothing there.",
};
const OPENCLAW_INDEXES = ["sessions.json", "../agent/openclaw-agent.sqlite"];

/** OpenClaw writes pi's format, with an index and locks of its own. */
export function isOpenClawDirectory(directory: string): boolean {
  const realPath = getRealPath(directory);
  if ([directory, realPath].some(candidate => /[\\/]\.openclaw(?:$|[\\/-])/.test(candidate))) return true;
  const sessionDirectories = [...getAncestors(realPath)].filter(parent => path.basename(parent) === "sessions");
  return [realPath, ...sessionDirectories].some(candidate =>
    OPENCLAW_INDEXES.some(index => fs.existsSync(path.join(candidate, index))),
  );
}

/** With an XDG layout, pins remain in the usual agent directory. Session ids are unique, so the lists can be merged. */
function readPins(agentDirectory: string, environment: Environment): Set<string> | SkipReason {
  const pins = new Set<string>();
  for (const directory of [agentDirectory, ...getKnownDirectories(environment)]) {
    const file = path.join(directory, "session-pins.json");
    try {
      for (const id of readJson(file, z.array(z.string())) ?? []) pins.add(id);
    } catch (error) {
      return { code: "unsupported", message: `It may be pinned: ${file} cannot be read (${getErrorMessage(error)}).` };
    }
  }
  return pins;
}

export function hasPins(agentDirectory: string, environment: Environment): boolean {
  const pins = readPins(agentDirectory, environment);
  return !(pins instanceof Set) || pins.size > 0;
}

export const createSkipRule: Agent["createSkipRule"] = (_sessions, environment) => {
  const isOpenClaw = memoize(isOpenClawDirectory);
  const getPins = memoize((agentDirectory: string) => readPins(agentDirectory, environment));
  return ({ path: file, agentDirectory, summary }, action) => {
    if (isOpenClaw(path.dirname(file))) return OPENCLAW;
    if (action !== "archive" && action !== "delete") return undefined;
    const pins = getPins(agentDirectory);
    if (!(pins instanceof Set)) return pins;
    return pins.has(summary.sessionId) ? { code: "pinned", message: "It is pinned." } : undefined;
  };
};
