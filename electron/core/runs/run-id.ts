import { randomBytes } from "node:crypto";
import { RUN_LABELS, type RunKind } from "../../../shared/runs.ts";

const RUN_ID = /^([a-z]+)-(\d{8}-\d{9})-[0-9a-f]+$/;

export function createRunId(kind: RunKind): string {
  const time = new Date()
    .toISOString()
    .replace(/[-:.Z]/g, "")
    .replace("T", "-");
  return `${kind}-${time}-${randomBytes(2).toString("hex")}`;
}

export const getRunKind = (id: string): RunKind => RUN_ID.exec(id)?.[1] as RunKind;

export const isRunId = (id: string): boolean => Object.hasOwn(RUN_LABELS, getRunKind(id));

const getRunTime = (id: string): string => RUN_ID.exec(id)?.[2] ?? "";

export const compareNewestFirst = (a: string, b: string): number => (getRunTime(a) < getRunTime(b) ? 1 : -1);
