// Runs the built command line as a real process, on stores in scratch directories.
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { gunzipSync, zstdDecompressSync } from "node:zlib";
import { writeSampleStore } from "../core/app/samples/sample-store.ts";
import { createScratchDirectory } from "./transcripts.ts";

const CLI = path.resolve("out/main/cli.cjs");
const FAULTS = path.resolve("electron/testing/faults.cjs");

/** A fault script. The loop stops its thread until the signal is delivered. */
export const KILL = 'process.kill(process.pid, "SIGKILL"); for (;;);';

/** `npm run stress` sets this, to run the same tests for much longer. */
export const STRESS = process.env.STRESS === "1";

/** File modes apply to root only without these capabilities. */
export const UNPRIVILEGED_PREFIX =
  process.getuid?.() === 0 ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] : [];

export const NO_RETENTION_FLAGS = ["--retain-newest-global", "0", "--retain-newest-per-cwd", "0"];

/** A home with an omp store at its default location. */
export function createHome(options = {}) {
  const home = createScratchDirectory();
  const store = path.join(home, options.agent === "pi" ? ".pi/agent" : ".omp/agent");
  const data = path.join(home, "data");
  const files = writeSampleStore(store, { sessions: 6, sessionBytes: [60_000, 120_000], ...options });

  /** `fault` is described in faults.cjs. */
  function startCli(args, { fault, prefix = [], env = {} } = {}) {
    // A restored session counts as active, and most tests change the same sessions again immediately.
    if (!options.keepsActivations && fs.existsSync(path.join(data, "activations.log")))
      fs.rmSync(path.join(data, "activations.log"));
    const [program, ...rest] = [...prefix, process.execPath, ...(fault ? ["--require", FAULTS] : []), CLI, ...args];
    const child = spawn(program, rest, {
      env: { ...process.env, HOME: home, BALLAST_HOME: data, FAULT: JSON.stringify(fault), ...env },
    });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8").on("data", chunk => {
        output[name] += chunk;
      });
    }
    const exited = new Promise((resolve, reject) => {
      child.on("error", reject).on("close", (code, signal) => {
        resolve({
          ...output,
          code,
          signal,
          json: args.includes("--json") && output.stdout ? JSON.parse(output.stdout) : undefined,
        });
      });
    });
    return { child, exited };
  }

  const runCli = (args, options = {}) => startCli(args, options).exited;
  return {
    home,
    store,
    data,
    files,
    startCli,
    runCli,
    runJson: (...args) => runCli([...args, "--json"]).then(({ json }) => json),
  };
}

export const listFiles = directory =>
  fs.existsSync(directory)
    ? fs
        .readdirSync(directory, { recursive: true, withFileTypes: true })
        .filter(entry => !entry.isDirectory())
        .map(entry => path.join(entry.parentPath, entry.name))
        .sort()
    : [];

const DECODERS = { ".jsonl.gz": gunzipSync, ".jsonl.zst": zstdDecompressSync };

export const readContent = file =>
  (DECODERS[file.slice(file.lastIndexOf(".jsonl"))] ?? Buffer.from)(fs.readFileSync(file));

/** Uncompressed content, mode and mtime. */
export function getFingerprint(file) {
  const { mode, mtimeNs } = fs.statSync(file, { bigint: true });
  return `${createHash("sha1").update(readContent(file)).digest("hex")} ${mode.toString(8)} ${mtimeNs / 1000n}`;
}

/** Maps each file under `directory` to its fingerprint, so that a stale file fails a comparison. */
export const snapshotFiles = directory =>
  Object.fromEntries(listFiles(directory).map(file => [path.relative(directory, file), getFingerprint(file)]));

/** Registers a running omp with `pid` in `home`. Returns a function that unregisters it. */
export function registerOmp(home, pid = process.pid) {
  const file = path.join(home, ".omp/run/daemons/d1/clients/c1.json");
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, JSON.stringify({ pid, projectDir: "/work" }));
  return () => fs.rmSync(file);
}
