import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

const REPORT_PEAK = path.resolve("scripts/bench/report-peak.cjs");

export interface Measurement {
  ms: number;
  megabytes: number;
  stdout: string;
}

export const getMedian = (numbers: number[]): number => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

export async function withScratchDirectory<Result>(work: (directory: string) => Promise<Result>): Promise<Result> {
  using directory = fs.mkdtempDisposableSync(path.join(fs.realpathSync(os.tmpdir()), "ballast-bench-"));
  return await work(directory.path);
}

/** Runs a program from start to exit, with its own home directory and an otherwise empty environment. */
export function measureProgram(home: string, program: string, args: string[]): Measurement {
  const env = { PATH: process.env.PATH, HOME: home, BALLAST_HOME: path.join(home, "data") };
  const startMs = performance.now();
  const { status, stdout, stderr } = spawnSync(program, args, {
    env,
    encoding: "utf8",
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  const ms = performance.now() - startMs;
  if (status !== 0) throw new Error(`${program} ${args.join(" ")} failed:\n${stdout?.slice(-2_000)}${stderr}`);
  return { ms, megabytes: (Number(stderr.trim().split("\n").at(-1)) * 1024) / 1e6, stdout };
}

export const measureBallast = (home: string, ...args: string[]): Measurement =>
  measureProgram(home, process.execPath, ["--require", REPORT_PEAK, "out/main/cli.cjs", ...args]);

/** Otherwise the first fsync of a run would pay for writing its input. */
export function flushDisk(): void {
  if (process.platform !== "win32") execFileSync("sync");
}

/** Copies `store` to omp's default directory in a new home directory under `parent`, and returns that home. */
export function createHomeFrom(parent: string, store: string): string {
  const home = fs.mkdtempSync(path.join(parent, "home-"));
  fs.cpSync(store, path.join(home, ".omp", "agent"), { recursive: true, preserveTimestamps: true });
  flushDisk();
  return home;
}
