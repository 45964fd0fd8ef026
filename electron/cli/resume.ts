import { spawn } from "node:child_process";
import { once } from "node:events";
import os from "node:os";
import { isatty } from "node:tty";
import { resolveSession } from "../core/app/find-sessions.ts";
import {
  findProgram,
  findResumeCommand,
  formatMissingProject,
  formatResumeCommand,
  getResumedSession,
  type ResumeCommand,
  requireResumeCommand,
} from "../core/app/resume.ts";
import type { Services } from "../core/app/services.ts";
import type { Session } from "../core/model/session.ts";
import { type CommonOptions, getDirectoryArguments, openServices } from "./context.ts";
import { printLine, printWarning } from "./output.ts";
import { type CommandResult, runCommand } from "./run-command.ts";

const MAX_PRINTED_COMMANDS = 20;
const FORWARDED_SIGNALS = ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP"] as const;

export function printResumeCommands({ plan, affected }: CommandResult, { environment }: Services): void {
  const paths = new Set(affected.map(file => file.path));
  const commands = plan.entries.flatMap(
    ({ path, session }) => (session && paths.has(path) && findResumeCommand(session, environment)) || [],
  );
  // A session with several files has an entry for each.
  const lines = [...new Set(commands.map(command => formatResumeCommand(command)))];
  if (lines.length === 0) return;
  printLine("\nTo resume:");
  for (const line of lines.slice(0, MAX_PRINTED_COMMANDS)) printLine(`  ${line}`);
  if (lines.length > MAX_PRINTED_COMMANDS) printLine("  For the others, use `ballast resume SESSION`.");
}

async function restoreSession({ path, activePath }: Session, services: Services): Promise<void> {
  const scope = { directories: [], selection: [path] };
  const { affected, files, errors } = await runCommand("restore", services, { apply: true }, scope);
  // The file at `activePath`, if any, could be another copy, with other turns.
  if (affected.length === 0 || errors.length > 0)
    throw new Error(`${path} was not restored. ${errors[0] ?? files[0]?.reason?.message}`);
  printWarning(`Restored ${activePath}`);
}

/** Checks what the agent needs before anything is restored. */
async function prepareResume(name: string, options: CommonOptions): Promise<ResumeCommand> {
  await using services = await openServices();
  const session = getResumedSession(await resolveSession(name, services, getDirectoryArguments(options)));
  const command = requireResumeCommand(session, services.environment);
  const [programName, ...args] = command.argv;
  const program = findProgram(programName, services.environment);
  const needsRestore = session.path !== session.activePath;
  const createError = (cause: string): Error =>
    new Error(
      `${cause} To resume it yourself, ${needsRestore ? "restore it and " : ""}run: ${formatResumeCommand(command)}`,
    );
  if (!command.directory) throw createError(formatMissingProject(session));
  if (!program) throw createError(`${programName} is not installed, or not on PATH.`);
  if (program.endsWith(".cmd")) throw createError(`${program} can only be started by a shell.`);
  if (needsRestore) await restoreSession(session, services);
  return { ...command, argv: [program, ...args] };
}

/** Ends this process as the agent ended: with its exit code, or by its signal. */
async function runAgent({ argv: [program, ...args], variables, directory }: ResumeCommand): Promise<void> {
  const env = { ...process.env, ...variables, PWD: directory };
  // A terminal sends these two to the agent itself, and a second SIGINT could make it quit.
  const isSentByTerminal = (signal: string): boolean => isatty(0) && ["SIGINT", "SIGQUIT"].includes(signal);
  for (const signal of FORWARDED_SIGNALS) process.on(signal, () => isSentByTerminal(signal) || agent.kill(signal));
  const agent = spawn(program, args, { cwd: directory, env, stdio: "inherit" });
  const [code, signal] = (await once(agent, "exit")) as [number | null, NodeJS.Signals];
  process.exitCode = code ?? 128 + os.constants.signals[signal];
  if (code !== null || !FORWARDED_SIGNALS.some(forwarded => forwarded === signal)) return;
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
}

export async function runResumeCommand(name: string, options: CommonOptions): Promise<void> {
  await runAgent(await prepareResume(name, options));
}
