// `npm run bench` runs all of these, and `npm run bench -- omp app` those that are named.
import os from "node:os";
import { benchApp } from "./app.ts";
import { benchCheckpoints } from "./checkpoints.ts";
import { benchPrune, benchThreads } from "./langgraph.ts";
import { benchOmp } from "./omp.ts";
import { benchScaling } from "./scaling.ts";
import { benchSearch } from "./search.ts";
import { benchTimeline } from "./timeline.ts";

const BENCHMARKS: Record<string, () => Promise<void>> = {
  omp: benchOmp,
  scaling: benchScaling,
  checkpoints: benchCheckpoints,
  app: benchApp,
  timeline: benchTimeline,
  threads: benchThreads,
  prune: benchPrune,
  search: benchSearch,
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
if (!names.every(name => name in BENCHMARKS)) throw new Error(`Choose from: ${Object.keys(BENCHMARKS).join(", ")}`);

console.log(`${os.availableParallelism()} × ${os.cpus()[0].model}, ${os.type()}, Node ${process.versions.node}`);
for (const name of names) {
  console.log();
  await BENCHMARKS[name]();
}
