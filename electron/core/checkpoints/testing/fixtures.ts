import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { DEFAULT_SETTINGS } from "../../../../shared/settings.ts";
import type { CheckpointerSettings } from "../host.ts";
import type { GraphCheckpoint, OperationStore } from "../index.ts";

export const createCheckpoint = (threadId: string, step: number, extra: object = {}): GraphCheckpoint => ({
  threadId,
  step,
  state: { count: step },
  next: ["work"],
  status: "running",
  createdAt: new Date(Date.UTC(2026, 0, 1, 12, 0, step)).toISOString(),
  ...extra,
});

/** A record as another writer would store it. */
export const createRawRecord = (id: string, result: unknown, extra: object = {}): string =>
  JSON.stringify({
    id,
    status: "succeeded",
    attempt: 1,
    maxAttempts: 1,
    sequence: 0,
    createdAt: "2026-01-01T12:00:00.000Z",
    updatedAt: "2026-01-01T12:00:00.000Z",
    kind: "graph.checkpoint",
    result,
    ...extra,
  });

/** The hash fields of a whole thread. */
export function createRawThread(
  checkpoints: GraphCheckpoint[],
  latest = checkpoints.at(-1)?.step,
): Record<string, string> {
  const { threadId } = checkpoints[0];
  return Object.fromEntries([
    ...checkpoints.map(result => [`${threadId}#${result.step}`, createRawRecord(`${threadId}#${result.step}`, result)]),
    [threadId, createRawRecord(threadId, { kind: "graph-thread", latest, steps: checkpoints.map(({ step }) => step) })],
  ]);
}

export const pickRequiredMethods = (store: OperationStore): OperationStore => ({
  create: record => store.create(record),
  read: id => store.read(id),
  update: (record, sequence) => store.update(record, sequence),
});

export const omitBatchMethods = (store: Required<OperationStore>): OperationStore => ({
  ...pickRequiredMethods(store),
  delete: id => store.delete(id),
  list: () => store.list(),
});

/** Inside the scratch home, which is removed after each test file. */
export const createScratchDirectory = (): string => fs.mkdtempSync(path.join(os.homedir(), "checkpoints-"));

export function createSettings(): CheckpointerSettings {
  const settings = { ...DEFAULT_SETTINGS };
  return { get: () => settings, update: change => Object.assign(settings, change) };
}

export const createRange = (length: number): number[] => Array.from({ length }, (_, index) => index);
