import { AGENTS } from "../agents/registry.ts";
import type { Agent, Environment } from "../model/agent.ts";
import type { Message } from "../model/message.ts";
import type { Session, SessionLocation } from "../model/session.ts";
import { getTitle } from "../sessions/session.ts";

/** What the reader needs of a session, as plain data for a worker. */
export interface TranscriptSource {
  /** Its `agent` is the one that wrote the transcript. */
  location: SessionLocation;
  title: string;
  damage?: string;
  attachments: string[];
  environment: Environment;
  /** Why the scan could not read it as a transcript. */
  scanError: string | undefined;
}

export function getTranscriptSource(session: Session, environment: Environment): TranscriptSource {
  const { path, member, agent, agentDirectory, attachments, summary } = session;
  return {
    location: { path, member, agent: summary.agent ?? agent, agentDirectory },
    title: getTitle(session),
    damage: summary.damage,
    attachments,
    environment,
    scanError: summary.agent ? undefined : summary.skipReason?.message,
  };
}

export const readMessages = (
  { location }: TranscriptSource,
  ...parameters: Parameters<Agent["readMessages"]>
): AsyncIterable<Message> => AGENTS[location.agent].readMessages(...parameters);
