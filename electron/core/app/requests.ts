import type { ActionKind, RunKind } from "../../../shared/runs.ts";
import type { Settings } from "../../../shared/settings.ts";
import type { Environment } from "../model/agent.ts";
import type { Policy, RunRequest } from "../model/plan.ts";
import { createPolicy } from "../runs/policy.ts";
import { getDefaultDirectories } from "../sessions/discovery.ts";

export interface RequestOptions extends Partial<Omit<RunRequest, "kind" | "policy" | "settingsDirectories">> {
  /** These two override the settings. */
  policy?: Partial<Policy>;
  optionalLines?: Partial<Pick<Settings, "cleanStrips" | "cleanDeletesStale" | "cleanBacksUp">>;
}

/** A clean-up retains only the session of each project that `--continue` opens, and creates no archive that frees nothing. */
const CLEAN_POLICY = { retainNewestOverall: 0, retainNewestPerProject: 1, retainNewestDays: 90, archiveMinBytes: 1 };

function getCleanActions(settings: Settings, lines: RequestOptions["optionalLines"] = {}): ActionKind[] {
  const actions: ActionKind[] = ["compress", "archive"];
  if (lines.cleanBacksUp ?? settings.cleanBacksUp) actions.push("backup");
  if (lines.cleanStrips ?? settings.cleanStrips) actions.push("strip");
  if (lines.cleanDeletesStale ?? settings.cleanDeletesStale) actions.push("delete");
  return actions;
}

/** The agents' own directories and the user's, whether or not they exist. */
export const listDirectories = (settings: Settings, environment: Environment): string[] => [
  ...new Set([...getDefaultDirectories(environment), ...settings.directories]),
];

export function getPolicy(
  kind: RunKind,
  settings: Settings,
  { policy = {}, optionalLines }: RequestOptions = {},
): Policy {
  const fromSettings = {
    stripIdleDays: settings.idleDays,
    compressIdleDays: settings.compressDays,
    archiveIdleDays: settings.archiveDays,
    keepsUndoData: settings.undo,
  };
  if (kind !== "clean") return createPolicy([kind], fromSettings, policy);
  return createPolicy(getCleanActions(settings, optionalLines), fromSettings, CLEAN_POLICY, policy);
}

export function createRequest(
  kind: RunKind,
  settings: Settings,
  environment: Environment,
  options: RequestOptions,
): RunRequest {
  const { directories, selection, undoRun, pruneRules, needsReview = false } = options;
  return {
    kind,
    policy: getPolicy(kind, settings, options),
    directories: directories ?? listDirectories(settings, environment),
    settingsDirectories: settings.directories,
    selection,
    undoRun,
    pruneRules,
    needsReview,
  };
}
