#!/usr/bin/env node
// Each command is loaded when it is called, so that `--help` and small jobs start quickly.
import fs from "node:fs";
import { Argument, Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { version } from "../../package.json";
import { getErrorMessage } from "../../shared/format.ts";
import { cacheCompiledCode } from "../core/files/compile-cache.ts";
import { printJson, printWarning } from "./output.ts";

cacheCompiledCode();

const USAGE_ERROR_EXIT_CODE = 2;

const SESSION_HELP = "a path, the agent's id for a session, or a unique prefix of that id";

function parseAmount(text: string): number {
  if (!/^\d+(\.\d+)?$/.test(text)) throw new InvalidArgumentError("Give a number, 0 or more.");
  return Number(text);
}

function parseCount(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError("Give a whole number, 0 or more.");
  return Number(text);
}

const appendValue = (value: string, previous: string[] = []): string[] => [...previous, value];

function appendDirectory(directory: string, previous?: string[]): string[] {
  if (fs.existsSync(directory) && fs.statSync(directory).isDirectory()) return appendValue(directory, previous);
  throw new InvalidArgumentError("There is no such directory.");
}

const createAgentDirOption = (): Option =>
  new Option("--agent-dir <dir>", "an agent directory or any directory of transcripts; repeatable").argParser(
    appendDirectory,
  );
const createApplyOption = (): Option =>
  new Option("--apply", "make the changes; without it, only say what would happen");

const program = new Command("ballast")
  .description("Gives back the disk space that coding agents' sessions take. With no command, opens the app.")
  .version(version)
  .exitOverride()
  .configureOutput({ outputError: text => printWarning(text.trimEnd().replaceAll("\n", " ")) });

/** Adds a command that changes the sessions that it is passed, or by default those that the rules select. */
const addActionCommand = (name: string, description: string, { requiresSessions = false } = {}): Command =>
  program
    .command(name)
    .description(description)
    .argument(
      requiresSessions ? "<sessions...>" : "[sessions...]",
      requiresSessions ? SESSION_HELP : `${SESSION_HELP} (default: all that the rules allow)`,
    )
    .addOption(createAgentDirOption())
    .addOption(createApplyOption());

program
  .command("scan")
  .description("show where the bytes are, and what a strip and an archive would free")
  .addOption(createAgentDirOption())
  .option("--or-samples", "scan sample data if no sessions are found")
  .action(async options => (await import("./scan.ts")).runScanCommand(options));

program
  .command("clean")
  .description("free up space without loss: compress or archive the idle sessions of every agent")
  .addOption(createAgentDirOption())
  .addOption(createApplyOption())
  .option("--strip", "also strip the idle sessions that stay")
  .option("--delete-stale", "also delete the files that no session needs")
  .option("--back-up-expiring", "also archive a copy of the sessions that their agent is about to delete")
  .option("--no-undo", "keep no undo data for --strip and --delete-stale: frees the space at once, and is final")
  .action(async options => (await import("./clean.ts")).runCleanCommand(options));

addActionCommand("strip", "remove provider replay data from idle transcripts")
  .option("--strip-after-days <days>", "how long a transcript must be idle (default: the setting, 30)", parseAmount)
  .option("--min-bytes <bytes>", "skip a file that would free less (default: 4096)", parseCount)
  .option("--no-undo", "keep no undo data: frees the space at once, and is final")
  .action(async (sessions, options) => (await import("./strip.ts")).runStripCommand(sessions, options));

program
  .command("undo")
  .description("reverse a run")
  .argument("[run]", "the run to undo (default: the latest that freed space)")
  .option("--file <session>", "only this session; repeatable", appendValue)
  .addOption(new Option("--free", "delete the undo data instead: of that run, or all of it").conflicts("file"))
  .addOption(createApplyOption())
  .action(async (run, options) => (await import("./undo.ts")).runUndoCommand(run, options));

addActionCommand("compress", "compress idle Codex sessions in place; they stay in its picker")
  .option("--idle-days <days>", "how long a session must be idle (default: the setting, 7)", parseAmount)
  .action(async (sessions, options) => (await import("./compress.ts")).runCompressCommand(sessions, options));

addActionCommand("archive", "compress cold sessions into the agent's archive, losslessly")
  .option("--cold-archive-after-days <days>", "how long a session must be idle (default: the setting, 30)", parseAmount)
  .option("--retain-newest-global <count>", "keep this many newest sessions (default: 20)", parseCount)
  .option("--retain-newest-per-cwd <count>", "keep this many newest sessions of each project (default: 10)", parseCount)
  .action(async (sessions, options) => (await import("./archive.ts")).runArchiveCommand(sessions, options));

addActionCommand("restore", "bring archived sessions back, or decompress them", { requiresSessions: true }).action(
  async (sessions, options) => (await import("./archive.ts")).runRestoreCommand(sessions, options),
);

addActionCommand("delete", "delete sessions, archives or stale files, with undo", { requiresSessions: true })
  .option("--no-undo", "keep no undo data: frees the space at once, and is final")
  .action(async (sessions, options) => (await import("./delete.ts")).runDeleteCommand(sessions, options));

program
  .command("show")
  .description("print a session's conversation as Markdown")
  .argument("<session>", "its path, its id, or a unique prefix of its id")
  .addOption(createAgentDirOption())
  .action(async (session, options) => (await import("./show.ts")).runShowCommand(session, options));

program
  .command("resume")
  .description("restore a session if need be, and start its agent in its project")
  .argument("<session>", SESSION_HELP)
  .addOption(createAgentDirOption())
  .action(async (session, options) => (await import("./resume.ts")).runResumeCommand(session, options));

program
  .command("search")
  .description("find sessions by the words of their prompts, answers and titles")
  .argument("<words...>", "all must match; put words that are also options after --")
  .addOption(createAgentDirOption())
  .option("--limit <count>", "show at most this many sessions (default: 20, or all with --json)", parseCount)
  .allowUnknownOption()
  .action(async (words, options) => (await import("./search.ts")).runSearchCommand(words, options));

program
  .command("threads")
  .description("list the checkpointer's threads, or show one")
  .argument("[thread]", "the thread whose steps to show")
  .option("--redis <url>", "read this Redis instead of the checkpointer in the settings")
  .option("--prefix <prefix>", "its key prefix")
  .option("--ca <file>", "the certificate of its private CA, as PEM")
  .addOption(
    new Option("--store <file>", "read this SQLite file of LangGraph or nexus-ai-pro").conflicts([
      "redis",
      "prefix",
      "ca",
    ]),
  )
  .action(async (thread, options) => (await import("./threads.ts")).runThreadsCommand(thread, options));

program
  .command("prune")
  .description("remove old steps and idle threads from a LangGraph SQLite file, and shrink it")
  .requiredOption("--store <file>", "the file")
  .option("--keep <count>", "keep the last steps of each thread, and whatever they need", parseCount)
  .option("--idle-days <days>", "delete the completed threads that are idle for this long", parseAmount)
  .option("--no-undo", "keep no undo data: frees all the space at once, and is final")
  .addOption(createApplyOption())
  .action(async (options, command: Command) => {
    if (options.keep === 0) command.error("error: --keep must be at least 1");
    if ((options.keep ?? options.idleDays) === undefined) command.error("error: give --keep, --idle-days or both");
    await (await import("./prune.ts")).runPruneCommand(options);
  });

program
  .command("schedule")
  .description("run the saved clean-up daily or weekly; with no argument, show the last result and the next run")
  .addArgument(new Argument("[interval]").choices(["daily", "weekly", "off"]))
  .addOption(createApplyOption())
  .action(async (interval, options) => (await import("./schedule.ts")).runScheduleCommand(interval, options));

program
  .command("doctor")
  .description("show the agents, directories, processes and schedule that Ballast finds, and any problem")
  .action(async options => (await import("./doctor.ts")).runDoctorCommand(options));

program
  .command("run-schedule <data-directory>", { hidden: true })
  .action(async directory => (await import("./schedule.ts")).runScheduledCommand(directory));

for (const command of program.commands) command.option("--json", "print the result as JSON");

// A failed write must not stop a run half way, but lost output is a failure. EPIPE only means that a reader such as
// `head` has closed the pipe.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code === "EPIPE") return;
  process.exitCode = 1;
  printWarning(`ballast: cannot write to stdout: ${error.message}`);
});
process.stderr.on("error", () => {});

function reportFailure(error: unknown): void {
  const isUsageError = error instanceof CommanderError;
  process.exitCode = isUsageError ? error.exitCode && USAGE_ERROR_EXIT_CODE : 1;
  if (process.exitCode !== 0 && process.argv.includes("--json")) printJson({ error: getErrorMessage(error) });
  else if (!isUsageError) printWarning(`ballast: ${getErrorMessage(error)}`);
}

const [firstArgument, store, ...otherArguments] = process.argv.slice(2);
const opensApp = firstArgument === undefined || (firstArgument === "--store" && store && otherArguments.length === 0);
const command = opensApp ? import("./open-app.ts").then(({ openApp }) => openApp(store)) : program.parseAsync();
// Node exits with 0 when nothing is left to wait for, even if the command has not ended.
const reportUnfinished = (): void => reportFailure(new Error("The command stopped before it was done."));
process.once("beforeExit", reportUnfinished);
command.catch(reportFailure).finally(() => process.off("beforeExit", reportUnfinished));
