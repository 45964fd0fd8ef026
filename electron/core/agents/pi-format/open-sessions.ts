// Which transcripts a running omp or pi may have open. docs/safety.md explains these rules.
import fs from "node:fs";
import path from "node:path";
import type { ActionKind } from "../../../../shared/runs.ts";
import { readIfExists } from "../../files/errors.ts";
import { getRealPath, isInside, listPaths } from "../../files/paths.ts";
import { isProcessAlive, predatesBoot } from "../../files/pid-lock.ts";
import type { Environment, LiveSkipReason, OpenSessions } from "../../model/agent.ts";
import type { SessionLocation } from "../../model/session.ts";
import { getArtifactDirectory } from "../archive-paths.ts";
import { listOpenFiles, listProcesses, type ProcessInfo } from "../processes.ts";
import { getStateDirectories } from "./locations.ts";
import type { RuleSet } from "./rule-set.ts";

/** Node names its main thread, and `/proc` shows that name for the process. */
const RUNTIME_NAMES = /^(bun|node|(node-)?MainThread)$/;
const PROCESS_NAMES = new RegExp(`^(omp|pi|pi-rpc)$|${RUNTIME_NAMES.source}`);
const OMP_SCRIPT = /(^|[\\/])omp$|@oh-my-pi[\\/]pi-coding-agent[\\/]|oh-my-pi[\\/]packages[\\/]coding-agent[\\/]/;
const PI_SCRIPT = /(^|[\\/])pi(-rpc)?$|@(earendil-works|mariozechner)[\\/]pi-coding-agent[\\/]/;

export function identifyAgent({ name, args }: ProcessInfo): RuleSet | undefined {
  if (name === "pi" || name === "pi-rpc") return "pi";
  if (name !== "omp" && !RUNTIME_NAMES.test(name)) return undefined;
  // A bun whose arguments cannot be read may be running omp.
  if (!args) return name === "omp" || name === "bun" ? "omp" : undefined;
  const scriptIndex = args.findIndex((argument, index) => (name === "bun" || index === 0) && OMP_SCRIPT.test(argument));
  if (name !== "omp" && scriptIndex < 0) {
    return PI_SCRIPT.test(args.find(argument => !/^(-|run$)/.test(argument)) ?? "") ? "pi" : undefined;
  }
  const [command = "", subcommand] = args.slice(scriptIndex + 1);
  const isDaemon =
    command === "daemon" || command.startsWith("__omp_worker_") || (command === "lsp" && subcommand === "mux");
  return isDaemon ? undefined : "omp";
}

/** The pids that omp 18 registers with its daemon. */
function readClientPids(agentDirectories: readonly string[], environment: Environment): number[] {
  return getStateDirectories(path.join("run", "daemons"), agentDirectories, environment)
    .flatMap(listPaths)
    .flatMap(daemon => listPaths(path.join(daemon, "clients")))
    .filter(file => file.endsWith(".json") && !predatesBoot(readIfExists(() => fs.statSync(file).mtimeMs) ?? 0))
    .map(file => Number(/"pid"\s*:\s*(\d+)/.exec(readIfExists(() => fs.readFileSync(file, "utf8")) ?? "")?.[1]))
    .filter(pid => pid > 0 && isProcessAlive(pid));
}

/** The sessions that omp 19 has opened in this process's terminal since the process started. None for omp 18. */
function readTerminalSessions({ sessionLeaderPid, startTimeMs }: ProcessInfo, terminalFiles: string[]): string[] {
  if (startTimeMs === undefined) return [];
  return terminalFiles
    .filter(
      file => path.basename(file).startsWith(`term-${sessionLeaderPid}_`) && fs.statSync(file).mtimeMs >= startTimeMs,
    )
    .map(file => fs.readFileSync(file, "utf8").split("\n"))
    .flatMap(([workingDirectory, session]) => (session ? getRealPath(path.resolve(workingDirectory, session)) : []));
}

interface LiveProcesses {
  /** An omp that could have any transcript open. It has no pid if the processes could not be checked. */
  omp18?: { pid?: number };
  omp19: { pid: number; startTimeMs: number; transcripts: string[] }[];
  piPid?: number;
}

async function findLiveProcesses(
  agentDirectories: readonly string[],
  environment: Environment,
): Promise<LiveProcesses> {
  const { omp = [], pi = [] } = Object.groupBy(
    await listProcesses(PROCESS_NAMES, environment),
    info => identifyAgent(info) ?? "none",
  );
  const [clientPid] = readClientPids(agentDirectories, environment);
  const live: LiveProcesses = { omp18: clientPid ? { pid: clientPid } : undefined, omp19: [], piPid: pi[0]?.pid };
  if (omp.length === 0 || clientPid) return live;
  const terminalFiles = getStateDirectories("terminal-sessions", agentDirectories, environment).flatMap(listPaths);
  for (const info of omp) {
    const { pid, startTimeMs = 0 } = info;
    const named = readTerminalSessions(info, terminalFiles);
    if (named.length === 0) return { ...live, omp18: { pid } };
    const opened = (await listOpenFiles(pid, environment)).filter(file => file.endsWith(".jsonl"));
    live.omp19.push({ pid, startTimeMs, transcripts: [...named, ...opened] });
  }
  return live;
}

function createLiveReason(agent: RuleSet, pid: number | undefined): LiveSkipReason {
  const message = pid
    ? `${agent} is running (pid ${pid}) and may have this session open. Quit it first.`
    : "Ballast cannot read which programs are running, so omp may have this session open.";
  return { code: "live", message, holder: { agent, pid } };
}

function findOmp19Holder({ omp19 }: LiveProcesses, file: string): number | undefined {
  if (omp19.length === 0) return undefined;
  const realPath = getRealPath(file);
  // A session and its subagents are open together.
  const isRelated = (open: string): boolean =>
    open === realPath ||
    isInside(getArtifactDirectory(open), realPath) ||
    isInside(getArtifactDirectory(realPath), open);
  const mtimeMs = fs.existsSync(realPath) ? fs.statSync(realPath).mtimeMs : 0;
  return omp19.find(({ startTimeMs, transcripts }) => mtimeMs >= startTimeMs || transcripts.some(isRelated))?.pid;
}

function getSkipReason(live: LiveProcesses, session: SessionLocation, action: ActionKind): LiveSkipReason | undefined {
  // No agent opens a compressed transcript, and a restore only adds files.
  if (session.member || /\.(gz|zst)$/.test(session.path) || action === "restore") return undefined;
  if (live.omp18) return createLiveReason("omp", live.omp18.pid);
  // Any omp can start to use a blob or a copy of a session at any time.
  const ompPid = action === "delete" ? live.omp19[0]?.pid : findOmp19Holder(live, session.path);
  if (ompPid) return createLiveReason("omp", ompPid);
  // pi appends by path, so it follows a swap. After a removal it would create a file without a header.
  const isRemoval = action !== "strip" && action !== "undo";
  return isRemoval && session.agent === "pi" && live.piPid ? createLiveReason("pi", live.piPid) : undefined;
}

export async function findOpenSessions(
  agentDirectories: readonly string[],
  environment: Environment,
): Promise<OpenSessions & { isOmpRunning: boolean }> {
  const live = await findLiveProcesses(agentDirectories, environment).catch(
    (): LiveProcesses => ({ omp18: {}, omp19: [] }),
  );
  return {
    // A start time is derived from the uptime, and varies slightly between two reads.
    signature: JSON.stringify(live, (key, value) => (key === "startTimeMs" ? undefined : value)),
    isOmpRunning: live.omp18 !== undefined || live.omp19.length > 0,
    getSkipReason: (session, action) => getSkipReason(live, session, action),
  };
}
