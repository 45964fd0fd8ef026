import { isInside } from "../../files/paths.ts";
import type { Environment } from "../../model/agent.ts";
import { getPiRoot } from "./locations.ts";

/** Whose strip rules and resume algorithm apply to a transcript. */
export type RuleSet = "omp" | "pi";

/** The rule set for the real path `file` if its content has neither omp's title slot nor pi's `modelId`. */
export const getDefaultRuleSet = (file: string, environment: Environment): RuleSet =>
  isInside(getPiRoot(environment), file) ? "pi" : "omp";
