// What the user has done to sessions in Ballast, which their files do not show.
import fs from "node:fs";
import path from "node:path";
import * as z from "zod/mini";
import type { SkipReason } from "../../../shared/sessions.ts";
import { appendLine, readLines } from "../files/checked-lines.ts";
import { readIfExists } from "../files/errors.ts";
import { readJson, writeJson } from "../files/json-file.ts";

const VERSION = 1;
const pinsFile = z.object({ version: z.literal(VERSION), keys: z.array(z.string()) });

export const PINNED: SkipReason = { code: "pinned", message: "It is pinned." };

const getPinsPath = (dataDirectory: string): string => path.join(dataDirectory, "pins.json");
const getActivationsPath = (dataDirectory: string): string => path.join(dataDirectory, "activations.log");

/** The keys of the pinned sessions. Throws if they cannot be read. */
export const readPins = (dataDirectory: string): Set<string> =>
  new Set(readJson(getPinsPath(dataDirectory), pinsFile)?.keys);

export function setPinned(dataDirectory: string, keys: readonly string[], isPinned: boolean): void {
  const pins = readPins(dataDirectory)[isPinned ? "union" : "difference"](new Set(keys));
  writeJson(getPinsPath(dataDirectory), { version: VERSION, keys: [...pins] });
}

/** A restored file keeps its old mtime, because resume pickers sort by it. This records that it is active again. */
export function recordActivations(dataDirectory: string, fileIds: readonly string[]): void {
  if (fileIds.length > 0)
    appendLine(getActivationsPath(dataDirectory), { version: VERSION, timeMs: Date.now(), fileIds });
}

/** For each file id, when the user last restored it or undid a change to it. */
export function readActivations(dataDirectory: string): Map<string, number> {
  const lines = readLines<{ timeMs: number; fileIds: string[] }>(getActivationsPath(dataDirectory));
  return new Map(lines.flatMap(({ timeMs, fileIds }) => fileIds.map(fileId => [fileId, timeMs] as const)));
}

export function expireActivations(dataDirectory: string, beforeMs: number): void {
  const file = getActivationsPath(dataDirectory);
  readIfExists(() => fs.statSync(file).mtimeMs < beforeMs && fs.rmSync(file));
}
