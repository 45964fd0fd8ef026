import type { SkipReason } from "../../../shared/sessions.ts";
import { ACTIONS } from "../actions/registry.ts";
import type { Job } from "../model/job.ts";
import type { Policy, StoreSnapshot } from "../model/plan.ts";
import type { Session } from "../model/session.ts";
import { getRootSession } from "../sessions/session.ts";

/**
 * Selects a session's one action: the first in `policy.actions` that has a job for it. Otherwise it returns the first
 * reason against one, or `undefined` if none of them applies. A pure function.
 */
export function selectAction(session: Session, policy: Policy, snapshot: StoreSnapshot): Job | SkipReason | undefined {
  // A subagent is removed with its session.
  const rootResult =
    session.parent && policy.actions.length > 1 ? selectAction(getRootSession(session), policy, snapshot) : undefined;
  if (rootResult && "kind" in rootResult && ACTIONS[rootResult.kind].removesSession) return undefined;
  let firstReason: SkipReason | undefined;
  for (const kind of policy.actions) {
    const result = ACTIONS[kind].createJob?.(session, policy, snapshot);
    if (result && "kind" in result) return result;
    firstReason ??= result;
  }
  return firstReason;
}
