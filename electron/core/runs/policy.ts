import type { ActionKind } from "../../../shared/runs.ts";
import { DEFAULT_SETTINGS } from "../../../shared/settings.ts";
import { isInside } from "../files/paths.ts";
import type { Policy, RunRequest } from "../model/plan.ts";

const DEFAULT_POLICY: Omit<Policy, "actions"> = {
  stripIdleDays: DEFAULT_SETTINGS.idleDays,
  // One disk block: a file that loses less frees nothing.
  stripMinBytes: 4_096,
  compressIdleDays: DEFAULT_SETTINGS.compressDays,
  archiveIdleDays: DEFAULT_SETTINGS.archiveDays,
  retainNewestOverall: 20,
  retainNewestPerProject: 10,
  keepsUndoData: true,
};

/** Later `overrides` take precedence, except where their value is `undefined`. */
export function createPolicy(actions: ActionKind[], ...overrides: Partial<Policy>[]): Policy {
  const entries = overrides.flatMap(Object.entries).filter(([, value]) => value !== undefined);
  return { ...DEFAULT_POLICY, actions, ...Object.fromEntries(entries) };
}

/** A resumed run follows the stricter of its own request and the one built from the current settings. */
export function restrictRequest(original: RunRequest, current: RunRequest): RunRequest {
  const { policy } = original;
  const removed = new Set(original.settingsDirectories).difference(new Set(current.directories));
  const isRetained = (file: string): boolean =>
    ![...removed].some(directory => file === directory || isInside(directory, file));
  return {
    ...original,
    directories: original.directories.filter(directory => !removed.has(directory)),
    selection: original.selection?.filter(isRetained),
    policy: {
      ...policy,
      actions: policy.actions.filter(kind => current.policy.actions.includes(kind)),
      stripIdleDays: Math.max(policy.stripIdleDays, current.policy.stripIdleDays),
      compressIdleDays: Math.max(policy.compressIdleDays, current.policy.compressIdleDays),
      archiveIdleDays: Math.max(policy.archiveIdleDays, current.policy.archiveIdleDays),
      keepsUndoData: policy.keepsUndoData || current.policy.keepsUndoData,
    },
  };
}
