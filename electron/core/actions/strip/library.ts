// The library's strip of a single file, on the calling thread.
import fs, { type BigIntStats } from "node:fs";
import path from "node:path";
import type { AgentId } from "../../../../shared/agents.ts";
import type { SkipReason } from "../../../../shared/sessions.ts";
import { iterateCuts } from "../../agents/cuts.ts";
import { readEnvironment } from "../../agents/environment.ts";
import { AGENTS, getLooseFileAgent } from "../../agents/registry.ts";
import { FILE_CHANGED, FileSkippedError, throwSkip, toSkipReason } from "../../files/errors.ts";
import { getFileState, getIdentity } from "../../files/file-state.ts";
import { getRealPath } from "../../files/paths.ts";
import { SourceFile } from "../../files/source-file.ts";
import type { StripRules } from "../../model/agent.ts";
import type { Cuts } from "../../model/content.ts";
import type { SessionLocation } from "../../model/session.ts";
import type { FileSessionStorage } from "../file-session-storage.ts";
import { getContentSkipReason } from "./skip-reasons.ts";
import { stripFile } from "./strip-file.ts";

export interface StripPlan {
  file: string;
  stat: BigIntStats;
  /** The 0-based indices of the lines to edit. */
  strip: ReadonlySet<number>;
  records: number;
  /** Exactly what the file loses; for a `.jsonl.gz`, uncompressed. */
  bytes: number;
  agent: AgentId;
  cuts: Cuts;
}

function locateFile(file: string): SessionLocation & { rules: StripRules } {
  const agentDirectory = getRealPath(path.dirname(file));
  const realPath = path.join(agentDirectory, path.basename(file));
  const agent = getLooseFileAgent(realPath, readEnvironment());
  const rules =
    AGENTS[agent].stripRules ?? throwSkip({ code: "unsupported", message: "Its agent has no strip rules." });
  return { path: realPath, agent, agentDirectory, rules };
}

/** Returns the plan for one transcript, or the reason why there is none. Throws if the file cannot be read. */
export async function explainStrip(file: string, idleBeforeMs: number): Promise<StripPlan | SkipReason> {
  try {
    const stat = fs.lstatSync(file, { bigint: true });
    const { linkSkipReason } = getFileState(stat);
    if (linkSkipReason) return linkSkipReason;
    if (Number(stat.mtimeNs / 1_000n) / 1_000 > idleBeforeMs)
      return { code: "fresh", message: "It was written to recently." };
    const location = locateFile(file);
    await using source = new SourceFile(location.path);
    const { summary, cuts } = await location.rules.findCuts(source);
    const getAgentSkipReason = AGENTS[location.agent].createSkipRule([], readEnvironment());
    const reason = getContentSkipReason(summary) ?? getAgentSkipReason({ ...location, summary }, "strip");
    if (reason) return reason;
    const strip = new Set(Array.from(iterateCuts(cuts), cut => cut.line));
    return {
      file,
      stat,
      strip,
      records: cuts.records,
      bytes: cuts.bytes,
      agent: summary.agent ?? location.agent,
      cuts,
    };
  } catch (error) {
    const reason = toSkipReason(error);
    if (reason.code === "changed" || (error instanceof FileSkippedError && reason.code !== "unreadable")) return reason;
    throw error;
  }
}

/** Returns `undefined` for a file modified after `idleBeforeMs`, for a link, and where there is nothing to remove. */
export async function planStrip(file: string, idleBeforeMs: number): Promise<StripPlan | undefined> {
  const plan = await explainStrip(file, idleBeforeMs);
  return "cuts" in plan ? plan : undefined;
}

/**
 * Returns false, and replaces nothing, if the file differs from the planned one or would not shrink. Throws if the copy
 * cannot be written, a writer holds the publish lock, or a running omp may have the file open.
 */
export async function applyStrip(
  { file, stat, agent, cuts }: StripPlan,
  storage: FileSessionStorage,
): Promise<boolean> {
  try {
    const { rules, ...location } = locateFile(file);
    await using source = new SourceFile(location.path);
    if (source.state.identity !== getIdentity(stat)) throwSkip(FILE_CHANGED);
    // Offsets are valid only for the bytes that they were found in, so a new ctime requires a new scan.
    const currentCuts = cuts.revision === source.revision ? cuts : (await rules.findCuts(source)).cuts;
    if (currentCuts.bytes !== cuts.bytes) throwSkip(FILE_CHANGED);
    await stripFile({ ...location, agent, kind: "strip", key: "" }, source, currentCuts, storage);
    return true;
  } catch (error) {
    if (["changed", "link", "small"].includes(toSkipReason(error).code)) return false;
    throw error;
  }
}
