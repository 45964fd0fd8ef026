// The longest stalls of the main process and of the page, in the real window. Needs a build and a display.
import fs from "node:fs";
import path from "node:path";
import { type Ballast, createHome, getBallastDirectory, launchBallast, showScreen } from "../../e2e/support/launch.ts";
import { SettingsStore } from "../../electron/core/app/settings-store.ts";
import { RedisOperationStore, SqliteOperationStore } from "../../electron/core/checkpoints/index.ts";
import type { BatchOperationStore } from "../../electron/core/checkpoints/stores/batch-store.ts";
import { createCheckpoint, createRange, createRawThread } from "../../electron/core/checkpoints/testing/fixtures.ts";
import { RedisServer } from "../../electron/core/checkpoints/testing/redis-server.ts";
import { DEFAULT_SETTINGS } from "../../shared/settings.ts";
import { STORE_SHAPES, writeLangGraphStore } from "./langgraph.ts";
import { takeStalls } from "./stalls.ts";

const THREADS = 10_000;
const STEPS = 10;
const MESSAGES = 25_000;

async function populateStore(store: BatchOperationStore): Promise<void> {
  const writeThreads = (threads: Record<string, string>[]): Promise<boolean> =>
    store.commit(
      [],
      threads.flatMap(thread => Object.entries(thread).map(([id, text]) => ({ id, text }))),
    );
  const state = { text: "word ".repeat(200) };
  for (const batchIndex of createRange(THREADS / 100)) {
    await writeThreads(
      createRange(100).map(n =>
        createRawThread(createRange(STEPS).map(step => createCheckpoint(`thread-${batchIndex}-${n}`, step, { state }))),
      ),
    );
  }
  // A sliding window of messages, 5 MB in each step, is the hard case for the diff.
  const messages = createRange(MESSAGES + 6).map(id => ({ id, role: "user", text: `${id} ${"word ".repeat(32)}` }));
  await writeThreads([
    createRawThread(
      createRange(6).map(step =>
        createCheckpoint("wide", step, { state: { messages: messages.slice(step, step + MESSAGES) } }),
      ),
    ),
  ]);
  store.close();
}

function createProbe(ballast: Ballast, title: string) {
  const { page } = ballast;
  const printRow = (name: string, cells: string[]): void =>
    console.log(name.padEnd(34) + cells.map(cell => cell.padStart(12)).join(""));
  printRow(`Timeline on ${title}`, ["elapsed", "main stall", "page stall"]);
  return {
    waitForText: (text: string | RegExp): Promise<void> => page.getByText(text).first().waitFor({ timeout: 120_000 }),
    async measureGesture(name: string, action: () => Promise<unknown>): Promise<void> {
      await takeStalls(ballast);
      const start = performance.now();
      await action();
      const elapsedMs = performance.now() - start;
      await page.waitForTimeout(100);
      printRow(
        `  ${name}`,
        [elapsedMs, ...(await takeStalls(ballast))].map(ms => `${ms.toFixed(0)} ms`),
      );
    },
  };
}

async function measureLangGraph(ballast: Ballast, store: string): Promise<void> {
  const { app, page } = ballast;
  const { measureGesture, waitForText } = createProbe(ballast, "1 GB of LangGraph");
  await app.evaluate(
    ({ dialog }, file) => void Object.assign(dialog, { showOpenDialog: async () => ({ filePaths: [file] }) }),
    store,
  );
  await showScreen(page, "Timeline");
  const clickButton = (name: string): Promise<void> => page.getByRole("button", { name, exact: true }).click();
  await waitForText("No runs yet");
  await measureGesture("open, all rows", () =>
    clickButton("Open a store…").then(() => waitForText(/128 threads · \d/)),
  );
  await measureGesture("open a thread", () =>
    page
      .getByText("chat-115")
      .click()
      .then(() => waitForText(/^64 steps · .* MB/)),
  );
  await measureGesture("prune preview", () => clickButton("Prune…").then(() => waitForText("Frees about")));
  await measureGesture("prune", () => clickButton("Prune").then(() => waitForText("Pruned 1 store")));
}

async function measureGestures(ballast: Ballast, kind: string): Promise<void> {
  const { page } = ballast;
  const { measureGesture, waitForText } = createProbe(ballast, kind);
  const search = page.locator("input[type=search]");

  await showScreen(page, "Settings");
  await measureGesture("first rows", () => showScreen(page, "Timeline").then(() => waitForText("10 steps")));
  await measureGesture("all 10,000 rows", () => waitForText(/10,001 threads · \d/));
  await measureGesture("following, for 5 s", () => page.waitForTimeout(5_000));
  await measureGesture("select all", () =>
    page
      .locator("[aria-label=Threads]")
      .press("ControlOrMeta+a")
      .then(() => waitForText("10,001 threads selected")),
  );
  await measureGesture("search", () => search.fill("wide").then(() => waitForText("1 of 10,001")));
  await measureGesture("open a 5 MB state", () =>
    page
      .getByText("wide")
      .click()
      .then(() => waitForText("Show earlier messages")),
  );
  await measureGesture("diff it", () =>
    page
      .getByText("Changes", { exact: true })
      .click()
      .then(() => waitForText("id: 25004")),
  );
  await measureGesture("step back, diffing", () =>
    page
      .locator("[aria-label=Steps]")
      .press("ArrowLeft")
      .then(() => waitForText("id: 25003")),
  );
}

export async function benchTimeline(): Promise<void> {
  for (const kind of ["sqlite", "redis", "langgraph"]) {
    const home = createHome();
    const redis = kind === "redis" ? await RedisServer.start() : undefined;
    let ballast: Ballast | undefined;
    try {
      const directory = getBallastDirectory(home);
      if (redis)
        new SettingsStore(directory).update({
          checkpointer: { ...DEFAULT_SETTINGS.checkpointer, kind: "redis", redisUrl: redis.url },
        });
      const store = kind === "langgraph" ? writeLangGraphStore(home, STORE_SHAPES["1 GB, long chats"]) : undefined;
      if (!store)
        await populateStore(
          redis
            ? new RedisOperationStore({ url: redis.url })
            : new SqliteOperationStore(path.join(directory, "checkpoints.db")),
        );
      ballast = await launchBallast(home);
      await (store ? measureLangGraph(ballast, store) : measureGestures(ballast, kind));
    } finally {
      await ballast?.app.close();
      await redis?.dispose();
      fs.rmSync(home, { recursive: true, force: true, maxRetries: 5 });
    }
  }
}
