import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { getErrorCode } from "../files/errors.ts";
import { yieldToEventLoop } from "../files/event-loop.ts";
import { bindFunction } from "../files/native.ts";
import { listPaths } from "../files/paths.ts";
import { getBootTimeMs } from "../files/pid-lock.ts";
import type { Environment } from "../model/agent.ts";

export interface ProcessInfo {
  pid: number;
  /** Without `.exe`. */
  name: string;
  /** The arguments after the program; absent if they cannot be read. */
  args: string[] | undefined;
  startTimeMs?: number;
  sessionLeaderPid?: number;
}

/** The unit of a start time in `/proc`, on every Linux architecture in use. */
const CLOCK_TICK_MS = 10;

const runProgram = promisify(execFile);
const getsid = bindFunction("int getsid(int pid)");

/** Root can change anyone's transcripts, so all users' processes count for it. */
const isOwnUid = (uid: number | undefined): boolean => uid === undefined || [0, uid].includes(process.getuid?.() ?? 0);

/** Returns `undefined` if the process has exited, or is another user's and hidden. */
function readIfVisible<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (["ENOENT", "ESRCH", "EACCES", "EPERM"].includes(getErrorCode(error) ?? "")) return undefined;
    throw error;
  }
}

/** Returns the fields of proc_pid_stat(5) from field 3 on. `directory` is a process's directory in `/proc`. */
export function readStatFields(directory: string): string[] {
  const stat = fs.readFileSync(path.join(directory, "stat"), "utf8");
  return stat.slice(stat.lastIndexOf(")") + 2).split(" ");
}

function readProcEntry(directory: string, names: RegExp): ProcessInfo | undefined {
  const readEntry = (name: string): string => fs.readFileSync(path.join(directory, name), "utf8");
  const name = readEntry("comm").slice(0, -1);
  if (!names.test(name) || !isOwnUid(Number(/^Uid:\s+(\d+)/m.exec(readEntry("status"))?.[1]))) return undefined;
  const fields = readStatFields(directory);
  if (fields[0] === "Z") return undefined;
  return {
    pid: Number(path.basename(directory)),
    name,
    args: readEntry("cmdline").split("\0").slice(1),
    startTimeMs: getBootTimeMs() + Number(fields[19]) * CLOCK_TICK_MS,
    sessionLeaderPid: Number(fields[3]),
  };
}

/** Parses `Win32_Process` objects. Arguments are split at spaces outside double quotes. */
export function parseWindowsProcesses(json: string): ProcessInfo[] {
  const rows: { ProcessId: number; Name: string; CommandLine: string | null }[] = JSON.parse(json);
  return rows.map(({ ProcessId, Name, CommandLine }) => ({
    pid: ProcessId,
    name: Name.replace(/\.exe$/i, ""),
    args: CommandLine?.match(/(?:"[^"]*"|[^\s"])+/g)
      ?.map(argument => argument.replaceAll('"', ""))
      .slice(1),
  }));
}

async function listWindowsProcesses(): Promise<ProcessInfo[]> {
  const script =
    "[Console]::OutputEncoding = [Text.UTF8Encoding]::new(); " +
    "ConvertTo-Json @(Get-CimInstance Win32_Process | Select-Object ProcessId, Name, CommandLine)";
  const options = { windowsHide: true, maxBuffer: Number.POSITIVE_INFINITY };
  return parseWindowsProcesses(
    (await runProgram("powershell.exe", ["-NoProfile", "-Command", script], options)).stdout,
  );
}

async function listUnixProcesses(): Promise<ProcessInfo[]> {
  const { default: psList } = await import("ps-list");
  return (await psList())
    .filter(({ uid, cmd }) => isOwnUid(uid) && !cmd?.endsWith("<defunct>"))
    .map(({ pid, name, cmd, startTime }) => ({
      pid,
      name: path.basename(name),
      args: cmd?.split(" ").slice(1),
      startTimeMs: startTime?.getTime(),
      sessionLeaderPid: getsid(pid),
    }));
}

/** Lists this user's processes whose name matches `names`, without zombies. */
export async function listProcesses(names: RegExp, { procDirectory }: Environment): Promise<ProcessInfo[]> {
  if (procDirectory === undefined) {
    const processes = await (process.platform === "win32" ? listWindowsProcesses() : listUnixProcesses());
    return processes.filter(({ name }) => names.test(name));
  }
  // Reading /proc is fast enough to repeat before each batch, and needs no `ps`, which containers often lack.
  return fs
    .readdirSync(procDirectory)
    .filter(name => /^\d+$/.test(name))
    .flatMap(pid => readIfVisible(() => readProcEntry(path.join(procDirectory, pid), names)) ?? []);
}

interface OpenFile {
  /** The real path in the process's own mount namespace. */
  name: string;
  /** A path at which this process reaches the same file. */
  link: string;
}

const readDescriptors = (processDirectory: string): OpenFile[] =>
  listPaths(path.join(processDirectory, "fd")).flatMap(
    link => readIfVisible(() => ({ name: fs.readlinkSync(link), link })) ?? [],
  );

const parseLsofNames = (output: string): string[] => output.match(/(?<=^n).+/gm) ?? [];

/** The real paths of the files that a process has open. Throws if they cannot be read. */
export async function listOpenFiles(pid: number, { procDirectory }: Environment): Promise<string[]> {
  if (procDirectory !== undefined)
    return readDescriptors(path.join(procDirectory, String(pid))).map(({ name }) => name);
  const { stdout } = await runProgram("lsof", ["-w", "-n", "-P", "-Fn", "-p", String(pid)]);
  return parseLsofNames(stdout);
}

/** Identifies a file under any of its paths, such as the one that it has in a container. */
export function readInodeKey(file: string): string | undefined {
  const stat = readIfVisible(() => fs.statSync(file, { bigint: true }));
  return stat && `${stat.dev}:${stat.ino}`;
}

export interface FileHolder {
  pid: number;
  baseName: string;
  inodeKey: string | undefined;
}

/** Finds the files whose paths match `pattern` that other processes have open. On Windows it finds none. */
export async function findFileHolders(pattern: RegExp, { procDirectory }: Environment): Promise<FileHolder[]> {
  const holders: FileHolder[] = [];
  const addFiles = (pid: number, files: OpenFile[]): void => {
    for (const { name, link } of pid === process.pid ? [] : files)
      if (pattern.test(name)) holders.push({ pid, baseName: path.basename(name), inodeKey: readInodeKey(link) });
  };
  if (procDirectory !== undefined) {
    for (const pid of fs.readdirSync(procDirectory).map(Number).filter(Number.isInteger)) {
      addFiles(pid, readIfVisible(() => readDescriptors(path.join(procDirectory, String(pid)))) ?? []);
      await yieldToEventLoop();
    }
  } else if (process.platform !== "win32") {
    const options = { maxBuffer: Number.POSITIVE_INFINITY };
    const { stdout } = await runProgram("lsof", ["-w", "-n", "-P", "-Fn", "-d", "0-99999"], options);
    for (const section of stdout.split(/^p/m))
      addFiles(
        Number.parseInt(section, 10),
        parseLsofNames(section).map(name => ({ name, link: name })),
      );
  }
  return holders;
}
