// Measures what a scan only lists. Only the callers that show sizes run it.
import fs from "node:fs";
import path from "node:path";
import type { AgentId } from "../../../shared/agents.ts";
import type { FileProblem } from "../../../shared/sessions.ts";
import { AGENTS } from "../agents/registry.ts";
import { getRealPath, isDirectory } from "../files/paths.ts";
import type { Environment } from "../model/agent.ts";
import type { OtherFile } from "../model/session.ts";
import type { TaskRunner } from "../model/worker.ts";
import { getDefaultDirectories } from "./discovery.ts";
import type { measureTrees } from "./measure-trees.ts";
import type { ScanContext, ScannedStore } from "./scan.ts";
import { getDiskSize } from "./session.ts";

export type MeasuredFile = OtherFile & { size: number };

interface DirectoryUsage {
  path: string;
  agent: AgentId;
  size: number;
}

/** Each file is in one of `directories`, and in either a session or `otherFiles`. Both are sorted largest first. */
export interface Usage {
  directories: DirectoryUsage[];
  otherFiles: MeasuredFile[];
  /** The size of Ballast's data directory. */
  ownBytes: number;
  /** On the disk of the largest directory. Absent if it cannot be read. */
  freeBytes: number | undefined;
  failures: FileProblem[];
}

type UsageContext = Pick<ScanContext, "dataDirectory" | "environment" | "signal"> & {
  pool: TaskRunner<{ measureTrees: typeof measureTrees }>;
};

/** An agent's extra directories count if one of its default directories was scanned whole. */
function listExtraFiles({ roots }: ScannedStore, environment: Environment): OtherFile[] {
  const scanned = new Set(roots.flatMap(root => (root.parts ? [] : root.agentDirectory)));
  return [...new Set(roots.map(root => root.agent))]
    .filter(agent => AGENTS[agent].getDirectories(environment).some(known => scanned.has(getRealPath(known))))
    .flatMap(agent =>
      (AGENTS[agent].getExtraDirectories?.(environment) ?? [])
        .filter(extra => fs.existsSync(extra.path))
        .map((extra): OtherFile => {
          const realPath = getRealPath(extra.path);
          const agentDirectory = isDirectory(realPath) ? realPath : path.dirname(realPath);
          return { ...extra, type: "other", path: realPath, agent, agentDirectory };
        }),
    );
}

function sumDirectories(store: ScannedStore, otherFiles: MeasuredFile[], environment: Environment): DirectoryUsage[] {
  const directories = new Map<string, DirectoryUsage>();
  const addBytes = (
    { agent, agentDirectory: path }: Pick<OtherFile, "agent" | "agentDirectory">,
    size: number,
  ): void => {
    const directory = directories.get(path) ?? { path, agent, size: 0 };
    directory.size += size;
    directories.set(path, directory);
  };
  for (const directory of [...store.roots, ...store.directories]) addBytes(directory, 0);
  for (const session of store.sessions) addBytes(session, getDiskSize(session));
  for (const file of otherFiles) addBytes(file, file.size);
  // Two agents can share a layout, so only its transcripts show whose a copied directory is.
  const known = new Set(getDefaultDirectories(environment).map(getRealPath));
  for (const [path, sessions] of Map.groupBy(store.sessions, session => session.agentDirectory)) {
    const agents = [...new Set(sessions.flatMap(session => session.summary.agent ?? []))];
    const directory = directories.get(path);
    if (directory && agents.length === 1 && !known.has(path)) directory.agent = agents[0];
  }
  return [...directories.values()].sort((a, b) => b.size - a.size);
}

const readFreeBytes = (directory: string): Promise<number | undefined> =>
  fs.promises.statfs(directory).then(
    ({ bavail, bsize }) => bavail * bsize,
    () => undefined,
  );

export async function measureUsage(store: ScannedStore, context: UsageContext): Promise<Usage> {
  const { dataDirectory, environment, pool, signal } = context;
  const byPath = new Map([...listExtraFiles(store, environment), ...store.otherFiles].map(file => [file.path, file]));
  for (const session of store.sessions) for (const file of [session.path, ...session.attachments]) byPath.delete(file);
  // Longest first, so that a tree inside another one keeps its own bytes.
  const files = [...byPath.values()].sort((a, b) => b.path.length - a.path.length);
  const paths = [getRealPath(dataDirectory), ...files.map(file => file.path)];
  const { sizes, failures } = await pool.run("measureTrees", { paths, visited: store.visited }, { signal });
  const otherFiles = files.map((file, index) => ({ ...file, size: sizes[index + 1] })).sort((a, b) => b.size - a.size);
  const directories = sumDirectories(store, otherFiles, environment);
  const freeBytes = await readFreeBytes(directories[0]?.path ?? environment.homeDirectory);
  return { directories, otherFiles, ownBytes: sizes[0], freeBytes, failures };
}
