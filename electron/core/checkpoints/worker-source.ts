import { createRequire } from "node:module";
import type { Piscina } from "piscina";
import { getErrorMessage } from "../../../shared/format.ts";
import { StoreUnavailableError } from "./errors.ts";
import type { FileSource } from "./file-source.ts";
import type { SourceCall } from "./source-worker.ts";

const IDLE_TIMEOUT_MS = 30_000;

/** `openFileSource(path)` on a worker thread, which starts with a call and exits, with its caches, when idle. */
export function createWorkerSource(path: string): FileSource {
  const require = createRequire(import.meta.url);
  const pool = new (require("piscina") as typeof Piscina)({
    filename: require.resolve("#source-worker"),
    minThreads: 0,
    maxThreads: 1,
    idleTimeout: IDLE_TIMEOUT_MS,
    atomics: "disabled",
    recordTiming: false,
  });
  const forwardMethod =
    (method: SourceCall["method"]) =>
    (...args: unknown[]) =>
      // An error loses its class between threads.
      pool
        .run({ path, method, args })
        .catch(error => Promise.reject(new StoreUnavailableError(getErrorMessage(error))));
  return {
    getFormat: forwardMethod("getFormat"),
    listThreads: forwardMethod("listThreads"),
    listCheckpoints: forwardMethod("listCheckpoints"),
    getCheckpoint: forwardMethod("getCheckpoint"),
    readHistory: forwardMethod("readHistory"),
    exportThreads: forwardMethod("exportThreads"),
    close: () => pool.destroy(),
  };
}
