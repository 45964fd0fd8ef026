// Reads the schedule's state, and turns it on and off.

import { hash } from "node:crypto";
import fs from "node:fs";
import { getErrorMessage } from "../../../../shared/format.ts";
import {
  countChanges,
  formatDateTime,
  SCHEDULER_LABELS,
  type Schedule,
  type ScheduledRun,
  type ScheduleInterval,
  type SchedulerId,
} from "../../../../shared/schedule.ts";
import { getRealPath } from "../../files/paths.ts";
import { isLockHeld } from "../../files/pid-lock.ts";
import type { Environment } from "../../model/agent.ts";
import { DAY_MS } from "../../sessions/activity.ts";
import { Services } from "../services.ts";
import { captureVariables, createCommand, findMissingPath } from "./command.ts";
import { getDueTimeMs, getNextHour } from "./due-time.ts";
import {
  getConfigPath,
  getRunLockPath,
  type Installation,
  readConfig,
  readIfValid,
  readResult,
  writeConfig,
} from "./schedule-files.ts";
import { cron } from "./schedulers/cron.ts";
import { launchd } from "./schedulers/launchd.ts";
import { checkSuccess, type Scheduler, type SchedulerEntry } from "./schedulers/scheduler.ts";
import { schtasks } from "./schedulers/schtasks.ts";
import { systemd } from "./schedulers/systemd.ts";

const SCHEDULERS: Record<SchedulerId, Scheduler> = { systemd, cron, launchd, schtasks };
const PLATFORM_SCHEDULERS: Partial<Record<NodeJS.Platform, SchedulerId[]>> = {
  linux: ["systemd", "cron"],
  darwin: ["launchd"],
  win32: ["schtasks"],
};
const OVERDUE_AFTER_MS = DAY_MS;

export interface ScheduleContext {
  dataDirectory: string;
  environment: Environment;
  /** The scheduled argv, without the data directory. */
  launcher: string[];
  /** Keeps the stored variables that are unset now, as the shell's are in a desktop app. */
  keepsVariables?: boolean;
  platform?: NodeJS.Platform;
}

/** Why the scheduler cannot start Ballast at all. */
async function findInstallationProblem(installation: Installation): Promise<string | undefined> {
  const missingPath = findMissingPath(installation.command);
  if (missingPath) return `The scheduled program ${missingPath} no longer exists.`;
  if (await SCHEDULERS[installation.scheduler].isInstalled(installation)) return undefined;
  return `The schedule's entry is missing from ${SCHEDULER_LABELS[installation.scheduler]}.`;
}

/** A scheduler that is not running, or a program that crashes at its start, stores no result. */
function describeOverdueRun(scheduler: SchedulerId, expectedMs: number, nowMs: number): string | undefined {
  if (nowMs - expectedMs < OVERDUE_AFTER_MS) return undefined;
  const expectedTime = formatDateTime(getNextHour(expectedMs).toISOString());
  return `The run of ${expectedTime} has not started. Unless the computer was off, check that ${SCHEDULER_LABELS[scheduler]} is running.`;
}

/** While the run's journal exists, the totals reflect an undo, a restore and the expiry of undo data. */
async function refreshFigures(stored: ScheduledRun, dataDirectory: string): Promise<ScheduledRun> {
  await using services = new Services(dataDirectory);
  const totals = stored.runId && (await services.runs.getRun(stored.runId))?.totals;
  if (!totals) return { ...stored, runId: undefined };
  return {
    ...stored,
    changedCount: countChanges(totals),
    freedBytes: totals.freedBytes,
    revertedCount: totals.superseded,
  };
}

/** Changes nothing and never rejects: what cannot be read becomes the `problem`. */
export async function getSchedule(dataDirectory: string, nowMs = Date.now()): Promise<Schedule> {
  const schedule: Schedule = { interval: "off", command: [], wasOffered: fs.existsSync(getConfigPath(dataDirectory)) };
  try {
    const { interval = "off", installation } = readConfig(dataDirectory) ?? {};
    const isOn = interval !== "off" && installation !== undefined;
    if (isOn) Object.assign(schedule, { interval, scheduler: installation.scheduler, command: installation.command });
    // Before the result is read, since a run writes its result and then releases the lock.
    const isRunning = isLockHeld(getRunLockPath(dataDirectory));
    const result = readResult(dataDirectory);
    schedule.lastRun = result && (await refreshFigures(result.lastRun, dataDirectory));
    if (schedule.lastRun?.status === "running" && !isRunning) schedule.lastRun.status = "interrupted";
    if (isOn) {
      schedule.problem = await findInstallationProblem(installation);
      if (schedule.problem) return schedule;
      const dueMs = getDueTimeMs(interval, result?.lastSuccessAt, nowMs);
      schedule.nextRunAt = getNextHour(Math.max(dueMs, nowMs)).toISOString();
      const lastStartMs = result ? Date.parse(result.lastRun.startedAt) : 0;
      const expectedMs = Math.max(dueMs, lastStartMs, Date.parse(installation.installedAt));
      schedule.problem = describeOverdueRun(installation.scheduler, expectedMs, nowMs);
    } else if (installation) {
      schedule.problem = `The schedule is off, but its entry is still in ${SCHEDULER_LABELS[installation.scheduler]}.`;
    }
  } catch (error) {
    schedule.problem = getErrorMessage(error);
  }
  return schedule;
}

async function listAvailableSchedulers({ platform = process.platform }: ScheduleContext): Promise<SchedulerId[]> {
  const candidates = PLATFORM_SCHEDULERS[platform] ?? ["cron"];
  const availability = await Promise.all(candidates.map(id => SCHEDULERS[id].isAvailable()));
  return candidates.filter((_, index) => availability[index]);
}

const createEntry = ({ dataDirectory, environment, launcher }: ScheduleContext): SchedulerEntry => ({
  name: `ballast-clean-${hash("sha256", getRealPath(dataDirectory)).slice(0, 8)}`,
  command: createCommand(launcher, dataDirectory),
  variables: captureVariables(environment),
});

/** What turning the schedule on would install. */
export async function planInstallation(context: ScheduleContext): Promise<Installation> {
  const [scheduler] = await listAvailableSchedulers(context);
  if (!scheduler)
    throw new Error("There is no scheduler: systemd has no user manager here, and `crontab` is not installed.");
  return { ...createEntry(context), scheduler, installedAt: new Date().toISOString() };
}

async function enableSchedule(interval: ScheduleInterval, context: ScheduleContext): Promise<void> {
  const { dataDirectory } = context;
  const previous = readIfValid(() => readConfig(dataDirectory));
  const oldInstallation = previous?.installation;
  const installation = await planInstallation(context);
  if (context.keepsVariables) installation.variables = { ...installation.variables, ...oldInstallation?.variables };
  if (oldInstallation) await SCHEDULERS[oldInstallation.scheduler].uninstall(oldInstallation);
  try {
    // First, so that no entry ever exists that the configuration does not record.
    writeConfig(dataDirectory, { interval, installation });
    await SCHEDULERS[installation.scheduler].install(installation);
  } catch (error) {
    await checkSuccess(SCHEDULERS[installation.scheduler].uninstall(installation));
    if (oldInstallation) await checkSuccess(SCHEDULERS[oldInstallation.scheduler].install(oldInstallation));
    if (previous) writeConfig(dataDirectory, previous);
    else fs.rmSync(getConfigPath(dataDirectory), { force: true });
    throw error;
  }
}

async function disableSchedule(context: ScheduleContext): Promise<void> {
  const { dataDirectory } = context;
  const config = readIfValid(() => readConfig(dataDirectory));
  if (config?.installation) {
    // First, so that an entry which cannot be removed does nothing. On a full disk the removal still has to happen.
    await checkSuccess(Promise.try(writeConfig, dataDirectory, { ...config, interval: "off" }));
    await SCHEDULERS[config.installation.scheduler].uninstall(config.installation);
  } else if (!config) {
    // The configuration was deleted or damaged, so the entry is found by its name.
    const entry = createEntry(context);
    for (const id of await listAvailableSchedulers(context))
      if (await SCHEDULERS[id].isInstalled(entry)) await SCHEDULERS[id].uninstall(entry);
  }
  writeConfig(dataDirectory, { interval: "off" });
}

export async function setSchedule(interval: ScheduleInterval, context: ScheduleContext): Promise<Schedule> {
  await (interval === "off" ? disableSchedule(context) : enableSchedule(interval, context));
  return getSchedule(context.dataDirectory);
}

export function markScheduleOffered(dataDirectory: string): undefined {
  if (!fs.existsSync(getConfigPath(dataDirectory))) writeConfig(dataDirectory, { interval: "off" });
}
