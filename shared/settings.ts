import * as z from "zod/mini";

const days = z.number().check(z.minimum(0), z.maximum(36_500));

const checkpointerSettings = z.object({
  kind: z.enum(["sqlite", "memory", "redis"]),
  /** Never contains a password, which is stored in the system's keychain. */
  redisUrl: z.string().check(z.maxLength(2_000)),
  redisPrefix: z.string().check(z.maxLength(500)),
  /** Connections on which the user has allowed changes to threads that Ballast did not write. */
  writableConnections: z.array(z.string()),
});

/** The settings that the page may change directly. Directories and the checkpointer have calls of their own. */
export const preferences = z.strictObject({
  idleDays: days,
  compressDays: days,
  archiveDays: days,
  /** The optional lines of the clean-up plan. */
  cleanStrips: z.boolean(),
  cleanDeletesStale: z.boolean(),
  cleanBacksUp: z.boolean(),
  /** The user has been asked whether to back up the sessions that an agent is about to delete. */
  hasAnsweredBackup: z.boolean(),
  undo: z.boolean(),
  undoDays: days,
  theme: z.enum(["system", "light", "dark"]),
});

export const settings = z.object({
  ...preferences.shape,
  directories: z.array(z.string()),
  checkpointer: checkpointerSettings,
});

export type Settings = z.infer<typeof settings>;

export const DEFAULT_SETTINGS: Settings = {
  idleDays: 30,
  compressDays: 7,
  archiveDays: 30,
  cleanStrips: false,
  cleanDeletesStale: false,
  cleanBacksUp: false,
  hasAnsweredBackup: false,
  undo: true,
  undoDays: 7,
  theme: "system",
  directories: [],
  checkpointer: {
    kind: "sqlite",
    redisUrl: "redis://127.0.0.1:6379",
    redisPrefix: "nexus-ai-pro:operations:",
    writableConnections: [],
  },
};
