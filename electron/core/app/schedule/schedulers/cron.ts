import { getErrorMessage } from "../../../../../shared/format.ts";
import { checkProgramExists, runProgram, type Scheduler, type SchedulerEntry } from "./scheduler.ts";

/** Vixie cron's limit. Some versions truncate a longer command without an error. */
const MAX_LINE_BYTES = 998;
const NO_CRONTAB = /no crontab for|can't open '[^']*': No such file/;

/**
 * cron ends the command at a bare `%`, and its variants disagree about `\\`. An empty pair of quotes after each
 * backslash keeps it from forming an escape.
 */
const quoteArgument = (argument: string): string =>
  `'${argument.replace(/['%\\]/g, character => (character === "\\" ? "\\''" : `'\\${character}'`))}'`;

/** Latin-1 preserves the bytes of the user's lines, whatever their encoding. Each line includes its newline. */
async function readLines(): Promise<string[]> {
  const content = await runProgram("crontab", ["-l"]).catch(error => {
    if (NO_CRONTAB.test(getErrorMessage(error))) return Buffer.alloc(0);
    throw error;
  });
  return (content.toString("latin1").match(/[^\n]*\n|[^\n]+/g) ?? []).map(line => line.replace(/\n?$/, "\n"));
}

const isEntryLine = (line: string, { name }: SchedulerEntry): boolean => line.trimEnd().endsWith(` # ${name}`);

async function replaceLine(entry: SchedulerEntry, replacement: Buffer): Promise<void> {
  const lines = await readLines();
  const otherLines = lines.filter(line => !isEntryLine(line, entry));
  if (replacement.length === 0 && otherLines.length === lines.length) return;
  await runProgram("crontab", ["-"], Buffer.concat([Buffer.from(otherLines.join(""), "latin1"), replacement]));
}

export const cron: Scheduler = {
  isAvailable: () => checkProgramExists(readLines()),
  isInstalled: async entry => (await readLines()).some(line => isEntryLine(line, entry) && !/^\s*#/.test(line)),
  async install(entry): Promise<void> {
    // The user's crontab may set a PATH without `nice`. The result is stored, so cron has nothing to mail.
    const command = `PATH=/usr/bin:/bin nice -n 19 ${entry.command.map(quoteArgument).join(" ")} >/dev/null 2>&1`;
    const line = Buffer.from(`0 * * * * ${command} # ${entry.name}\n`);
    if (line.length > MAX_LINE_BYTES)
      throw new Error(`The cron line would have ${line.length} bytes, and the limit is ${MAX_LINE_BYTES}.`);
    await replaceLine(entry, line);
  },
  uninstall: entry => replaceLine(entry, Buffer.alloc(0)),
};
