// The other jobs, at three sizes, to show that none grows faster than its input.

import fs from "node:fs";
import path from "node:path";
import { formatTable } from "../../electron/cli/output.ts";
import { readEnvironment } from "../../electron/core/agents/environment.ts";
import { writeSampleStore } from "../../electron/core/app/samples/sample-store.ts";
import { WorkerPool } from "../../electron/core/app/workers/pool.ts";
import type { ReaderRequest } from "../../electron/core/reader/transcript-server.ts";
import { writeFourAgentHome } from "../../electron/testing/four-agents.ts";
import { flushDisk, measureBallast, withScratchDirectory } from "./measure.ts";

const SESSION_COUNTS = [12, 400, 4_000];
const TRANSCRIPT_BYTES = [2e7, 2e8, 2e9];

async function timeCommands(home: string, sessionCount: number): Promise<Record<string, number>> {
  const files = writeFourAgentHome(home, { sessions: sessionCount / 4, sessionBytes: [1e5, 2e6] });
  flushDisk();
  const time = (...args: string[]): number => measureBallast(home, ...args).ms;
  const timeUndo = (): number => {
    const ms = time("undo", "--apply");
    // A session that was put back counts as active, which would leave nothing for the next command.
    fs.rmSync(path.join(home, "data", "activations.log"));
    return ms;
  };
  return {
    "--help": time("--help"),
    "scan, no index": time("scan"),
    scan: time("scan"),
    "search, no index": time("search", "retry"),
    search: time("search", "retry"),
    "show one session": time("show", files[0]),
    strip: time("strip", "--apply"),
    "undo the strip": timeUndo(),
    compress: time("compress", "--apply"),
    "undo the compression": timeUndo(),
    "clean, dry run": time("clean"),
    clean: time("clean", "--apply"),
    "restore all": time("restore", "--apply", ...files),
    "delete omp's and pi's": time("delete", "--apply", ...files.slice(0, sessionCount / 2)),
    "undo the deletion": timeUndo(),
  };
}

async function timeTranscript(directory: string, bytes: number): Promise<Record<string, number>> {
  const [file] = writeSampleStore(directory, { sessions: 1, sessionBytes: [bytes, bytes] });
  flushDisk();
  const pool = new WorkerPool(1, { isResident: true });
  const location = { path: file, agent: "omp", agentDirectory: directory } as const;
  const source = { location, title: "", attachments: [], environment: readEnvironment(), scanError: undefined };
  const time = async (request: ReaderRequest): Promise<number> => {
    const startMs = performance.now();
    await pool.run("serveTranscript", { source, request });
    return performance.now() - startMs;
  };
  const [id, limit] = ["", 40];
  const times = {
    "first screen": await time({ name: "transcript.rows", id, start: { line: 0 }, limit }),
    "whole outline": await time({ name: "transcript.turns", id, order: "position", offset: 0, limit }),
    "last screen": await time({ name: "transcript.rows", id, start: { line: Number.MAX_SAFE_INTEGER }, limit }),
  };
  await pool.close();
  return times;
}

async function printSizes(
  headings: string[],
  sizes: number[],
  time: (directory: string, size: number) => Promise<Record<string, number>>,
): Promise<void> {
  const columns: Record<string, number>[] = [];
  for (const size of sizes) columns.push(await withScratchDirectory(directory => time(directory, size)));
  const rows = Object.keys(columns[0]).map(job => [job, ...columns.map(column => `${column[job].toFixed(0)} ms`)]);
  console.log(`${formatTable([headings, ...rows], [1, 2, 3])}\n`);
}

export async function benchScaling(): Promise<void> {
  await printSizes(["Sessions of about 0.6 MB", ...SESSION_COUNTS.map(String)], SESSION_COUNTS, timeCommands);
  await printSizes(["Opening one transcript", "20 MB", "200 MB", "2 GB"], TRANSCRIPT_BYTES, timeTranscript);
}
