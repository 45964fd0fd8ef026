// What the sample generators of all agents share.
import fs from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { DAY_MS } from "../../sessions/activity.ts";
import { PROJECTS, TASKS } from "./phrases.ts";
import type { SeededRandom } from "./seeded-random.ts";

export interface SampleOptions {
  sessions: number;
  sessionBytes: [min: number, max: number];
  seed?: number;
  /** If true, some sessions are recent, have subagents or have no replay data. Otherwise all are idle for over 30 days. */
  varied?: boolean;
}

/** Chooses the project, the title and the start time of the session at `index`. */
export function pickSessionDetails(
  random: SeededRandom,
  index: number,
  { seed = 1, varied }: SampleOptions,
): { project: string; cwd: string; title: string; startedMs: number } {
  const project = random.pick(PROJECTS);
  const ageDays = varied && index % 7 === 3 ? random.nextSize(1, 25) : 32 + random.next() * 300;
  const title = TASKS[(index + seed * 7) % TASKS.length];
  return { project, cwd: `/home/sample/code/${project}`, title, startedMs: Math.floor(Date.now() - ageDays * DAY_MS) };
}

/** Creates `file` from the lines that `writeLines` produces, with an mtime one hour after `startedMs`. */
export function writeSampleFile(
  file: string,
  startedMs: number,
  writeLines: (writeLine: (line: string) => void) => void,
): string {
  fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  const fd = fs.openSync(file, "wx", 0o600);
  const lines: string[] = [];
  const flushLines = (): void => {
    const text = lines.splice(0).join("");
    fs.writeFileSync(fd, file.endsWith(".gz") ? gzipSync(text) : text);
  };
  writeLines(line => lines.push(line) >= 5_000 && flushLines());
  flushLines();
  const lastActive = new Date(startedMs + 3_600_000);
  fs.futimesSync(fd, lastActive, lastActive);
  fs.closeSync(fd);
  return file;
}
