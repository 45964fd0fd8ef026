import fs from "node:fs";
import type { Agent } from "../../model/agent.ts";
import { BlobCollector } from "./blobs.ts";
import { inspectLines } from "./line-traits.ts";
import { FileLister } from "./list-files.ts";
import { SESSIONS_DIRECTORY_NAME } from "./locations.ts";
import { getRunLocks, isStalePublishLock, withPublishLock } from "./locks.ts";
import { readMessages } from "./messages.ts";
import { findOpenSessions } from "./open-sessions.ts";
import { getResumeCommand, getResumeVariables } from "./resume.ts";
import type { RuleSet } from "./rule-set.ts";
import { scanTranscript } from "./scan-transcript.ts";
import { createSkipRule, hasPins } from "./skip-rule.ts";

/** omp overwrites this slot in place when it renames or resumes a session. */
const TITLE_SLOT_LENGTH = 256;

/** What omp and pi have in common. `defaultRuleSet` selects the rules for a transcript that does not show whose it is. */
export function createFormatAgent(defaultRuleSet: RuleSet): Omit<Agent, "getDirectories" | "isAgentDirectory"> {
  return {
    sessionsDirectoryName: SESSIONS_DIRECTORY_NAME,
    locationVariables: [
      "PI_CONFIG_DIR",
      "PI_CODING_AGENT_DIR",
      "PI_CODING_AGENT_SESSION_DIR",
      "XDG_DATA_HOME",
      "XDG_STATE_HOME",
    ],
    losslessAction: "archive",
    listFiles: (directory, walker, environment) => new FileLister(directory, walker, environment).list(),
    scanTranscript: async (content, onProgress) =>
      (await scanTranscript(content, { defaultRuleSet, onProgress })).summary,
    readMessages,
    createSkipRule,
    hasPins,
    findOpenSessions,
    getRunLocks,
    withWriteLock: withPublishLock,
    async removeStaleLocks(files, environment): Promise<void> {
      const agentDirectories = files.map(file => file.agentDirectory);
      // A running omp could break a stale lock and take a new one between the check and the removal.
      if ((await findOpenSessions(agentDirectories, environment)).isOmpRunning) return;
      for (const { path } of files) if (isStalePublishLock(path)) fs.rmSync(path, { force: true });
    },
    getResumeCommand: session => getResumeCommand(defaultRuleSet, session),
    getResumeVariables,
    findStaleFiles: async (query, onProgress) => (await import("./stale-files.ts")).findStaleFiles(query, onProgress),
    createReferenceCollector: (agentDirectory, environment) => new BlobCollector(agentDirectory, environment),
    archiveRules: {
      attachmentDirectoryNames: [],
      sharedDirectoryName: "blobs",
      idKey: "id",
      parentIdKeys: ["parentId"],
    },
    stripRules: {
      mutablePrefixLength: TITLE_SLOT_LENGTH,
      inspectLines: content => inspectLines(content, defaultRuleSet),
      findCuts: (content, onProgress) => scanTranscript(content, { defaultRuleSet, onProgress }),
    },
  };
}
