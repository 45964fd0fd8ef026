import type { AgentId } from "../../../shared/agents.ts";
import type { Environment, OpenSessions } from "./agent.ts";
import type { ProgressCallback } from "./content.ts";

/** The library's declarations reach this file, so it cannot import a type from a bundled package. */
interface Mutex {
  /** Resolves to the function that releases it. */
  acquire(): Promise<() => void>;
  runExclusive<Result>(callback: () => Promise<Result> | Result): Promise<Result>;
}

/** The state that the tasks of one thread share. */
export interface ThreadState {
  /** A thread reads and writes one file at a time, which bounds its memory. */
  mutex: Mutex;
  /** Makes the renames so far in `directory` durable. */
  syncDirectory(directory: string): Promise<void>;
  /** Returns a snapshot that is at most some milliseconds old. The caller must not hold `mutex`. */
  findOpenSessions(agent: AgentId, agentDirectories: string[], environment: Environment): Promise<OpenSessions>;
}

export interface WorkerContext extends ThreadState {
  onProgress: ProgressCallback;
}

export interface TaskOptions {
  signal?: AbortSignal;
  onProgress?: ProgressCallback;
}

type Task = (input: never, context: WorkerContext) => unknown;

/** Runs functions on worker threads. Each caller names the tasks that it needs. */
export interface TaskRunner<Tasks extends Record<keyof Tasks, Task>> {
  /** The number of tasks that can run concurrently. */
  readonly capacity: number;
  run<Name extends keyof Tasks>(
    name: Name,
    input: Parameters<Tasks[Name]>[0],
    options?: TaskOptions,
  ): Promise<Awaited<ReturnType<Tasks[Name]>>>;
  /** Starts the threads and loads a task's code in the background. */
  warmUp(name: keyof Tasks): void;
}
