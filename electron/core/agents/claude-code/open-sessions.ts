// Each Claude Code process names its session in `sessions/<pid>.json`. docs/safety.md explains these rules.
import fs from "node:fs";
import path from "node:path";
import * as z from "zod/mini";
import { readIfExists } from "../../files/errors.ts";
import { readJson } from "../../files/json-file.ts";
import { listPaths } from "../../files/paths.ts";
import { isProcessAlive } from "../../files/pid-lock.ts";
import type { Environment, LiveSkipReason, OpenSessions } from "../../model/agent.ts";
import { ARCHIVE_DIRECTORY_NAME } from "../archive-paths.ts";
import { readStatFields } from "../processes.ts";
import { getDirectories, getSessionId } from "./locations.ts";

const PROCESS_RECORD = z.object({
  pid: z.int().check(z.positive()),
  sessionId: z.optional(z.string()),
  procStart: z.optional(z.union([z.string(), z.number()])),
  pidDomain: z.optional(z.string()),
});

interface Holder {
  /** Absent if the record cannot be read, so that any session may be open. */
  sessionId?: string;
  pid?: number;
  message: string;
}

/** Whether a pid in `pidDomain` means the same process here. On Linux it names a machine and a pid namespace. */
function isOwnPidDomain(pidDomain: string): boolean {
  if (process.platform !== "linux") return pidDomain.startsWith(process.platform);
  const machineId = readIfExists(() => fs.readFileSync("/etc/machine-id", "utf8").trim()) ?? "";
  return pidDomain === `linux:${machineId}:${fs.readlinkSync("/proc/self/ns/pid")}`;
}

function isRunning({ pid, procStart }: z.infer<typeof PROCESS_RECORD>, { procDirectory }: Environment): boolean {
  if (procDirectory === undefined) return isProcessAlive(pid);
  const fields = readIfExists(() => readStatFields(path.join(procDirectory, String(pid))));
  if (!fields || fields[0] === "Z") return false;
  // Another start time shows that the pid was reused. A value in another format shows nothing.
  return !/^\d+$/.test(String(procStart)) || String(procStart) === fields[19];
}

const createUnreadableHolder = (file: string): Holder => ({
  message: `${file} cannot be checked, so Claude Code may have this session open. If it is not running, delete that file.`,
});

function readHolder(file: string, environment: Environment): Holder | undefined {
  try {
    const record = readJson(file, PROCESS_RECORD);
    if (!record) return undefined;
    const { pid, sessionId, pidDomain } = record;
    if (pidDomain !== undefined && !isOwnPidDomain(pidDomain)) {
      const message = `Claude Code in a container or on another machine may have this session open. If not, delete ${file}.`;
      return { sessionId, pid, message };
    }
    const message = `Claude Code (pid ${pid}) ${sessionId ? "has" : "may have"} this session open. Quit it first.`;
    return isRunning(record, environment) ? { sessionId, pid, message } : undefined;
  } catch {
    return createUnreadableHolder(file);
  }
}

function readHolders(agentDirectory: string, environment: Environment): Holder[] {
  const directory = path.join(agentDirectory, "sessions");
  try {
    // The other files there are keys.
    const files = listPaths(directory).filter(file => /^\d+\.json$/.test(path.basename(file)));
    return files.flatMap(file => readHolder(file, environment) ?? []);
  } catch {
    return [{ message: `${directory} cannot be read, so Claude Code may have this session open.` }];
  }
}

export function readOpenSessions(agentDirectories: readonly string[], environment: Environment): OpenSessions {
  // Agent directories can share `projects` through a link, so the records of all of them count.
  const directories = new Set([...agentDirectories, ...getDirectories(environment)]);
  const holders = [...directories].flatMap(directory => readHolders(directory, environment));
  return {
    signature: JSON.stringify(holders),
    getSkipReason({ path: file, agentDirectory }, action): LiveSkipReason | undefined {
      if (holders.length === 0) return undefined;
      const names = path.relative(agentDirectory, file).split(path.sep);
      const isArchived = names[0] === ARCHIVE_DIRECTORY_NAME;
      if (isArchived && action !== "restore") return undefined;
      // The path of a subagent or an attachment has its session's id too.
      const ids = names.map(getSessionId);
      const holder = holders.find(({ sessionId }) => (sessionId ? ids.includes(sessionId) : !isArchived));
      return holder && { code: "live", message: holder.message, holder: { agent: "claude-code", pid: holder.pid } };
    },
  };
}
