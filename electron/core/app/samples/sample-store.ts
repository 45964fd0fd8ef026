import fs from "node:fs";
import path from "node:path";
import { getArtifactDirectory } from "../../agents/archive-paths.ts";
import { writeClaudeSampleStore } from "./claude-sample-store.ts";
import { writeCodexSampleStore } from "./codex-sample-store.ts";
import { pickSessionDetails, type SampleOptions, writeSampleFile } from "./sample-files.ts";
import { DIALECTS, type TranscriptSpec, writeSampleTranscript } from "./sample-transcript.ts";
import { SeededRandom } from "./seeded-random.ts";

export interface SampleStoreOptions extends SampleOptions {
  agent?: keyof typeof DIALECTS;
  /** Writes the sessions as gzip archives. */
  gzip?: boolean;
}

const writeTranscriptFile = (file: string, random: SeededRandom, spec: TranscriptSpec): string =>
  writeSampleFile(file, spec.startedMs, writeLine => writeSampleTranscript(random, spec, writeLine));

/** Writes an agent directory of synthetic sessions, and returns their paths. */
export function writeSampleStore(directory: string, options: SampleStoreOptions): string[] {
  const { agent = "omp", sessions, sessionBytes, seed = 1, gzip, varied } = options;
  const dialect = DIALECTS[agent];
  const random = new SeededRandom(seed);
  return Array.from({ length: sessions }, (_, index) => {
    const { project, ...details } = pickSessionDetails(random, index, options);
    const spec: TranscriptSpec = {
      dialect,
      id: random.nextBytes(16, "hex"),
      ...details,
      bytes: random.nextSize(...sessionBytes),
      model: varied && index % 3 === 1 ? "local" : random.pick(dialect.strippableModels),
    };
    const name = `${new Date(spec.startedMs).toISOString().replace(/[:.]/g, "-")}_${spec.id}.jsonl${gzip ? ".gz" : ""}`;
    const file = path.join(directory, gzip ? "archive/sessions" : "sessions", `-code-${project}`, name);
    writeTranscriptFile(file, random, spec);
    if (!varied || !dialect.hasSubagents || index % 5 !== 0) return [file];
    const subagent = { id: random.nextBytes(16, "hex"), title: "Map the code involved", bytes: spec.bytes / 4 };
    const subagentFile = path.join(getArtifactDirectory(file), "Explore.jsonl");
    writeTranscriptFile(subagentFile, random, { ...spec, ...subagent });
    fs.writeFileSync(path.join(getArtifactDirectory(file), "test-run.log"), "ok\n".repeat(spec.bytes / 30));
    return [file, subagentFile];
  }).flat();
}

/** The default directories of omp, pi, Codex and Claude Code under `home`. */
export const getSampleDirectories = (home: string): string[] =>
  [".omp/agent", ".pi/agent", ".codex", ".claude"].map(name => path.join(home, name));

/** A worker task. Replaces `directory` with a home directory of sample sessions. */
export function writeSampleHome({ directory }: { directory: string }): void {
  const [omp, pi, codex, claude] = getSampleDirectories(directory);
  fs.rmSync(directory, { recursive: true, force: true });
  writeSampleStore(omp, { sessions: 110, sessionBytes: [20_000, 1_200_000], varied: true });
  writeSampleStore(omp, { sessions: 4, sessionBytes: [200_000, 1_500_000], seed: 2, gzip: true });
  writeSampleStore(pi, { agent: "pi", sessions: 14, sessionBytes: [30_000, 1_500_000], seed: 3, varied: true });
  writeClaudeSampleStore(claude, { sessions: 24, sessionBytes: [40_000, 2_000_000], seed: 5, varied: true });
  writeCodexSampleStore(codex, { sessions: 30, sessionBytes: [60_000, 3_000_000], seed: 4, varied: true });
}
