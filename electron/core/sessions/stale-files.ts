import type { AgentId } from "../../../shared/agents.ts";
import { AGENTS } from "../agents/registry.ts";
import type { StaleFile, StaleFileQuery } from "../model/agent.ts";
import type { WorkerContext } from "../model/worker.ts";

/** A worker task. */
export const findStaleFiles = async (
  query: StaleFileQuery & { agent: AgentId },
  { mutex, onProgress }: WorkerContext,
): Promise<StaleFile[]> =>
  mutex.runExclusive(async () => (await AGENTS[query.agent].findStaleFiles?.(query, onProgress)) ?? []);
