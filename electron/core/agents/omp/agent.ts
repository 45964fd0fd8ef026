import type { Agent } from "../../model/agent.ts";
import { createFormatAgent } from "../pi-format/format-agent.ts";
import { getOmpDirectories, hasAgentLayout } from "../pi-format/locations.ts";
import { getExtraDirectories } from "./extra-directories.ts";

export const omp: Agent = {
  ...createFormatAgent("omp"),
  getDirectories: getOmpDirectories,
  getExtraDirectories,
  isAgentDirectory: hasAgentLayout,
};
