// Finds the open rollouts. docs/safety.md explains these rules.
import path from "node:path";
import { getErrorMessage } from "../../../../shared/format.ts";
import type { Environment, LiveSkipReason, OpenSessions } from "../../model/agent.ts";
import { findFileHolders, readInodeKey } from "../processes.ts";
import { isHome, listExistingHomes, parseRolloutName } from "./locations.ts";
import { findLockedThreads, THREAD_OPEN_MESSAGE } from "./locks.ts";

const ROLLOUT_OR_LOCK = /\/rollout-[^/]+\.jsonl$|\/thread-writer-locks\/[^./][^/]*\.lock$/;

const createReason = (message: string, pid?: number): LiveSkipReason => ({
  code: "live",
  message,
  holder: { agent: "codex", pid },
});

async function readOpenSessions(agentDirectories: readonly string[], environment: Environment): Promise<OpenSessions> {
  const homes = listExistingHomes(agentDirectories, environment).filter(home => isHome(home, environment));
  if (homes.length === 0) return { signature: "", getSkipReason: () => undefined };
  const holders = await findFileHolders(ROLLOUT_OR_LOCK, environment);
  const holdersByName = Map.groupBy(holders, ({ baseName }) => baseName);
  const lockedIds = new Set((await Promise.all(homes.map(findLockedThreads))).flat());
  return {
    signature: JSON.stringify([[...lockedIds], holders]),
    getSkipReason({ path: file }) {
      const threadId = parseRolloutName(file)?.threadId ?? "";
      if (lockedIds.has(threadId))
        return createReason(THREAD_OPEN_MESSAGE, holdersByName.get(`${threadId}.lock`)?.[0].pid);
      const pid = holdersByName.get(path.basename(file))?.find(({ inodeKey }) => inodeKey === readInodeKey(file))?.pid;
      return pid ? createReason(`Process ${pid} has this session open.`, pid) : undefined;
    },
  };
}

export const findOpenSessions = (
  agentDirectories: readonly string[],
  environment: Environment,
): Promise<OpenSessions> =>
  readOpenSessions(agentDirectories, environment).catch(error => {
    const reason = createReason(`Ballast cannot check whether Codex has this session open: ${getErrorMessage(error)}`);
    return { signature: reason.message, getSkipReason: () => reason };
  });
