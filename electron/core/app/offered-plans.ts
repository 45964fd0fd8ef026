import type { Overview } from "../../../shared/overview.ts";
import type { RunKind } from "../../../shared/runs.ts";
import type { Plan, StoreSnapshot } from "../model/plan.ts";
import type { Store } from "../model/session.ts";
import { addFileDeletions } from "../runs/file-planner.ts";
import { planStore } from "../runs/planner.ts";
import { summarizePlan } from "./plan-summary.ts";
import type { Services } from "./services.ts";

const OFFERED_KINDS: RunKind[] = ["clean", "strip", "archive"];
/** A dialog can remain open while newer plans are made. */
const RETAINED_PLAN_COUNT = OFFERED_KINDS.length * 4;

/** The plans behind the window's buttons. The page names one by its id, so that exactly what it showed is run. */
export class OfferedPlans {
  readonly #plans = new Map<number, Plan>();
  #nextId = 0;

  async create(
    services: Services,
    store: Store,
    snapshot: StoreSnapshot,
    signal: AbortSignal,
  ): Promise<Overview["plans"]> {
    const summaries: Overview["plans"] = {};
    for (const kind of OFFERED_KINDS) {
      const sessionPlan = await planStore(services.createRequest(kind), store, snapshot);
      const plan = await addFileDeletions(sessionPlan, snapshot, { ...services, signal });
      const id = this.#nextId++;
      this.#plans.set(id, plan).delete(id - RETAINED_PLAN_COUNT);
      summaries[kind] = { id, ...(await summarizePlan(plan, snapshot)) };
    }
    return summaries;
  }

  /** Releases the plans, each of which retains the sessions of its scan. */
  clear(): void {
    this.#plans.clear();
  }

  get(id: number): Plan {
    const plan = this.#plans.get(id);
    if (!plan)
      throw new Error("The sessions have changed since this plan was shown. Check the new figures and try again.");
    return plan;
  }
}
