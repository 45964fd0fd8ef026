import fs from "node:fs";
import path from "node:path";
import { CONTROL_CHARACTER } from "../../../shared/format.ts";
import { AGENTS } from "../agents/registry.ts";
import { isDirectory } from "../files/paths.ts";
import type { Environment } from "../model/agent.ts";
import type { Session } from "../model/session.ts";
import { getRootSession } from "../sessions/session.ts";

export interface ResumeCommand {
  argv: string[];
  variables: Record<string, string>;
  /** The project. Absent if it no longer exists. */
  directory: string | undefined;
}

/** A subagent is resumed through the session that started it. A fork is resumed itself. */
export function getResumedSession(session: Session): Session {
  const root = getRootSession(session);
  return root.summary.isSpawned && root.origin ? getResumedSession(root.origin) : root;
}

/** The command that resumes `session`. `undefined` if no agent may open it. */
export function findResumeCommand(session: Session, environment: Environment): ResumeCommand | undefined {
  const root = getResumedSession(session);
  const { agent, project } = root.summary;
  const argv = agent ? AGENTS[agent].getResumeCommand(root) : [];
  if (!agent || argv.length === 0) return undefined;
  const directory = path.isAbsolute(project) && isDirectory(project) ? project : undefined;
  return { argv, variables: AGENTS[agent].getResumeVariables(root, environment), directory };
}

export function requireResumeCommand(session: Session, environment: Environment): ResumeCommand {
  const command = findResumeCommand(session, environment);
  if (command) return command;
  const { path: file, summary } = getResumedSession(session);
  const cause = summary.agent ? "It is not in a directory that its agent uses." : summary.skipReason?.message;
  throw new Error(`${file} cannot be resumed. ${cause ?? "It is not a transcript."}`);
}

export function formatMissingProject(session: Session): string {
  const { project } = getResumedSession(session).summary;
  return project ? `The project directory ${project} does not exist.` : "The session names no project directory.";
}

function isExecutable(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

/** Searches PATH, without its relative entries, which would let a project supply the program. */
export function findProgram(name: string, { variables }: Environment): string | undefined {
  const extensions = process.platform === "win32" ? [".exe", ".cmd"] : [""];
  return (variables.PATH ?? variables.Path ?? "")
    .split(path.delimiter)
    .filter(directory => path.isAbsolute(directory))
    .flatMap(directory => extensions.map(extension => path.join(directory, name + extension)))
    .find(isExecutable);
}

const POSIX_SEPARATOR = new RegExp(`(['\\\\]|${CONTROL_CHARACTER.source})`, "u");
const POWERSHELL_SPECIAL = new RegExp(`[\`$"\u201c-\u201e]|(${CONTROL_CHARACTER.source})`, "gu");

/** Quotes and backslashes are written outside the single quotes, where fish reads them as the POSIX shells do. */
function quoteForPosix(word: string): string {
  if (/^[\w/.-][\w/.:,+@=-]*$/.test(word)) return word;
  const quotePart = (part: string, index: number): string => {
    if (index % 2 === 0) return part && `'${part}'`;
    if (!CONTROL_CHARACTER.test(part)) return `\\${part}`;
    return `$'${Buffer.from(part).toString("hex").replace(/../g, "\\x$&")}'`;
  };
  return word.split(POSIX_SEPARATOR).map(quotePart).join("") || "''";
}

function quoteForPowerShell(word: string): string {
  const escapeCharacter = (character: string, control?: string): string =>
    control ? `$([char]${control.charCodeAt(0)})` : `\`${character}`;
  return `"${word.replace(POWERSHELL_SPECIAL, escapeCharacter)}"`;
}

/** One line to paste into a terminal: for PowerShell on Windows, and for bash or zsh elsewhere. */
export function formatResumeCommand(
  { argv, variables, directory }: ResumeCommand,
  platform = process.platform,
): string {
  if (platform === "win32") {
    const statements = [
      ...(directory ? [`Set-Location -LiteralPath ${quoteForPowerShell(directory)} -ErrorAction Stop`] : []),
      ...Object.entries(variables).map(([name, value]) => `$env:${name} = ${quoteForPowerShell(value)}`),
      `& ${argv.map(quoteForPowerShell).join(" ")}`,
    ];
    return statements.join("; ");
  }
  const assignments = Object.entries(variables).map(([name, value]) => `${name}=${quoteForPosix(value)}`);
  const words = [...assignments, ...argv.map(quoteForPosix)];
  return [...(directory ? ["cd", quoteForPosix(directory), "&&"] : []), ...words].join(" ");
}

/** The text to copy for `session`, and a warning for each missing prerequisite. */
export function describeResume(session: Session, environment: Environment): { text: string; warning?: string } {
  const command = requireResumeCommand(session, environment);
  const [program] = command.argv;
  const warnings = [
    ...(command.directory ? [] : [formatMissingProject(session)]),
    ...(findProgram(program, environment) ? [] : [`Ballast did not find ${program} on its PATH.`]),
  ];
  return { text: formatResumeCommand(command), warning: warnings.join(" ") || undefined };
}
