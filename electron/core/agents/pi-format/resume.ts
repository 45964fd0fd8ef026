import fs from "node:fs";
import path from "node:path";
import { getRealPath } from "../../files/paths.ts";
import type { Environment } from "../../model/agent.ts";
import type { Session } from "../../model/session.ts";
import { getConfigRoots, getPiDirectories, getXdgRoots } from "./locations.ts";
import type { RuleSet } from "./rule-set.ts";
import { isOpenClawDirectory } from "./skip-rule.ts";

const RESUME_FLAGS: Record<RuleSet, string> = { omp: "--resume", pi: "--session" };
const CONFIGURATION_FILES = ["agent.db", "config.yml", "settings.json", "auth.json"];

/** The absolute path names the session, since an id is only looked up in the agent's current directory. */
export const getResumeCommand = (program: RuleSet, { activePath }: Session): string[] =>
  isOpenClawDirectory(path.dirname(activePath)) ? [] : [program, RESUME_FLAGS[program], path.resolve(activePath)];

export function getResumeVariables(session: Session, environment: Environment): Record<string, string> {
  const directory = getRealPath(session.agentDirectory);
  const isDirectoryAt = (candidate: string): boolean => getRealPath(candidate) === directory;
  const getOmpPaths = (...segments: string[]): string[] => [
    ...getConfigRoots(environment).map(root => path.join(root, ...segments, "agent")),
    ...getXdgRoots("XDG_DATA_HOME", environment).map(root => path.join(root, ...segments)),
  ];
  if ([...getOmpPaths(), ...getPiDirectories(environment)].some(isDirectoryAt)) return {};
  const profile = directory
    .split(path.sep)
    .slice(-2)
    .find(name => getOmpPaths("profiles", name).some(isDirectoryAt));
  if (profile) return { OMP_PROFILE: profile };
  // A mere copy of the sessions has no credentials, so the agent keeps its usual directory for it.
  const isConfigured = CONFIGURATION_FILES.some(name => fs.existsSync(path.join(directory, name)));
  return isConfigured ? { PI_CODING_AGENT_DIR: directory } : {};
}
