import path from "node:path";
import { formatCount } from "../../shared/format.ts";
import {
  describeScheduledRun,
  formatDateTime,
  SCHEDULER_LABELS,
  type Schedule,
  type ScheduleInterval,
} from "../../shared/schedule.ts";
import { readEnvironment } from "../core/agents/environment.ts";
import { getCliLauncher } from "../core/app/schedule/command.ts";
import { getSchedule, planInstallation, setSchedule } from "../core/app/schedule/schedule.ts";
import { getExitCode, runIfDue } from "../core/app/schedule/scheduled-run.ts";
import { getDataDirectory } from "../core/files/data-directory.ts";
import type { CommonOptions } from "./context.ts";
import { escapeControls, formatTable, printJson, printLine, printWarning } from "./output.ts";
import { DRY_RUN_NOTE } from "./report.ts";
import { createAbortSignal } from "./run-command.ts";

export const serializeSchedule = ({ interval, scheduler, command, lastRun, nextRunAt, problem }: Schedule): object => ({
  interval,
  command,
  lastRun: lastRun
    ? {
        startedAt: lastRun.startedAt,
        status: lastRun.status,
        run: lastRun.runId ?? null,
        changed: lastRun.changedCount,
        freedBytes: lastRun.freedBytes,
        skipped: lastRun.skipped.map(({ label, count, message }) => ({ label, count, reason: message })),
        errors: lastRun.errors,
      }
    : null,
  nextRun: nextRunAt ?? null,
  scheduler: scheduler ?? null,
  problem: problem ?? null,
});

export const describeInterval = ({ interval, scheduler }: Schedule): string =>
  scheduler ? `${interval}, by ${SCHEDULER_LABELS[scheduler]}` : interval;

function printSchedule(schedule: Schedule): void {
  const { interval, lastRun, nextRunAt, problem } = schedule;
  const rows = [["Schedule", describeInterval(schedule)]];
  if (nextRunAt) rows.push(["Next run", formatDateTime(nextRunAt)]);
  rows.push(["Last run", lastRun ? `${formatDateTime(lastRun.startedAt)}. ${describeScheduledRun(lastRun)}` : "never"]);
  for (const { label, count, message } of lastRun?.skipped ?? [])
    rows.push(["Skipped", `${label} (${formatCount(count)}). ${message}`]);
  for (const error of lastRun?.errors ?? []) rows.push(["Failed", error]);
  printLine(formatTable(rows));
  if (problem) printLine(`\n${escapeControls(problem)}\nTo repair it: ballast schedule ${interval} --apply`);
  else if (interval === "off") printLine("\nTo turn it on: ballast schedule weekly --apply");
}

export async function runScheduleCommand(
  interval: ScheduleInterval | undefined,
  { apply = false, json }: CommonOptions,
): Promise<void> {
  const dataDirectory = getDataDirectory();
  const context = { dataDirectory, environment: readEnvironment(), launcher: getCliLauncher() };
  let schedule = await (interval && apply ? setSchedule(interval, context) : getSchedule(dataDirectory));
  const isDryRun = interval && !apply;
  if (isDryRun) {
    const { scheduler, command = [] } = interval === "off" ? {} : await planInstallation(context);
    schedule = { ...schedule, interval, scheduler, command, nextRunAt: undefined, problem: undefined };
  }
  if (json) return printJson({ apply: apply && interval !== undefined, ...serializeSchedule(schedule) });
  if (!isDryRun) return printSchedule(schedule);
  if (interval === "off") printLine("Would turn the schedule off, and remove its entry from the scheduler.");
  else printLine(`Would run your saved clean-up ${describeInterval(schedule)}. \`ballast clean\` shows its plan.`);
  printLine(DRY_RUN_NOTE);
}

export async function runScheduledCommand(dataDirectory: string): Promise<void> {
  const run = await runIfDue(path.resolve(dataDirectory), { signal: createAbortSignal() });
  for (const error of run?.errors ?? []) printWarning(error);
  process.exitCode = getExitCode(run);
}
