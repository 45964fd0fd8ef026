// A run's record on this computer. Paths are stored only here, so that a shared checkpointer receives only numbers.
import fs from "node:fs";
import path from "node:path";
import { splitIntoChunks, sumBy } from "../../../shared/collections.ts";
import { appendLine, readLines } from "../files/checked-lines.ts";
import { createPrivateDirectory } from "../files/data-directory.ts";
import { FileSkippedError, readIfExists, toSkipReason } from "../files/errors.ts";
import { yieldToEventLoop } from "../files/event-loop.ts";
import { getAllocatedBytes, readStat } from "../files/file-state.ts";
import { listPaths } from "../files/paths.ts";
import { acquirePidLock, isLockHeld } from "../files/pid-lock.ts";
import {
  JOURNAL_VERSION,
  type JournalItems,
  type LogName,
  MIGRATIONS,
  type RunState,
  SERIALIZERS,
} from "./journal-format.ts";
import { getRunKind } from "./run-id.ts";

const ITEMS_PER_LINE = 1_000;
const LOCK_FILE_NAME = "driver.lock";

export const getRunsDirectory = (dataDirectory: string): string => path.join(dataDirectory, "runs");

export function appendItems<Log extends LogName>(directory: string, log: Log, items: JournalItems[Log][]): void {
  appendLine(path.join(directory, `${log}.log`), { version: JOURNAL_VERSION, items: items.map(SERIALIZERS[log]) });
}

/** A journal that cannot be written continues in memory, because a full disk must not stop the run that frees it. */
export class Journal {
  readonly id: string;
  readonly directory: string;
  /** Why it is incomplete on disk. */
  writeError: string | undefined;
  #isDiscarded = false;
  readonly #unsaved: { [Log in LogName]: JournalItems[Log][] } = {
    request: [],
    steps: [],
    plan: [],
    intents: [],
    outcomes: [],
  };

  constructor(dataDirectory: string, id: string) {
    this.id = id;
    this.directory = path.join(getRunsDirectory(dataDirectory), id);
  }

  /** Some of it exists only in this object. */
  get isInMemory(): boolean {
    return this.writeError !== undefined || this.#isDiscarded;
  }

  get isLocked(): boolean {
    return isLockHeld(path.join(this.directory, LOCK_FILE_NAME));
  }

  /** The process that held its lock was killed. */
  get isAbandoned(): boolean {
    return fs.existsSync(path.join(this.directory, LOCK_FILE_NAME)) && !this.isLocked;
  }

  /** A fast check that excludes the runs that have ended. */
  get hasRequest(): boolean {
    return this.#unsaved.request.length > 0 || fs.existsSync(this.#getFile("request"));
  }

  get allocatedBytes(): number {
    const stats = [this.directory, ...listPaths(this.directory)].flatMap(file => readStat(file) ?? []);
    return sumBy(stats, getAllocatedBytes);
  }

  /** Acquires the lock that lets only this process execute the run. */
  lock(): Disposable | undefined {
    try {
      return acquirePidLock(path.join(createPrivateDirectory(this.directory), LOCK_FILE_NAME));
    } catch (error) {
      if (error instanceof FileSkippedError) throw new Error(`Run ${this.id} is already in progress: ${error.message}`);
      // The agent directories' locks still exclude a second process from the files.
      this.#recordWriteError(error);
      return undefined;
    }
  }

  async append<Log extends LogName>(log: Log, items: JournalItems[Log][]): Promise<void> {
    for (const chunk of splitIntoChunks(items, ITEMS_PER_LINE)) {
      try {
        if (!this.isInMemory) appendItems(this.directory, log, chunk);
      } catch (error) {
        this.#recordWriteError(error);
      }
      if (this.isInMemory) this.#unsaved[log].push(...chunk.map(SERIALIZERS[log]));
      if (items.length > ITEMS_PER_LINE) await yieldToEventLoop();
    }
  }

  async read<Log extends LogName>(log: Log): Promise<JournalItems[Log][]> {
    const chunks: JournalItems[Log][][] = [];
    for (const { version, items } of readLines<{ version: number; items: JournalItems[Log][] }>(this.#getFile(log))) {
      if (version === JOURNAL_VERSION) chunks.push(items);
      else if (version === 1) chunks.push(items.map(item => MIGRATIONS[log](item, getRunKind(this.id))));
      await yieldToEventLoop();
    }
    return [...chunks, this.#unsaved[log]].flat() as JournalItems[Log][];
  }

  async readState(): Promise<RunState | undefined> {
    const steps = await this.read("steps");
    const last = steps.at(-1);
    return last && { ...last, isApproved: steps.some(step => step.isApproved) };
  }

  remove(...logs: LogName[]): void {
    for (const log of logs) {
      this.#unsaved[log] = [];
      readIfExists(() => fs.unlinkSync(this.#getFile(log)));
    }
  }

  /** Removes it from the disk. This object can still show its result. The caller has released the lock. */
  async discard(): Promise<void> {
    Object.assign(this.#unsaved, { steps: await this.read("steps"), outcomes: await this.read("outcomes") });
    this.#isDiscarded = true;
    readIfExists(() => fs.rmSync(this.directory, { recursive: true }));
  }

  #getFile(log: LogName): string {
    return path.join(this.directory, `${log}.log`);
  }

  #recordWriteError(error: unknown): void {
    this.writeError = `The run's journal could not be saved in Ballast's data directory. ${toSkipReason(error).message}`;
  }
}
