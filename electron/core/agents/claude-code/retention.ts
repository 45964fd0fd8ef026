// Claude Code deletes the files that are older than `cleanupPeriodDays`.
import fs from "node:fs";
import path from "node:path";
import * as z from "zod/mini";
import { readIfExists } from "../../files/errors.ts";
import { readJson } from "../../files/json-file.ts";
import { listPaths } from "../../files/paths.ts";
import type { Environment } from "../../model/agent.ts";

const DEFAULT_DAYS = 30;
const MIN_DAYS = 1;

const SETTINGS = z.object({ cleanupPeriodDays: z.optional(z.number()) });
const GLOBAL_CONFIG = z.object({ projects: z.optional(z.record(z.string(), z.unknown())) });

const MANAGED_DIRECTORIES: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/ClaudeCode",
  win32: "C:\\Program Files\\ClaudeCode",
};

/** Throws if `file` may set the period but cannot be read. A syntax error in any other file is irrelevant. */
function readDays(file: string): number | undefined {
  const mentionsPeriod = readIfExists(() => fs.readFileSync(file))?.includes("cleanupPeriodDays");
  return mentionsPeriod ? readJson(file, SETTINGS)?.cleanupPeriodDays : undefined;
}

function readManagedDays(agentDirectory: string, managedDirectory: string): number[] {
  const dropIns = listPaths(path.join(managedDirectory, "managed-settings.d")).filter(file => file.endsWith(".json"));
  const files = [path.join(managedDirectory, "managed-settings.json"), ...dropIns.sort()];
  const local = files.map(readDays).findLast(days => days !== undefined);
  return [local, readDays(path.join(agentDirectory, "remote-settings.json"))].filter(days => days !== undefined);
}

/** A process expires the files of all projects with the settings of the one that it was started in, so each project's period counts. */
function readUnmanagedDays(agentDirectory: string, { homeDirectory }: Environment): number[] {
  const userDays = readDays(path.join(agentDirectory, "settings.json")) ?? DEFAULT_DAYS;
  const projects = [agentDirectory, homeDirectory].flatMap(directory =>
    Object.keys(readJson(path.join(directory, ".claude.json"), GLOBAL_CONFIG)?.projects ?? {}),
  );
  const projectDays = [agentDirectory, ...projects.map(project => path.join(project, ".claude"))].flatMap(
    directory =>
      readDays(path.join(directory, "settings.local.json")) ?? readDays(path.join(directory, "settings.json")) ?? [],
  );
  return [userDays, ...projectDays];
}

/** Returns the shortest period that can apply, which is the minimum of 1 day if a settings file cannot be read. */
export function getRetentionDays(
  agentDirectory: string,
  environment: Environment,
  managedDirectory = MANAGED_DIRECTORIES[process.platform] ?? "/etc/claude-code",
): number {
  try {
    const managedDays = readManagedDays(agentDirectory, managedDirectory);
    const days = managedDays.length > 0 ? managedDays : readUnmanagedDays(agentDirectory, environment);
    return Math.max(MIN_DAYS, Math.min(...days));
  } catch {
    return MIN_DAYS;
  }
}
