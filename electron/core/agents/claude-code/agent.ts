import path from "node:path";
import { throwSkip } from "../../files/errors.ts";
import { createDirectoryLock } from "../../files/flock.ts";
import { pathExists } from "../../files/paths.ts";
import type { Agent } from "../../model/agent.ts";
import { ATTACHMENT_DIRECTORY_NAMES, FileLister } from "./list-files.ts";
import {
  getDirectories,
  getExtraDirectories,
  getResumeVariables,
  getSessionId,
  isAgentDirectory,
  PROJECTS_DIRECTORY_NAME,
} from "./locations.ts";
import { readMessages } from "./messages.ts";
import { readOpenSessions } from "./open-sessions.ts";
import { getRetentionDays } from "./retention.ts";
import { recognizeTranscript, scanTranscript } from "./scan-transcript.ts";
import { createSkipRule } from "./skip-rule.ts";

export const claudeCode: Agent = {
  programName: "claude",
  sessionsDirectoryName: PROJECTS_DIRECTORY_NAME,
  locationVariables: ["CLAUDE_CONFIG_DIR", "XDG_CACHE_HOME"],
  losslessAction: "archive",
  archiveRules: {
    attachmentDirectoryNames: [...ATTACHMENT_DIRECTORY_NAMES],
    idKey: "uuid",
    parentIdKeys: ["parentUuid", "logicalParentUuid"],
  },
  getDirectories,
  getExtraDirectories,
  getRetentionDays,
  isAgentDirectory,
  listFiles: (directory, walker) => new FileLister(directory, walker).list(),
  recognizeTranscript,
  scanTranscript,
  readMessages,
  createSkipRule,
  getResumeCommand: session => ["claude", `--resume=${getSessionId(session.activePath)}`],
  getResumeVariables,
  findOpenSessions: async (agentDirectories, environment) => readOpenSessions(agentDirectories, environment),
  getRunLocks: agentDirectory => [
    createDirectoryLock(
      isAgentDirectory(agentDirectory) ? path.join(agentDirectory, PROJECTS_DIRECTORY_NAME) : agentDirectory,
    ),
  ],
  /** Claude Code has no write lock. The process records are read again, in the same synchronous step as `change`. */
  async withWriteLock(session, change, environment): Promise<void> {
    const reason = readOpenSessions([session.agentDirectory], environment).getSkipReason(session, "archive");
    if (reason && pathExists(session.path)) throwSkip(reason);
    change();
  },
};
