import fs from "node:fs";
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import { Mutex } from "async-mutex";
import type { Handlers } from "../../../shared/ipc.ts";
import type { RunView } from "../../../shared/runs.ts";
import type { Settings } from "../../../shared/settings.ts";
import type { WorkspaceResponses } from "../../../shared/workspace-ipc.ts";
import type { CheckpointHost } from "../checkpoints/host.ts";
import { getRealPath, isDirectory } from "../files/paths.ts";
import type { Environment } from "../model/agent.ts";
import type { Session } from "../model/session.ts";
import { normalizePath } from "../sessions/discovery.ts";
import { setPinned } from "../sessions/marks.ts";
import { getRootSession, getSessionKey, getStoredPath } from "../sessions/session.ts";
import { Catalog } from "./catalog.ts";
import { PrunePreviews } from "./prune-previews.ts";
import type { EmitEvent } from "./row-publisher.ts";
import { RunController } from "./run-controller.ts";
import { createSampleServices } from "./samples/sample-services.ts";
import { SearchService } from "./search-service.ts";
import { Services } from "./services.ts";
import { TranscriptReader } from "./transcript-reader.ts";

const MAINTENANCE_INTERVAL_MS = 3_600_000;

/** The window's state, without any dependency on Electron. It handles the calls of `shared/workspace-ipc.ts`. */
export class Workspace {
  readonly #userServices = new Services();
  readonly checkpoints: CheckpointHost = this.#userServices.checkpoints;
  readonly prunePreviews = new PrunePreviews(this.#userServices);
  readonly search = new SearchService(() => this.#services.dataDirectory);
  readonly #samplesDirectory = path.join(getRealPath(this.#userServices.dataDirectory), "samples");
  readonly reader: TranscriptReader;
  readonly #emit: EmitEvent;
  readonly #catalog: Catalog;
  readonly #runController: RunController;
  readonly #samplesMutex = new Mutex();
  readonly #maintenanceTimer: NodeJS.Timeout;
  /** The user's services, or the samples'. */
  #services = this.#userServices;
  #maintenance: Promise<unknown>;

  readonly handlers: Handlers<keyof WorkspaceResponses> = {
    "sessions.sendPrefetched": () => this.#catalog.sendPrefetched(),
    "sessions.scan": () => {
      this.reader.warmUp();
      return void this.#catalog.scan();
    },
    "sessions.pin": ({ ids, isPinned }) => {
      const sessions = ids.map(id => getRootSession(this.#catalog.getSession(id)));
      setPinned(
        this.#services.dataDirectory,
        sessions.map(({ path, summary }) => getSessionKey(path, summary.sessionId)),
        isPinned,
      );
      return void this.#catalog.refreshRows();
    },
    "samples.use": isEnabled => this.#setSamplesEnabled(isEnabled),
    "settings.get": () => this.settings,
    "settings.update": change => this.#services.settings.update(change),
    "settings.reset": () => this.#services.settings.reset(),
    "directories.remove": ({ index }) =>
      this.#services.settings.update({ directories: this.settings.directories.toSpliced(index, 1) }),
    "undo.free": async () => {
      this.#services.settings.getVerified();
      return void (await this.#services.runs
        .expireUndoData(Number.POSITIVE_INFINITY)
        .finally(() => this.#catalog.refreshRows()));
    },
    "runs.start": request => this.#maintenance.then(() => this.#runController.start(request)),
    "runs.resume": request => this.#maintenance.then(() => this.#runController.resume(request)),
    "runs.cancel": async () => void (await this.#runController.cancel()),
    "runs.dismiss": async ({ id }) => void (await this.#services.runs.dismiss(id)),
    "runs.unfinished": () => this.#maintenance.then(() => this.#services.runs.listResumable()),
    "runs.undoable": () => this.#maintenance.then(() => this.#runController.findUndoableRun()),
    "runs.get": ({ id }) => this.#services.runs.getRun(id),
    "runs.plan": request => this.#runController.listPlannedJobs(request),
    "runs.outcomes": request => this.#runController.listOutcomes(request),
  };

  constructor(emit: EmitEvent) {
    this.#emit = emit;
    this.#catalog = new Catalog(() => this.#services, emit, this.search);
    this.reader = new TranscriptReader(() => this.#services, this.#catalog);
    this.#runController = new RunController(() => this.#services, this.#catalog, emit);
    this.#watchSettings(this.#userServices);
    // The samples of a process that was killed are still there.
    this.#maintenance = Promise.allSettled([this.#userServices.runMaintenance(), this.#removeSamples()]);
    this.#maintenanceTimer = setInterval(() => this.#runMaintenance(), MAINTENANCE_INTERVAL_MS).unref();
  }

  get settings(): Settings {
    return this.#services.settings.get();
  }

  /** For a directory that the user selected or dropped, never one that the page names. */
  async addDirectory(directory: string): Promise<void> {
    if (!isDirectory(directory)) throw new Error(`${path.basename(directory)} is not a directory.`);
    if (this.#services !== this.#userServices) await this.#setSamplesEnabled(false);
    const added = normalizePath(directory, this.#services.environment);
    this.#services.settings.update({ directories: [...new Set([...this.settings.directories, added])] });
    this.#catalog.scan();
  }

  /** A store is never sample data, so its undo data must not be saved in the samples' data directory. */
  async startPrune(planId: string, withoutUndo: boolean): Promise<RunView> {
    const plan = this.prunePreviews.get(planId);
    await (this.#services === this.#userServices ? this.#maintenance : this.#setSamplesEnabled(false));
    const request = this.#services.createRequest("prune", { ...plan.request, policy: { keepsUndoData: !withoutUndo } });
    return this.#runController.startPlan(request, plan);
  }

  get environment(): Environment {
    return this.#services.environment;
  }

  getSession(id: string): Session {
    return this.#catalog.getSession(id);
  }

  /** The file on disk for a row of either list. */
  getSessionPath(id: string): string {
    const session = this.#catalog.findSession(id);
    return session ? getStoredPath(session) : this.#catalog.getPaths(id)[0];
  }

  /** Interrupts a run, which can then be resumed. */
  async close(): Promise<void> {
    clearInterval(this.#maintenanceTimer);
    this.#catalog.close();
    this.prunePreviews.cancel();
    await this.#runController.cancel();
    await Promise.all([this.#userServices[Symbol.asyncDispose](), this.reader.close(), this.search.close()]);
    await this.#removeSamples();
  }

  #runMaintenance(): Promise<unknown> {
    this.#maintenance = this.#maintenance.then(() => this.#services.runMaintenance());
    return this.#maintenance;
  }

  #watchSettings(services: Services): void {
    let [previous, previousProblem] = [services.settings.get(), services.settings.problem];
    services.settings.on("change", async settings => {
      if (services !== this.#services) return;
      const { directories, undoDays, theme, checkpointer } = previous;
      const { problem } = services.settings;
      const affectsPlans =
        problem !== previousProblem || !isDeepStrictEqual({ ...settings, theme, checkpointer }, previous);
      [previous, previousProblem] = [settings, problem];
      this.#emit("settings", settings);
      if (settings.undoDays < undoDays) await this.#runMaintenance();
      if (this.#runController.isBusy || !affectsPlans) return;
      if (settings.directories.join() === directories.join()) this.#catalog.refreshRows();
      else this.#catalog.scan();
    });
  }

  #setSamplesEnabled(isEnabled: boolean): Promise<undefined> {
    return this.#samplesMutex.runExclusive(() => this.#switchServices(isEnabled));
  }

  async #switchServices(isEnabled: boolean): Promise<undefined> {
    if (this.#runController.isBusy) throw new Error("Wait for the run to end, or cancel it, first.");
    this.#catalog.reset({});
    this.#services = this.#userServices;
    try {
      await Promise.all([this.#maintenance, this.search.waitForUpdate()]);
      await this.checkpoints.useSamples(undefined);
      await this.#removeSamples();
      if (!isEnabled) return;
      const services = await createSampleServices(this.#samplesDirectory, this.#userServices);
      await this.checkpoints.useSamples(services.dataDirectory);
      this.#watchSettings(services);
      this.#services = services;
    } finally {
      this.#catalog.reset({ samples: this.#services !== this.#userServices });
      this.#emit("settings", this.settings);
      this.#catalog.scan();
    }
  }

  #removeSamples(): Promise<void> {
    return fs.promises.rm(this.#samplesDirectory, { recursive: true, force: true, maxRetries: 3 });
  }
}
