import type { Session } from "../model/session.ts";

/** The session that `session` is shown under, or `session` itself. */
export function getTopAncestor(session: Session): Session {
  let ancestor = session;
  for (let next: Session | undefined = session; next; next = next.parent ?? next.origin) ancestor = next;
  return ancestor;
}

/** Sets `origin` on the top-level sessions. An origin that would close a cycle is left out. */
export function resolveOrigins(sessions: readonly Session[]): void {
  const forks = sessions.filter(session => session.summary.originId && !session.parent);
  if (forks.length === 0) return;
  const sessionsById = Map.groupBy(sessions, session => session.summary.sessionId);
  // Workers finish in any order, and the result must not depend on it.
  const comparePaths = (a: Session, b: Session): number => (a.path < b.path ? -1 : 1);
  for (const fork of forks.sort(comparePaths)) {
    const candidates = sessionsById.get(fork.summary.originId ?? "")?.sort(comparePaths) ?? [];
    const origin = candidates.find(({ agentDirectory }) => agentDirectory === fork.agentDirectory) ?? candidates[0];
    if (origin && getTopAncestor(origin) !== fork) fork.origin = origin;
  }
}
