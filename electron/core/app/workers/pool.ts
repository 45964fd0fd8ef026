import { createRequire } from "node:module";
import os from "node:os";
import type { Piscina } from "piscina";
import { CancelledError } from "../../files/errors.ts";
import type { TaskOptions, TaskRunner } from "../../model/worker.ts";
import { cancelTask, createTaskChannel, type TaskChannel, takeByteCount } from "./task-channel.ts";
import type { Tasks } from "./worker.ts";

/** Beyond four, the disk is the limit and more threads only use memory. */
const MAX_THREADS = Math.min(4, os.availableParallelism());
/** While one task waits for the disk, its thread works on another. */
const TASKS_PER_THREAD = 4;
const PROGRESS_INTERVAL_MS = 100;

/** Runs the tasks of `worker.ts`. Threads start with the first task and end when idle. */
export class WorkerPool implements TaskRunner<Tasks> {
  readonly capacity: number;
  readonly #threadCount: number;
  readonly #isResident: boolean;
  readonly #running = new Map<TaskChannel, TaskOptions>();
  #piscina: Piscina | undefined;
  #pollTimer: NodeJS.Timeout | undefined;

  /** With `isResident`, the threads persist with their state, and no task waits for another to end. */
  constructor(threadCount = MAX_THREADS, { isResident = false } = {}) {
    this.#isResident = isResident;
    this.#threadCount = threadCount;
    this.capacity = threadCount * TASKS_PER_THREAD;
  }

  async run<Name extends keyof Tasks>(
    name: Name,
    input: Parameters<Tasks[Name]>[0],
    options: TaskOptions = {},
  ): Promise<Awaited<ReturnType<Tasks[Name]>>> {
    if (options.signal?.aborted) throw new CancelledError();
    const channel = createTaskChannel();
    this.#running.set(channel, options);
    this.#pollTimer ??= setInterval(() => this.#pollChannels(), PROGRESS_INTERVAL_MS);
    try {
      return await this.#getPiscina().run({ name, input, channel });
    } catch (error) {
      throw options.signal?.aborted ? new CancelledError() : error;
    } finally {
      this.#running.delete(channel);
      options.onProgress?.(takeByteCount(channel));
      if (this.#running.size === 0) this.#pollTimer = void clearInterval(this.#pollTimer);
    }
  }

  warmUp(name: keyof Tasks, threadCount = this.#threadCount): void {
    // A failure recurs in the task itself, which reports it.
    for (let thread = 0; thread < threadCount; thread++)
      this.#getPiscina()
        .run({ name })
        .catch(() => {});
  }

  async close(): Promise<void> {
    await this.#piscina?.destroy();
    this.#piscina = undefined;
  }

  #pollChannels(): void {
    for (const [channel, { signal, onProgress }] of this.#running) {
      if (signal?.aborted) cancelTask(channel);
      const byteCount = takeByteCount(channel);
      if (byteCount > 0) onProgress?.(byteCount);
    }
  }

  #getPiscina(): Piscina {
    // Loaded here, because a scan that the index answers needs no threads.
    const require = createRequire(import.meta.url);
    this.#piscina ??= new (require("piscina") as typeof Piscina)({
      filename: require.resolve("#worker"),
      minThreads: this.#isResident ? this.#threadCount : 0,
      maxThreads: this.#threadCount,
      concurrentTasksPerWorker: this.#isResident ? Number.MAX_SAFE_INTEGER : TASKS_PER_THREAD,
      idleTimeout: 10_000,
      atomics: "disabled",
      recordTiming: false,
      // A small young generation frees zlib's buffers sooner.
      resourceLimits: { maxYoungGenerationSizeMb: 12 },
      // A thread that crashes between tasks is replaced. Without a listener, its error would end the process.
    }).on("error", () => {});
    return this.#piscina;
  }
}
