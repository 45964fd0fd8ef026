import type { StoreFormat } from "../../../shared/thread-sources.ts";
import type { ThreadSource } from "../model/threads.ts";
import { readDatabase } from "./foreign-database.ts";
import { createLangGraphSource } from "./langgraph/source.ts";
import { createForeignStore } from "./stores/foreign-store.ts";
import { createRecordSource } from "./threads/record-source.ts";

export interface FileSource extends ThreadSource {
  getFormat(): Promise<StoreFormat>;
}

/** Opens a SQLite store of any known format, read-only. Its calls block the thread; `worker-source.ts` has ones that do not. */
export function openFileSource(path: string): FileSource {
  const format = readDatabase(path, database => database.detectFormat());
  const source =
    format === "langgraph" ? createLangGraphSource(path) : createRecordSource(createForeignStore(path, format));
  return { ...source, getFormat: async () => format };
}
