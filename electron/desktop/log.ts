// The log contains call names, numbers and stack frames. Error messages are omitted: they can quote a transcript.
import path from "node:path";
import log from "electron-log/node";
import type { RunView } from "../../shared/runs.ts";
import { getDataDirectory } from "../core/files/data-directory.ts";

export const getLogPath = (): string => path.join(getDataDirectory(), "logs", "ballast.log");

export function startLog(version: string): void {
  log.transports.console.level = false;
  log.transports.file.resolvePathFn = getLogPath;
  log.transports.file.writeOptions = { flag: "a", mode: 0o600, encoding: "utf8" };
  log.info(`Ballast ${version} started: Electron ${process.versions.electron}, ${process.platform} ${process.arch}`);
}

export function logFailure(operation: string, error: unknown): void {
  const { name, code, message, stack } = Object(error) as Partial<NodeJS.ErrnoException>;
  const frames = (stack ?? "").replace(message ?? "", "").match(/^ {4}at .*/gm) ?? [];
  log.error([`${operation} failed: ${code ?? name ?? "unknown cause"}`, ...frames].join("\n"));
}

export function logRun({ id, status, totals }: RunView): void {
  log.info(`${id} ${status} ${JSON.stringify(totals)}`);
}
