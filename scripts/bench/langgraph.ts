// `ballast threads`, `prune` and `undo` on LangGraph stores: a small one, and two shapes at ten times the usual size.
import fs from "node:fs";
import path from "node:path";
import { ChatWriter, copyFixtureStore } from "../../electron/core/checkpoints/testing/langgraph-stores.ts";
import { formatBytes } from "../../shared/format.ts";
import { measureBallast, withScratchDirectory } from "./measure.ts";

export const STORE_SHAPES = {
  small: { threadCount: 10, stepCount: 20, messageBytes: 512 },
  "100 MB, long chats": { threadCount: 12, stepCount: 64, messageBytes: 4_096 },
  "1 GB, long chats": { threadCount: 120, stepCount: 64, messageBytes: 4_096 },
  "2,000 short chats": { threadCount: 2_000, stepCount: 10, messageBytes: 128 },
  "20,000 short chats": { threadCount: 20_000, stepCount: 10, messageBytes: 128 },
};

export function writeLangGraphStore(directory: string, shape: (typeof STORE_SHAPES)["small"]): string {
  const store = copyFixtureStore("javascript", directory);
  using writer = new ChatWriter(store);
  writer.database.exec("PRAGMA journal_mode = DELETE; PRAGMA page_size = 4096; VACUUM; PRAGMA journal_mode = WAL");
  for (let index = 0; index < shape.threadCount; index++)
    writer.appendSteps(`chat-${index}`, shape.stepCount, shape.messageBytes);
  return store;
}

async function benchCommands(commands: Record<string, (store: string) => string[]>): Promise<void> {
  const printRow = (name: string, cells: string[]): void =>
    console.log(name.padEnd(22) + cells.map(cell => cell.padStart(22)).join(""));
  printRow("LangGraph store", ["size", ...Object.keys(commands)]);
  for (const [name, shape] of Object.entries(STORE_SHAPES)) {
    await withScratchDirectory(async home => {
      const store = writeLangGraphStore(home, shape);
      const size = formatBytes(fs.statSync(store).size);
      const cells = Object.values(commands).map(getArgs => {
        const { ms, megabytes } = measureBallast(path.join(home, "home"), ...getArgs(store));
        return `${ms.toFixed(0)} ms, ${megabytes.toFixed(0)} MB`;
      });
      printRow(name, [size, ...cells]);
    });
  }
}

export const benchThreads = (): Promise<void> =>
  benchCommands({
    list: store => ["threads", "--store", store],
    "one thread": store => ["threads", "chat-0", "--store", store],
  });

export const benchPrune = (): Promise<void> =>
  benchCommands({
    "dry run": store => ["prune", "--store", store, "--keep", "1"],
    "keep 1": store => ["prune", "--store", store, "--keep", "1", "--apply"],
    undo: () => ["undo", "--apply"],
  });
