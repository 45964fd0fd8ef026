// The real window on 20,000 sessions of four agents, and on one huge one. Needs a build and a display.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import {
  type Ballast,
  createEnvironment,
  createHome,
  getBallastDirectory,
  getOmpDirectory,
  launchBallast,
  PROJECT_ROOT,
} from "../../e2e/support/launch.ts";
import { writeSampleStore } from "../../electron/core/app/samples/sample-store.ts";
import { writeFourAgentHome } from "../../electron/testing/four-agents.ts";
import { flushDisk, getMedian } from "./measure.ts";
import { takeStalls } from "./stalls.ts";

const writeManySessions = (home: string): string[] =>
  writeFourAgentHome(home, { sessions: 20_000 / 4, sessionBytes: [10_000, 30_000] });
const writeLargeSession = (home: string): string[] =>
  writeSampleStore(getOmpDirectory(home), { sessions: 1, sessionBytes: [500e6, 500e6] });

// Playwright's locators walk the whole page and would be a stall themselves, so these run in the page.
const STRIP = `document.querySelector(".strip-action button")`;
const CLEANUP = `document.querySelector(".cleanup-action button")`;
const CONFIRM = `[...document.querySelectorAll("[role=dialog] button")].find(button => /^Free up/.test(button.textContent))`;
const ROWS_SHOWN = `document.querySelector(".table-row")`;
const SCAN_ENDED = `document.querySelector("[aria-label='Scan again']:enabled")`;
const getRunBarCondition = (text: string): string =>
  `document.querySelector(".run-bar")?.textContent.includes("${text}")`;
const getTypingScript = (text: string): string =>
  `(input => { input.focus(); input.select(); document.execCommand("insertText", false, "${text}"); })(document.querySelector("input[type=search]"))`;

function printTiming(name: string, ms: number, stalls?: number[]): void {
  const columns = [ms, ...(stalls ?? [])].map(value => `${value.toFixed(0)} ms`.padStart(12));
  console.log(`  ${name.padEnd(36)}${columns.join("")}`);
}

/** Runs `action` in the page, and returns the time until the first frame in which `done` is true has been painted. */
const timeInPage = ({ page }: Ballast, action: string, done = "true"): Promise<number> =>
  page.evaluate<number>(`(async () => {
    const start = performance.now();
    ${action};
    while (!(${done})) {
      if (performance.now() - start > 120000) throw new Error("Timed out after 120 s waiting for the page condition.");
      await new Promise(resolve => setTimeout(resolve, 10));
    }
    await new Promise(resolve => requestAnimationFrame(() => setTimeout(resolve)));
    return performance.now() - start;
  })()`);

/** One launch is noisy, so this takes the median of five. */
function timeFirstRows(home: string, label: string, afterEach = (): void => {}): void {
  const electron: string = createRequire(import.meta.url)("electron");
  const flags = process.getuid?.() === 0 ? ["--no-sandbox"] : [];
  const args = ["-r", path.join(import.meta.dirname, "first-rows.cjs"), PROJECT_ROOT, ...flags];
  const times = Array.from({ length: 5 }, () => {
    const launched = Date.now();
    const painted = execFileSync(electron, args, {
      env: createEnvironment(home),
      encoding: "utf8",
      stdio: "pipe",
      timeout: 60_000,
    });
    afterEach();
    return Number(painted) - launched;
  });
  printTiming(`first rows, ${label}`, getMedian(times));
}

async function withApp<Result>(home: string, label: string, use: (app: Ballast) => Promise<Result>): Promise<Result> {
  const launched = performance.now();
  const ballast = await launchBallast(home);
  try {
    await timeInPage(ballast, "", ROWS_SHOWN);
    await takeStalls(ballast);
    await timeInPage(ballast, "", `!${CLEANUP}.disabled`);
    printTiming(`whole scan, ${label}`, performance.now() - launched, await takeStalls(ballast));
    return await use(ballast);
  } finally {
    await ballast.app.close();
  }
}

async function timeBrowsing(ballast: Ballast): Promise<void> {
  const getClickScript = (selector: string): string => `document.querySelector("${selector}").click()`;
  const gestures = {
    sort: ["title", "project", "lastActive", "reclaimable", "status", "size"].map(name =>
      getClickScript(`.heading-${name} button`),
    ),
    search: ["r", "retry", "date picker", "zzz", " "].map(getTypingScript),
    "select all": Array<string>(4).fill(getClickScript("[role=checkbox]")),
  };
  for (const [name, actions] of Object.entries(gestures)) {
    const times: number[] = [];
    for (const action of actions) times.push(await timeInPage(ballast, action));
    printTiming(`${name}, slowest of ${times.length}`, Math.max(...times));
  }
}

async function timeCleanup(ballast: Ballast): Promise<number> {
  await timeInPage(ballast, `${CLEANUP}.click()`, CONFIRM);
  await takeStalls(ballast);
  const ms = await timeInPage(ballast, `${CONFIRM}.click()`, getRunBarCondition("Cleaned up"));
  await timeInPage(ballast, "", SCAN_ENDED);
  printTiming("clean-up", ms, await takeStalls(ballast));
  return ms;
}

async function timeCancel(ballast: Ballast): Promise<void> {
  await timeInPage(ballast, `${STRIP}.click()`, `document.querySelector(".progress")?.ariaValueNow > 5`);
  printTiming(
    "cancel",
    await timeInPage(ballast, `document.querySelector(".run-bar button").click()`, getRunBarCondition("stopped")),
  );
}

async function timeOpenSession(ballast: Ballast): Promise<void> {
  const open = `${ROWS_SHOWN}.dispatchEvent(new MouseEvent("dblclick", { bubbles: true }))`;
  const firstTurns = await timeInPage(ballast, open, `document.querySelector(".message-row")`);
  printTiming("open it: first messages", firstTurns);
  const rest = await timeInPage(ballast, "", `!document.querySelector(".turn-chart .spinner")`);
  printTiming("open it: all turns", firstTurns + rest);
}

/** Like the app, it has scanned the store before. */
function cleanFromCommandLine(home: string): number {
  const cli = path.join(PROJECT_ROOT, "out", "main", "cli.cjs");
  const run = (...args: string[]): unknown =>
    execFileSync(process.execPath, [cli, ...args], { env: createEnvironment(home), stdio: "ignore" });
  run("clean");
  const start = performance.now();
  run("clean", "--apply");
  const ms = performance.now() - start;
  printTiming("the same from the command line", ms);
  return ms;
}

async function withHome<Result>(
  writeHome: (home: string) => unknown,
  use: (home: string) => Promise<Result> | Result,
): Promise<Result> {
  const home = createHome();
  try {
    writeHome(home);
    flushDisk();
    return await use(home);
  } finally {
    fs.rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  }
}

export async function benchApp(): Promise<void> {
  const columns = ["took", "main stall", "page stall"].map(title => title.padStart(12)).join("");
  console.log("The app on 20,000 sessions".padEnd(38) + columns);
  const inApp = await withHome(writeManySessions, async home => {
    timeFirstRows(home, "no index", () => fs.rmSync(getBallastDirectory(home), { recursive: true, force: true }));
    await withApp(home, "no index", timeBrowsing);
    timeFirstRows(home, "indexed");
    return withApp(home, "indexed", timeCleanup);
  });
  const onCommandLine = await withHome(writeManySessions, cleanFromCommandLine);
  console.log(`  ${"app over command line".padEnd(36)}${`${(inApp / onCommandLine).toFixed(2)}x`.padStart(12)}`);

  console.log("The app on one 500 MB transcript".padEnd(38) + columns);
  await withHome(writeLargeSession, home =>
    withApp(home, "no index", app => timeCancel(app).then(() => timeOpenSession(app))),
  );
}
