import type { RunKind } from "../../../shared/runs.ts";
import { readEnvironment } from "../agents/environment.ts";
import { CheckpointHost } from "../checkpoints/host.ts";
import { getDataDirectory } from "../files/data-directory.ts";
import type { Environment } from "../model/agent.ts";
import type { RunRequest } from "../model/plan.ts";
import { RunManager, type RunServices } from "../runs/run-manager.ts";
import { DAY_MS } from "../sessions/activity.ts";
import { expireActivations } from "../sessions/marks.ts";
import { expireIndexes } from "../sessions/scan-index.ts";
import { createRequest, listDirectories, type RequestOptions } from "./requests.ts";
import { SettingsStore } from "./settings-store.ts";
import { WorkerPool } from "./workers/pool.ts";

const INDEX_RETENTION_DAYS = 90;
const JOURNAL_RETENTION_DAYS = 90;

/** What the app and the command line share. Nothing is started or opened before its first use. */
export class Services implements RunServices, AsyncDisposable {
  readonly dataDirectory: string;
  readonly environment: Environment;
  readonly settings: SettingsStore;
  readonly checkpoints: CheckpointHost;
  readonly pool: WorkerPool;
  readonly runs: RunManager;

  /** With `parent`, it uses that one's workers and checkpointer. */
  constructor(dataDirectory = getDataDirectory(), environment = readEnvironment(), parent?: Services) {
    this.dataDirectory = dataDirectory;
    this.environment = environment;
    this.settings = new SettingsStore(dataDirectory);
    this.checkpoints = parent?.checkpoints ?? new CheckpointHost(this.settings, dataDirectory);
    this.pool = parent?.pool ?? new WorkerPool();
    this.runs = new RunManager(this);
  }

  listDirectories(): string[] {
    return listDirectories(this.settings.get(), this.environment);
  }

  /** Builds every request, from the window or the command line. It throws while the settings cannot be read. */
  createRequest(kind: RunKind, options: RequestOptions = {}): RunRequest {
    return createRequest(kind, this.settings.getVerified(), this.environment, options);
  }

  /** Removes what killed runs left, and what has expired. A failure here is reported by the run that it affects. */
  async runMaintenance(): Promise<void> {
    if (this.settings.problem) return;
    const getCutoffMs = (days: number): number => Date.now() - days * DAY_MS;
    const steps = [
      () => this.runs.recover(),
      () => this.runs.expireUndoData(getCutoffMs(this.settings.getVerified().undoDays)),
      () => this.runs.expireJournals(getCutoffMs(JOURNAL_RETENTION_DAYS)),
      async () => {
        const { idleDays, archiveDays, compressDays } = this.settings.getVerified();
        expireActivations(
          this.dataDirectory,
          getCutoffMs(Math.max(idleDays, archiveDays, compressDays, JOURNAL_RETENTION_DAYS)),
        );
      },
      async () => expireIndexes(this.dataDirectory, getCutoffMs(INDEX_RETENTION_DAYS)),
    ];
    for (const step of steps) await step().catch(() => {});
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all([this.checkpoints.close(), this.pool.close()]);
  }
}
