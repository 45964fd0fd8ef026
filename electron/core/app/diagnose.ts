// What `ballast doctor` reports. It only reads: it acquires no lock, and writes no index.

import { exec } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { AGENT_LABELS, type AgentId } from "../../../shared/agents.ts";
import { formatBytes, formatQuantity, getErrorMessage } from "../../../shared/format.ts";
import { EXPIRY_WARNING_DAYS } from "../../../shared/overview.ts";
import { describeScheduleFailure, type Schedule } from "../../../shared/schedule.ts";
import type { FileProblem } from "../../../shared/sessions.ts";
import { listProcesses } from "../agents/processes.ts";
import { AGENT_IDS, AGENTS } from "../agents/registry.ts";
import { toSkipReason } from "../files/errors.ts";
import { FileWalker } from "../files/file-walker.ts";
import { findExistingPath } from "../files/paths.ts";
import { readLockHolder } from "../files/pid-lock.ts";
import { getFreeBytes } from "../files/temp-file.ts";
import type { Environment } from "../model/agent.ts";
import type { AgentDirectory, SessionFiles } from "../model/session.ts";
import { isInRoot, listRoot, resolveRoots } from "../sessions/discovery.ts";
import { findExpiry } from "./expiry.ts";
import { getSchedule } from "./schedule/schedule.ts";
import { getConfigPath } from "./schedule/schedule-files.ts";
import type { Services } from "./services.ts";

const VERSION_TIMEOUT_MS = 10_000;
const LOW_SPACE_BYTES = 1e9;

export interface AgentReport {
  agent: AgentId;
  /** Absent if its program is not on PATH, or prints no version. */
  version: string | undefined;
  directories: { path: string; sessionCount: number }[];
  pids: number[];
}

export interface Diagnosis {
  agents: AgentReport[];
  schedule: Schedule;
  problems: FileProblem[];
}

interface DirectoryListing extends AgentDirectory {
  /** Without subagents. */
  sessions: SessionFiles[];
  lockFiles: string[];
}

/** Runs in an empty home directory, because some agents write files on every start. */
async function readVersion(program: string, { variables }: Environment): Promise<string | undefined> {
  try {
    await using home = await fs.promises.mkdtempDisposable(path.join(os.tmpdir(), "ballast-"));
    const env = { PATH: variables.PATH, HOME: home.path, USERPROFILE: home.path, TMPDIR: home.path };
    // Through a shell, since npm installs batch files on Windows.
    const { stdout } = await promisify(exec)(`${program} --version`, {
      env,
      cwd: home.path,
      timeout: VERSION_TIMEOUT_MS,
    });
    return /\d+\.\d+\.\d+[\w.+-]*/.exec(stdout)?.[0];
  } catch {
    return undefined;
  }
}

function listDirectories(services: Services, walker: FileWalker): DirectoryListing[] {
  const listings = new Map<string, DirectoryListing>();
  const getListing = ({ agent, agentDirectory }: AgentDirectory): DirectoryListing => {
    const listing = listings.get(agentDirectory) ?? { agent, agentDirectory, sessions: [], lockFiles: [] };
    listings.set(agentDirectory, listing);
    return listing;
  };
  for (const root of resolveRoots(services.listDirectories(), services.environment)) {
    getListing(root);
    for (const file of listRoot(root, walker, services.environment)) {
      if (!file || !isInRoot(root, file.path)) continue;
      if (file.type === "session" && !file.parent) getListing(file).sessions.push(file);
      if (file.type === "other" && file.kind === "lock") getListing(file).lockFiles.push(file.path);
    }
  }
  return [...listings.values()];
}

async function reportAgent(agent: AgentId, all: DirectoryListing[], environment: Environment): Promise<AgentReport> {
  const { programName = agent, findOpenSessions, losslessAction } = AGENTS[agent];
  const listings = all.filter(listing => listing.agent === agent);
  const agentDirectories = listings.map(listing => listing.agentDirectory);
  const [version, open, processes] = await Promise.all([
    readVersion(programName, environment),
    findOpenSessions(agentDirectories, environment),
    listProcesses(new RegExp(`^${programName}$`), environment).catch(() => []),
  ]);
  // An agent that runs under node or bun has that process name, and is found through the sessions that it has open.
  const holders = listings
    .flatMap(listing => listing.sessions)
    .map(session => open.getSkipReason(session, losslessAction)?.holder)
    .filter(holder => holder?.agent === agent);
  return {
    agent,
    version,
    directories: listings.map(({ agentDirectory, sessions }) => ({
      path: agentDirectory,
      sessionCount: sessions.length,
    })),
    pids: [...new Set([...processes, ...holders].flatMap(info => info?.pid ?? []))],
  };
}

function checkLock(file: string): string | undefined {
  // Directories and empty files have no pid. Their holders appear as processes.
  const stat = fs.statSync(file, { throwIfNoEntry: false });
  const holder = stat?.isFile() && stat.size > 0 ? readLockHolder(file) : undefined;
  if (!holder) return undefined;
  return holder.isStale
    ? `This lock is stale: ${holder.name} has ended. The next run removes it.`
    : `This lock is held by ${holder.name}. A run skips the sessions that it covers.`;
}

function checkExpiry(listing: DirectoryListing, services: Services): string | undefined {
  const expiry = findExpiry(listing, listing.sessions, services.environment);
  if (!expiry) return undefined;
  const { agent, retentionDays, sessionCount } = expiry;
  return `${AGENT_LABELS[agent]} deletes sessions that are idle for ${formatQuantity(retentionDays, "day")}, which ${formatQuantity(sessionCount, "session")} will be within ${EXPIRY_WARNING_DAYS} days. \`ballast clean --back-up-expiring --apply\` keeps a copy.`;
}

function checkWritable(directory: string): undefined {
  fs.accessSync(directory, fs.constants.R_OK | fs.constants.W_OK);
}

function checkFreeSpace(directory: string): string | undefined {
  const freeBytes = getFreeBytes(directory);
  return freeBytes < LOW_SPACE_BYTES ? `Only ${formatBytes(freeBytes)} is free on its disk.` : undefined;
}

/** A check that throws is itself a problem with `file`. */
function runCheck(file: string, check: (file: string) => string | undefined): FileProblem[] {
  try {
    const message = check(file);
    return message ? [{ path: file, message }] : [];
  } catch (error) {
    return [{ path: file, message: toSkipReason(error).message }];
  }
}

export async function runDiagnostics(services: Services): Promise<Diagnosis> {
  const { dataDirectory, environment, settings } = services;
  const walker = new FileWalker();
  const listings = listDirectories(services, walker);
  const [agents, schedule, processListError] = await Promise.all([
    Promise.all(AGENT_IDS.map(agent => reportAgent(agent, listings, environment))),
    getSchedule(dataDirectory),
    listProcesses(/^$/, environment).then(() => undefined, getErrorMessage),
  ]);
  const directories = [dataDirectory, ...listings.map(listing => listing.agentDirectory)].map(findExistingPath);
  const directoryPerDevice = new Map(directories.map(directory => [fs.statSync(directory).dev, directory])).values();
  const problems = [
    ...(settings.problem ? [settings.problem] : []),
    ...settings
      .get()
      .directories.flatMap(directory => (fs.existsSync(directory) ? [] : runCheck(directory, checkWritable))),
    ...walker.failures,
    ...directories.flatMap(directory => runCheck(directory, checkWritable)),
    ...directoryPerDevice.flatMap(directory => runCheck(directory, checkFreeSpace)),
    ...listings.flatMap(listing => listing.lockFiles).flatMap(file => runCheck(file, checkLock)),
    ...listings.flatMap(listing => runCheck(listing.agentDirectory, () => checkExpiry(listing, services))),
    ...runCheck(getConfigPath(dataDirectory), () => describeScheduleFailure(schedule)),
    ...runCheck(
      environment.procDirectory ?? "ps",
      () => processListError && `The process list cannot be read, so sessions count as open: ${processListError}`,
    ),
  ];
  return { agents, schedule, problems };
}
