import path from "node:path";
import * as z from "zod/mini";
import { readJson } from "../../files/json-file.ts";
import type { Agent } from "../../model/agent.ts";
import { expandHome } from "../environment.ts";
import { createFormatAgent } from "../pi-format/format-agent.ts";
import { getPiDirectories, hasAgentLayout } from "../pi-format/locations.ts";
import { getDefaultRuleSet } from "../pi-format/rule-set.ts";

const SETTINGS_SCHEMA = z.object({ sessionDir: z.optional(z.nullable(z.string())) });

export const pi: Agent = {
  ...createFormatAgent("pi"),
  getDirectories: getPiDirectories,
  readSessionDirectorySetting(agentDirectory, environment) {
    const sessionDir = readJson(path.join(agentDirectory, "settings.json"), SETTINGS_SCHEMA)?.sessionDir;
    return sessionDir ? expandHome(sessionDir, environment) : undefined;
  },
  isAgentDirectory: (directory, environment) =>
    getDefaultRuleSet(directory, environment) === "pi" && hasAgentLayout(directory),
};
