import type { ActionKind } from "../../../shared/runs.ts";
import { hasFileId } from "../files/file-state.ts";
import { pathExists } from "../files/paths.ts";
import type { AgentJob, JobResult } from "../model/job.ts";
import type { Session } from "../model/session.ts";
import { getRootSession, getTitle, hashText } from "../sessions/session.ts";

const getRootKey = (session: Session): string => hashText(getRootSession(session).activePath);

export function createSessionJob(kind: ActionKind, session: Session, forecastBytes: number): AgentJob {
  const { path, agent, agentDirectory, state } = session;
  const { size, identity } = state;
  return {
    kind,
    path,
    agent,
    agentDirectory,
    title: getTitle(session),
    sessionKey: getRootKey(session),
    size,
    identity,
    forecastBytes,
  };
}

/** A job is in effect while the file that it wrote is in place. */
export const recoverFromOutput = (_path: string, result: JobResult): JobResult | undefined =>
  hasFileId(result.outputPath, result.outputId) ? result : undefined;

/** A move is in effect while its output is in place and its source is gone. */
export const recoverMove = (path: string, result: JobResult): JobResult | undefined =>
  pathExists(path) ? undefined : recoverFromOutput(path, result);
