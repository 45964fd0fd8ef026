// Ballast beside the real `omp gc`, if `omp` is on the PATH. BENCH_STORES replaces the generated stores with copies of
// the agent directories that it lists.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { formatTable } from "../../electron/cli/output.ts";
import { type SampleStoreOptions, writeSampleStore } from "../../electron/core/app/samples/sample-store.ts";
import {
  createHomeFrom,
  getMedian,
  type Measurement,
  measureBallast,
  measureProgram,
  withScratchDirectory,
} from "./measure.ts";

const ROUND_COUNT = Number(process.env.BENCH_ROUNDS ?? 3);
const RETAIN_NONE = ["--cold-archive-after-days", "0", "--retain-newest-global", "0", "--retain-newest-per-cwd", "0"];
const STRIP = ["strip", "--strip-after-days", "0", "--min-bytes", "0"];

const GENERATED_STORES: Record<string, SampleStoreOptions> = {
  "mixed, 1 GB": { sessions: 520, sessionBytes: [2e4, 12e6] },
  "one file, 500 MB": { sessions: 1, sessionBytes: [5e8, 5e8] },
  "small files, 200 MB": { sessions: 5_000, sessionBytes: [8e3, 8e4] },
  "gzip, 200 MB": { sessions: 105, sessionBytes: [2e4, 12e6], gzip: true },
};

const hasOmp = spawnSync("omp", ["--version"]).status === 0;

/** omp's time on an empty directory is subtracted, which leaves out its start. Ballast's time is the whole process. */
function measureOmp(home: string, ...flags: string[]): number {
  if (!hasOmp) return Number.NaN;
  const run = (agentDirectory: string): number =>
    measureProgram(home, "omp", [
      "gc",
      "--json",
      "--agent-dir",
      agentDirectory,
      "--strip-after-days",
      "0",
      ...RETAIN_NONE,
      ...flags,
    ]).ms;
  const startMs = Math.min(...[1, 2].map(() => run(fs.mkdtempSync(path.join(home, "empty-")))));
  return run(path.join(home, ".omp", "agent")) - startMs;
}

/** Copies are deleted only after the round: on ext4, creating files is slow just after many were deleted. */
function measureRound(directory: string, store: string): Record<string, [ompMs: number, Measurement]> {
  const createHome = (): string => createHomeFrom(directory, store);
  const [home, ompHome] = [createHome(), createHome()];
  const [ompDryRun, ompStrip] = [measureOmp(ompHome, "--strip"), measureOmp(ompHome, "--strip", "--apply")];
  const results: ReturnType<typeof measureRound> = {
    "dry run": [ompDryRun, measureBallast(home, ...STRIP)],
    "second dry run": [ompDryRun, measureBallast(home, ...STRIP)],
    "strip with undo": [ompStrip, measureBallast(createHome(), ...STRIP, "--apply")],
    "strip, no undo": [ompStrip, measureBallast(createHome(), ...STRIP, "--apply", "--no-undo")],
  };
  if (!fs.existsSync(path.join(store, "sessions"))) return results;
  const ompArchive = measureOmp(createHome(), "--archive", "--apply");
  return { ...results, archive: [ompArchive, measureBallast(createHome(), "archive", "--apply", ...RETAIN_NONE)] };
}

export async function benchOmp(): Promise<void> {
  const rows = [[`Median of ${ROUND_COUNT} rounds`, "", "omp gc", "Ballast", "ratio", "peak memory"]];
  for (const name of process.env.BENCH_STORES?.split(path.delimiter) ?? Object.keys(GENERATED_STORES)) {
    const rounds: ReturnType<typeof measureRound>[] = [];
    await withScratchDirectory(async directory => {
      for (let seed = 1; seed <= ROUND_COUNT; seed++) {
        const store = GENERATED_STORES[name] ? path.join(directory, `store-${seed}`) : name;
        if (GENERATED_STORES[name]) writeSampleStore(store, { ...GENERATED_STORES[name], seed });
        rounds.push(measureRound(directory, store));
      }
    });
    for (const job of Object.keys(rounds[0])) {
      const pairs = rounds.map(round => round[job]);
      const formatMedian = (getValue: (pair: [number, Measurement]) => number, unit: string): string => {
        const median = getMedian(pairs.map(getValue));
        return Number.isNaN(median) ? "–" : `${median.toFixed(2)}${unit}`;
      };
      rows.push([
        path.basename(name),
        job,
        formatMedian(([ompMs]) => ompMs / 1e3, " s"),
        formatMedian(([, ballast]) => ballast.ms / 1e3, " s"),
        formatMedian(([ompMs, ballast]) => ompMs / ballast.ms, "x"),
        `${Math.max(...pairs.map(([, ballast]) => ballast.megabytes)).toFixed(0)} MB`,
      ]);
    }
  }
  console.log(formatTable(rows, [2, 3, 4, 5]));
}
