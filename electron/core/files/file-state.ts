import fs, { type BigIntStats, type Stats } from "node:fs";
import type { SkipReason } from "../../../shared/sessions.ts";
import type { FileState } from "../model/session.ts";
import { readIfExists, SYMBOLIC_LINK } from "./errors.ts";

export const readStat = (file: string): BigIntStats | undefined =>
  readIfExists(() => fs.lstatSync(file, { bigint: true, throwIfNoEntry: false }));

/** Undo records and journals store it, so its format is fixed. */
export const getIdentity = (stat: BigIntStats): string =>
  `${stat.ino}:${stat.size}:${stat.mtimeNs}:${stat.mode}:${stat.nlink}`;

/** Identifies a file through renames and appends. The birth time distinguishes two uses of one inode number. */
export const getFileId = (stat: BigIntStats): string => `${stat.ino}:${stat.birthtimeNs}`;

export function hasFileId(file: string, fileId: string): boolean {
  const stat = readStat(file);
  return stat !== undefined && getFileId(stat) === fileId;
}

export const getAllocatedBytes = (stat: BigIntStats | Stats): number => Number(stat.blocks) * 512;

/** A swap would separate a link from its other names, so only a regular file with one name is changed. */
function getLinkSkipReason(stat: BigIntStats): SkipReason | undefined {
  if (stat.isSymbolicLink()) return SYMBOLIC_LINK;
  if (!stat.isFile()) return { code: "unsupported", message: "It is not a regular file." };
  if (stat.nlink > 1n) return { code: "link", message: "It has other hard links, so changing it would free nothing." };
  return undefined;
}

/** The bytes that a file adds to a total. */
export const getCountedSize = (state: FileState | undefined): number =>
  state?.isRegular && !state.isDuplicate ? state.size : 0;

export function getFileState(stat: BigIntStats): FileState {
  const identity = getIdentity(stat);
  return {
    size: Number(stat.size),
    mtimeMs: Number(stat.mtimeMs),
    fileId: getFileId(stat),
    identity,
    revision: `${identity}:${stat.ctimeNs}`,
    isRegular: stat.isFile(),
    linkSkipReason: getLinkSkipReason(stat),
  };
}
