import fs from "node:fs";
import path from "node:path";
import { writeClaudeSampleStore } from "../core/app/samples/claude-sample-store.ts";
import { writeCodexSampleStore } from "../core/app/samples/codex-sample-store.ts";
import type { SampleOptions } from "../core/app/samples/sample-files.ts";
import { getSampleDirectories, writeSampleStore } from "../core/app/samples/sample-store.ts";

export const AGENT_ROOTS = [".omp", ".pi", ".codex", ".claude"];

/** Writes sessions to each agent's default directory, and returns their paths. pi uses `seed + 1`. */
export function writeFourAgentHome(home: string, { seed = 1, ...overrides }: Partial<SampleOptions> = {}): string[] {
  const options: SampleOptions = { sessions: 5, sessionBytes: [60_000, 120_000], seed, ...overrides };
  const [omp, pi, codex, claude] = getSampleDirectories(home);
  return [
    ...writeSampleStore(omp, options),
    ...writeSampleStore(pi, { ...options, agent: "pi", seed: seed + 1 }),
    ...writeCodexSampleStore(codex, options),
    ...writeClaudeSampleStore(claude, options),
  ];
}

/** The number of archived or compressed sessions under each of `AGENT_ROOTS`. */
export const countZstdFiles = (home: string): number[] =>
  AGENT_ROOTS.map(root => fs.globSync("**/*.zst", { cwd: path.join(home, root) }).length);
