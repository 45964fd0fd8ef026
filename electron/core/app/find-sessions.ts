// Resolves a command's SESSION argument: a path, the agent's id for a session, or a unique prefix of that id.
import fs from "node:fs";
import type { Session } from "../model/session.ts";
import { findEnclosingDirectory, normalizePath } from "../sessions/discovery.ts";
import { scanStore } from "../sessions/scan.ts";
import { getActivePath, getRootSession } from "../sessions/session.ts";
import type { Services } from "./services.ts";

const MAX_LISTED_MATCHES = 5;

const isPath = (argument: string): boolean => /[\\/]|\.(jsonl|gz|zst)$/.test(argument) || fs.existsSync(argument);

/** Returns the files and copies of one session. */
function matchId(id: string, sessions: readonly Session[]): Session[] {
  const candidates = id ? sessions.filter(session => session.summary.sessionId.startsWith(id)) : [];
  const exact = candidates.filter(session => session.summary.sessionId === id);
  const matches = exact.length > 0 ? exact : candidates;
  if (matches.length === 0) throw new Error(`No session has the id "${id}". \`ballast scan --json\` lists the ids.`);
  const distinct = Map.groupBy(matches, ({ agentDirectory, summary }) => `${agentDirectory}\0${summary.sessionId}`);
  // The earlier files of a session have its id too.
  if (distinct.size === 1) return matches.filter(({ parent }) => !parent || !matches.includes(parent));
  const paths = [...distinct.values()].slice(0, MAX_LISTED_MATCHES).map(([session]) => session.path);
  throw new Error(`"${id}" matches ${distinct.size} sessions. Give a longer id or a path: ${paths.join(", ")}`);
}

/** The paths for `RunRequest.selection`. The plan reports a path at which there is no session. */
export async function resolveSelection(
  names: readonly string[],
  services: Services,
  directories = services.listDirectories(),
): Promise<string[]> {
  const { sessions } = names.every(isPath) ? { sessions: [] } : await scanStore(directories, services);
  const resolveName = (name: string): string[] =>
    isPath(name)
      ? [normalizePath(name, services.environment)]
      : matchId(name, sessions).map(session => session.activePath);
  return [...new Set(names.flatMap(resolveName))];
}

async function matchPath(name: string, services: Services): Promise<Session[]> {
  const file = normalizePath(name, services.environment);
  const activePath = getActivePath(file);
  const root = findEnclosingDirectory(file, services.environment)?.agentDirectory ?? file;
  const isRelated = (session: Session): boolean =>
    activePath.startsWith(getRootSession(session).activePath.replace(/\.jsonl$/, ""));
  const { sessions } = await scanStore([root], { ...services, shouldDefer: session => !isRelated(session) });
  const matches = sessions.filter(session => session.activePath === activePath);
  const exact = matches.filter(session => session.path === file);
  if (matches.length === 0) throw new Error(`There is no session or archive at ${file}.`);
  return exact.length > 0 ? exact : matches;
}

/** Of several copies or files of the session, it returns the unarchived one that was written last. */
export async function resolveSession(
  name: string,
  services: Services,
  directories = services.listDirectories(),
): Promise<Session> {
  const matches = isPath(name)
    ? await matchPath(name, services)
    : matchId(name, (await scanStore(directories, services)).sessions);
  return matches.toSorted(
    (a, b) => Number(a.isArchived) - Number(b.isArchived) || b.state.mtimeMs - a.state.mtimeMs,
  )[0];
}
