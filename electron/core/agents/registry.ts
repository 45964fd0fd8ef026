import type { AgentId } from "../../../shared/agents.ts";
import type { Agent, Environment } from "../model/agent.ts";
import { claudeCode } from "./claude-code/agent.ts";
import { codex } from "./codex/agent.ts";
import { omp } from "./omp/agent.ts";
import { pi } from "./pi/agent.ts";

/** A directory is assigned to the first agent that recognizes it, so the more specific layouts come first. */
export const AGENTS: Record<AgentId, Agent> = { "claude-code": claudeCode, codex, pi, omp };

export const AGENT_IDS = Object.keys(AGENTS) as AgentId[];

export const LOCATION_VARIABLES = [...new Set(Object.values(AGENTS).flatMap(agent => agent.locationVariables))];

/** The agent that lists a path in no agent's layout. */
export { getDefaultRuleSet as getLooseFileAgent } from "./pi-format/rule-set.ts";

export const findDirectoryAgent = (directory: string, environment: Environment): AgentId | undefined =>
  AGENT_IDS.find(agent => AGENTS[agent].isAgentDirectory(directory, environment));
