import type { PrunePreview, PruneRules } from "../../../shared/thread-edits.ts";
import type { Plan } from "../model/plan.ts";
import type { StorePlan } from "../runs/prune-planner.ts";
import type { Services } from "./services.ts";

/** Stores the plan of the window's prune dialog, so that exactly what it showed is run. */
export class PrunePreviews {
  readonly #services: Services;
  #abortController: AbortController | undefined;
  #plan: StorePlan | undefined;

  constructor(services: Services) {
    this.#services = services;
  }

  /** Cancels the previous preview, and then returns `undefined` for it. */
  async create(path: string, pruneRules: PruneRules): Promise<(PrunePreview & { planId: string }) | undefined> {
    this.cancel();
    this.#abortController = new AbortController();
    const { signal } = this.#abortController;
    const request = this.#services.createRequest("prune", { selection: [path], pruneRules });
    const plan = await this.#services.runs
      .plan(request, { signal })
      .catch(error => (signal.aborted ? undefined : Promise.reject(error)));
    if (signal.aborted) return undefined;
    this.#plan = plan as StorePlan;
    return { ...this.#plan.pruneJob.preview, planId: this.#plan.pruneJob.identity };
  }

  get(planId: string): Plan {
    if (this.#plan?.pruneJob.identity !== planId)
      throw new Error("This preview is out of date. Close it and try again.");
    return this.#plan;
  }

  cancel(): void {
    this.#abortController?.abort();
  }
}
