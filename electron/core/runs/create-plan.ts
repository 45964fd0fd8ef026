import { getRunAction } from "../actions/registry.ts";
import type { Plan, RunRequest } from "../model/plan.ts";
import { type PlanContext, planSessions } from "./planner.ts";
import { type PruneContext, planStorePrune } from "./prune-planner.ts";
import { planUndo } from "./undo-planner.ts";

const PLANNERS = { sessions: planSessions, undoData: planUndo, checkpointStore: planStorePrune };

/** Changes nothing but the index. */
export const createPlan = (request: RunRequest, context: PlanContext & PruneContext): Promise<Plan> =>
  PLANNERS[getRunAction(request.kind)?.jobSource ?? "sessions"](request, context);
