export const AGENT_LABELS = {
  omp: "omp",
  pi: "pi",
  codex: "Codex",
  "claude-code": "Claude Code",
} as const;

export type AgentId = keyof typeof AGENT_LABELS;
