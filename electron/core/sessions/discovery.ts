import fs from "node:fs";
import path from "node:path";
import type { AgentId } from "../../../shared/agents.ts";
import { ARCHIVE_DIRECTORY_NAME } from "../agents/archive-paths.ts";
import { AGENT_IDS, AGENTS, findDirectoryAgent, getLooseFileAgent } from "../agents/registry.ts";
import { readIfExists } from "../files/errors.ts";
import { getAncestors, getRealPath, isDirectory, isInside } from "../files/paths.ts";
import type { DirectoryWalker, Environment } from "../model/agent.ts";
import type { AgentDirectory, ListedFile, NestedDirectory, OtherFile, SessionFiles } from "../model/session.ts";

export interface ScanRoot extends AgentDirectory {
  /** If only parts of the agent directory were named, those files and directories. */
  parts?: string[];
}

export const getDefaultDirectories = (environment: Environment): string[] =>
  AGENT_IDS.flatMap(agent => AGENTS[agent].getDirectories(environment));

/** Finds the agent directory that has `file` in its sessions directory or its archive. */
export function findEnclosingDirectory(file: string, environment: Environment): AgentDirectory | undefined {
  for (const directory of getAncestors(file)) {
    const [childName] = path.relative(directory, file).split(path.sep);
    const isCandidate = (agent: AgentId): boolean =>
      [AGENTS[agent].sessionsDirectoryName, AGENTS[agent].otherSessionsDirectoryName, ARCHIVE_DIRECTORY_NAME].includes(
        childName,
      );
    // An archive has the layout of an agent directory itself.
    if (!AGENT_IDS.some(isCandidate) || path.basename(directory) === ARCHIVE_DIRECTORY_NAME) continue;
    const agentDirectory = getRealPath(directory);
    const agent = findDirectoryAgent(agentDirectory, environment);
    if (agent && isCandidate(agent)) return { agent, agentDirectory };
  }
  return undefined;
}

/** The path as a scan reports it: links are resolved down to its agent directory, or else down to its parent. */
export function normalizePath(file: string, environment: Environment): string {
  const absolute = path.resolve(file);
  const enclosing = findEnclosingDirectory(absolute, environment)?.agentDirectory;
  const base =
    [...getAncestors(absolute)].findLast(parent => getRealPath(parent) === enclosing) ?? path.dirname(absolute);
  return path.join(getRealPath(base), path.relative(base, absolute));
}

function resolveRoot(directory: string, knownAgents: Map<string, AgentId>, environment: Environment): ScanRoot {
  const realPath = getRealPath(directory);
  const isArchive = path.basename(realPath) === ARCHIVE_DIRECTORY_NAME;
  const agent = isArchive ? undefined : findDirectoryAgent(realPath, environment);
  const enclosing = agent ? undefined : findEnclosingDirectory(path.resolve(directory), environment);
  if (enclosing) return { ...enclosing, parts: [normalizePath(directory, environment)] };
  const looseAgent = getLooseFileAgent(realPath, environment);
  if (fs.existsSync(realPath) && !isDirectory(realPath)) {
    return {
      agent: looseAgent,
      agentDirectory: getRealPath(path.dirname(directory)),
      parts: [normalizePath(directory, environment)],
    };
  }
  return { agent: knownAgents.get(realPath) ?? agent ?? looseAgent, agentDirectory: realPath };
}

/** Where two roots reach the same files, the one with the lower rank lists them. */
function getRank({ agent, agentDirectory }: AgentDirectory): number {
  const sessions = path.join(agentDirectory, AGENTS[agent].sessionsDirectoryName);
  return !isDirectory(sessions) ? 2 : getRealPath(sessions) === sessions ? 0 : 1;
}

function mayExist(directory: string): boolean {
  try {
    return readIfExists(() => fs.statSync(directory)) !== undefined;
  } catch {
    return true; // The listing reports the failure.
  }
}

/**
 * Maps directories to the agent directories to list. A directory inside an agent directory is listed with it, so that
 * its files keep their parents, their archive and their locks.
 */
export function resolveRoots(directories: readonly string[], environment: Environment): ScanRoot[] {
  const knownAgents = new Map(
    AGENT_IDS.flatMap(agent =>
      AGENTS[agent].getDirectories(environment).map(known => [getRealPath(known), agent] as const),
    ),
  );
  const roots = [...new Set(directories)].map(directory => resolveRoot(directory, knownAgents, environment));
  return [...Map.groupBy(roots, root => root.agentDirectory).values()]
    .map(group => {
      const isPartial = group.every(root => root.parts);
      return { ...group[0], parts: isPartial ? group.flatMap(root => root.parts ?? []) : undefined };
    })
    .filter(root => mayExist(root.agentDirectory))
    .sort((a, b) => getRank(a) - getRank(b) || a.agentDirectory.length - b.agentDirectory.length);
}

/** A file among a session's attachments belongs to that session. */
function findLooseSession(file: SessionFiles | OtherFile, walker: DirectoryWalker): SessionFiles | undefined {
  if (file.type === "session" && (file.parent || file.attachments.length > 0)) return undefined;
  return AGENT_IDS.map(agent => (agent === file.agent ? undefined : AGENTS[agent].readLooseFile?.(file, walker))).find(
    Boolean,
  );
}

/** Lists a root's files, and those of the agent directories inside it. */
export function* listRoot(
  { agent, agentDirectory }: AgentDirectory,
  walker: DirectoryWalker,
  environment: Environment,
): Generator<Exclude<ListedFile, NestedDirectory>> {
  for (const file of AGENTS[agent].listFiles({ agent, agentDirectory }, walker, environment)) {
    if (file?.type !== "directory") yield file && (findLooseSession(file, walker) ?? file);
    else {
      const nestedAgent = findDirectoryAgent(file.path, environment);
      if (nestedAgent) yield* listRoot({ agent: nestedAgent, agentDirectory: file.path }, walker, environment);
    }
  }
}

export const isInRoot = ({ parts }: ScanRoot, ...paths: string[]): boolean =>
  !parts || parts.some(part => paths.some(file => file === part || isInside(part, file)));
