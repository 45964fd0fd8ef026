import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import writeFileAtomic from "write-file-atomic";
import { getErrorCode } from "../../../files/errors.ts";

const PROGRAM_TIMEOUT_MS = 30_000;

export interface SchedulerEntry {
  /** Unique to one data directory. */
  name: string;
  command: string[];
  /** The variables that were set at installation. They locate the entry's files. */
  variables: Record<string, string>;
}

/** A system scheduler. An entry runs its command at the start of each hour, at low priority. */
export interface Scheduler {
  isAvailable(): Promise<boolean>;
  isInstalled(entry: SchedulerEntry): Promise<boolean>;
  /** Replaces an entry of the same name. */
  install(entry: SchedulerEntry): Promise<void>;
  /** Succeeds if there is no such entry. */
  uninstall(entry: SchedulerEntry): Promise<void>;
}

/** Returns stdout. A failure has the exit code or errno name as `code`, and stderr in its message. */
export function runProgram(program: string, args: string[], input?: Buffer): Promise<Buffer> {
  // The C locale, because `crontab -l` reports a missing crontab only in its message.
  const env = { ...process.env, LC_ALL: "C" };
  const options = { env, encoding: "buffer", timeout: PROGRAM_TIMEOUT_MS, windowsHide: true } as const;
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      const cause = stderr.toString().trim() || `it ended with ${error.code ?? error.signal}`;
      reject(Object.assign(new Error(`\`${program} ${args.join(" ")}\` failed: ${cause}`), { code: error.code }));
    });
    // The exit code reports a program that did not read its input.
    child.stdin?.on("error", () => {}).end(input);
  });
}

export const checkSuccess = (result: Promise<unknown>): Promise<boolean> =>
  result.then(
    () => true,
    () => false,
  );

/** Whether the program behind `result` exists, whatever its exit code. */
export const checkProgramExists = (result: Promise<unknown>): Promise<boolean> =>
  result.then(
    () => true,
    error => getErrorCode(error) !== "ENOENT",
  );

export function writeEntryFile(file: string, content: string): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  writeFileAtomic.sync(file, content, { mode: 0o644 });
}

export const escapeXml = (text: string): string => text.replace(/[<>&]/g, character => `&#${character.charCodeAt(0)};`);
