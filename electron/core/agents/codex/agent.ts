import { getRealPath } from "../../files/paths.ts";
import type { Agent } from "../../model/agent.ts";
import { completeSummaries } from "./complete-summaries.ts";
import { readInheritedMessages } from "./history.ts";
import { listFiles, readLooseRollout } from "./list-files.ts";
import { getDefaultHome, getHomes, isHome, listMovedDatabases, parseRolloutName, ROLLOUT_TREES } from "./locations.ts";
import { getRunLocks, withWriteLock } from "./locks.ts";
import { readMessages } from "./messages.ts";
import { findOpenSessions } from "./open-sessions.ts";
import { scanRollout } from "./scan-rollout.ts";
import { createSkipRule } from "./skip-rule.ts";

export const codex: Agent = {
  sessionsDirectoryName: ROLLOUT_TREES[0],
  otherSessionsDirectoryName: ROLLOUT_TREES[1],
  locationVariables: ["CODEX_HOME", "CODEX_SQLITE_HOME"],
  losslessAction: "compress",
  getDirectories: getHomes,
  getExtraDirectories: environment => listMovedDatabases(environment).map(path => ({ path, kind: "database" })),
  isAgentDirectory: isHome,
  listFiles,
  readLooseFile: readLooseRollout,
  scanTranscript: scanRollout,
  completeSummaries,
  readMessages,
  readInheritedMessages,
  createSkipRule,
  findOpenSessions,
  getRunLocks,
  withWriteLock,
  getResumeCommand({ path, moveSkipReason }) {
    const threadId = parseRolloutName(path)?.threadId;
    // Codex finds a thread only in a home.
    return threadId && !moveSkipReason ? ["codex", "resume", "--", threadId] : [];
  },
  getResumeVariables({ agentDirectory }, environment): Record<string, string> {
    const isDefault = agentDirectory === getRealPath(getDefaultHome(environment)) && !environment.variables.CODEX_HOME;
    return isDefault ? {} : { CODEX_HOME: agentDirectory };
  },
};
