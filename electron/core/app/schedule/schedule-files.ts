// The configuration and the last result are separate files, because different processes write them.
import path from "node:path";
import * as z from "zod/mini";
import { getErrorMessage } from "../../../../shared/format.ts";
import {
  SCHEDULER_LABELS,
  type ScheduledRun,
  type ScheduleInterval,
  type SchedulerId,
  scheduleInterval,
} from "../../../../shared/schedule.ts";
import { readJson, writeJson } from "../../files/json-file.ts";
import type { SchedulerEntry } from "./schedulers/scheduler.ts";

const VERSION = 1;

export interface Installation extends SchedulerEntry {
  scheduler: SchedulerId;
  installedAt: string;
}

export interface ScheduleConfig {
  interval: ScheduleInterval;
  /** With the interval `off`, an entry that could not be removed yet. */
  installation?: Installation;
}

export interface ScheduleResult {
  lastRun: ScheduledRun;
  /** The start of the last run that completed. */
  lastSuccessAt?: string;
}

const configSchema = z.object({
  version: z.literal(VERSION),
  interval: scheduleInterval,
  installation: z.optional(
    z.object({
      scheduler: z.enum(Object.keys(SCHEDULER_LABELS) as SchedulerId[]),
      name: z.string().check(z.regex(/^[\w-]+$/)),
      command: z.array(z.string()),
      variables: z.record(z.string(), z.string()),
      installedAt: z.iso.datetime(),
    }),
  ),
});

const resultSchema = z.object({
  version: z.literal(VERSION),
  lastSuccessAt: z.optional(z.iso.datetime()),
  lastRun: z.object({
    startedAt: z.iso.datetime(),
    status: z.enum(["running", "completed", "failed", "interrupted"]),
    runId: z.optional(z.string()),
    changedCount: z.number(),
    freedBytes: z.number(),
    skipped: z.array(z.object({ label: z.string(), count: z.number(), message: z.string() })),
    errors: z.array(z.string()),
  }),
});

export const getConfigPath = (dataDirectory: string): string => path.join(dataDirectory, "schedule.json");
const getResultPath = (dataDirectory: string): string => path.join(dataDirectory, "schedule-result.json");
export const getRunLockPath = (dataDirectory: string): string => path.join(dataDirectory, "schedule.lock");

function readScheduleFile<Value>(file: string, schema: z.ZodMiniType<Value>): Value | undefined {
  try {
    return readJson(file, schema);
  } catch (error) {
    throw new Error(`${file} cannot be read (${getErrorMessage(error)}).`);
  }
}

export const readConfig = (dataDirectory: string): ScheduleConfig | undefined =>
  readScheduleFile(getConfigPath(dataDirectory), configSchema);

export const readResult = (dataDirectory: string): ScheduleResult | undefined =>
  readScheduleFile(getResultPath(dataDirectory), resultSchema);

// The schemas are the serializers: they drop unknown keys, and a renamed field does not compile.
export const writeConfig = (dataDirectory: string, config: ScheduleConfig): void =>
  writeJson(
    getConfigPath(dataDirectory),
    configSchema.parse({ ...config, version: VERSION } satisfies z.input<typeof configSchema>),
  );

export const writeResult = (dataDirectory: string, result: ScheduleResult): void =>
  writeJson(
    getResultPath(dataDirectory),
    resultSchema.parse({ ...result, version: VERSION } satisfies z.input<typeof resultSchema>),
  );

/** For a file that the caller is about to replace, so that a damaged one does not prevent its own repair. */
export function readIfValid<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
