import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import * as z from "zod/mini";
import { getErrorMessage } from "../../../shared/format.ts";
import { type SourceList, type SourceView, STORE_FORMATS } from "../../../shared/thread-sources.ts";
import type { RedisInput } from "../../../shared/threads-ipc.ts";
import { readJson, writeJson } from "../files/json-file.ts";
import type { ThreadEditor, ThreadSource } from "../model/threads.ts";
import { StoreUnavailableError } from "./errors.ts";
import { type CheckpointHost, type Connection, getRedisId } from "./host.ts";
import { createRecordSource } from "./threads/record-source.ts";
import { createWorkerSource } from "./worker-source.ts";

/** Each application's store, relative to the home directory or to a project. */
const KNOWN_STORES = [
  ["Deep Agents", ".deepagents/.state/sessions.db"],
  ["Deep Agents", ".deepagents/sessions.db"],
  ["EvoScientist", ".evoscientist/sessions.db"],
  ["deer-flow", ".deer-flow/data/deerflow.db"],
  ["deer-flow", ".deer-flow/checkpoints.db"],
];

const entrySchema = z.union([
  z.looseObject({ kind: z.enum(STORE_FORMATS), path: z.string(), label: z.string() }),
  z.looseObject({ kind: z.literal("redis"), redisUrl: z.string(), redisPrefix: z.string() }),
]);
const fileSchema = z.object({ version: z.literal(1), sources: z.array(entrySchema) });

type SourceEntry = z.infer<typeof entrySchema>;

const getSourceId = (entry: SourceEntry): string => `opened:${entry.kind === "redis" ? getRedisId(entry) : entry.path}`;

/** The Timeline's sources: the checkpointer, and the stores that the user opened. Opening one never writes to it. */
export class SourceRegistry {
  readonly #host: CheckpointHost;
  readonly #file: string;
  readonly #checkpointerSources = new WeakMap<Connection, ThreadSource>();
  readonly #openedSources = new Map<string, ThreadSource>();

  constructor(host: CheckpointHost) {
    this.#host = host;
    this.#file = path.join(host.dataDirectory, "thread-sources.json");
  }

  /** The checkpointer is first. */
  listSources(): SourceList {
    const sources = [this.#host.getView()];
    let entries: SourceEntry[] = [];
    try {
      entries = this.#readEntries();
    } catch (error) {
      sources[0].notice = getErrorMessage(error);
    }
    const suggestions = findKnownStores().filter(store => !entries.some(entry => entry.path === store.path));
    return { sources: [...sources, ...entries.map(entry => this.#completeEntry(entry))], suggestions };
  }

  /** Returns the source's id. Rejects, and lists nothing, if the file is not a store. */
  async openFile(file: string): Promise<string> {
    const realPath = fs.existsSync(file) ? fs.realpathSync(file) : file;
    const source = createWorkerSource(realPath);
    try {
      const label = findKnownStores().find(store => store.path === realPath)?.label ?? path.basename(realPath);
      return await this.#addEntry({ kind: await source.getFormat(), path: realPath, label }, source);
    } catch (error) {
      await source.close();
      throw error;
    }
  }

  /** `suggestion` must be a path from `listSources`, so that the page cannot specify any other file. */
  openSuggestion(suggestion: string): Promise<string> {
    if (!findKnownStores().some(store => store.path === suggestion))
      throw new Error(`${suggestion} is not a known store.`);
    return this.openFile(suggestion);
  }

  async openRedis(input: RedisInput): Promise<string> {
    return this.#addEntry({
      kind: "redis",
      redisUrl: await this.#host.saveCredentials(input),
      redisPrefix: input.redisPrefix,
    });
  }

  /** Removes a store from the list, and revokes the permission to change it. */
  async closeSource(sourceId: string): Promise<void> {
    if (this.#getEntry(sourceId).kind === "redis") this.setWritable(sourceId, false);
    this.#writeEntries(this.#readEntries().filter(entry => getSourceId(entry) !== sourceId));
    await this.#releaseSource(sourceId);
  }

  setWritable(sourceId: string, isWritable: boolean): void {
    const entry = this.#isCheckpointer(sourceId) ? undefined : this.#getEntry(sourceId);
    if (entry && entry.kind !== "redis") throw new Error(`${entry.path} is opened read-only.`);
    this.#host.setWritable(isWritable, entry && getRedisId(entry));
  }

  /** Returns the checkpointer if `sourceId` is omitted. */
  getSource(sourceId?: string): ThreadSource {
    if (sourceId === undefined || this.#isCheckpointer(sourceId)) {
      const connection = this.#host.getConnection();
      const source =
        this.#checkpointerSources.get(connection) ??
        createRecordSource(connection.store, graph => this.#host.isWritable(connection.id, graph));
      this.#checkpointerSources.set(connection, source);
      return source;
    }
    const source = this.#openedSources.get(sourceId) ?? this.#createSource(this.#getEntry(sourceId));
    this.#openedSources.set(sourceId, source);
    return source;
  }

  getEditor(sourceId?: string): ThreadEditor {
    const { editor } = this.getSource(sourceId);
    if (!editor) throw new Error(`The source ${sourceId} is read-only.`);
    return editor;
  }

  getFilePath(sourceId: string): string {
    const entry = this.#getEntry(sourceId);
    if (entry.kind === "redis") throw new Error(`The source ${sourceId} is not a file.`);
    return entry.path;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#openedSources.keys()].map(sourceId => this.#releaseSource(sourceId)));
  }

  #isCheckpointer(sourceId: string): boolean {
    return sourceId === this.#host.getConnection().id;
  }

  #createSource(entry: SourceEntry): ThreadSource {
    if (entry.kind !== "redis") return createWorkerSource(entry.path);
    return createRecordSource(this.#host.openRedis(entry), () => this.#host.allowsChanges(getRedisId(entry)));
  }

  #completeEntry(entry: SourceEntry): SourceView {
    const view = { id: getSourceId(entry), kind: entry.kind, isCheckpointer: false };
    if (entry.kind !== "redis") return { ...view, label: entry.label, location: entry.path, isWritable: false };
    const { redisUrl, redisPrefix } = entry;
    const isWritable = this.#host.allowsChanges(getRedisId(entry));
    const label = redisUrl.replace(/^rediss?:\/\//, "");
    return { ...view, label, location: `${redisUrl} ${redisPrefix}`, isWritable, redis: { redisUrl, redisPrefix } };
  }

  /** Replaces an open source of the same id, so that new credentials take effect. */
  async #addEntry(entry: SourceEntry, source?: ThreadSource): Promise<string> {
    const sourceId = getSourceId(entry);
    const entries = new Map(this.#readEntries().map(other => [getSourceId(other), other]));
    this.#writeEntries([...entries.set(sourceId, entry).values()]);
    const released = this.#releaseSource(sourceId);
    if (source) this.#openedSources.set(sourceId, source);
    await released;
    return sourceId;
  }

  async #releaseSource(sourceId: string): Promise<void> {
    const source = this.#openedSources.get(sourceId);
    this.#openedSources.delete(sourceId);
    await source?.close();
  }

  #getEntry(sourceId: string): SourceEntry {
    const entry = this.#readEntries().find(entry => getSourceId(entry) === sourceId);
    if (!entry) throw new StoreUnavailableError(`The source ${sourceId} is not open.`);
    return entry;
  }

  #readEntries(): SourceEntry[] {
    try {
      return readJson(this.#file, fileSchema)?.sources ?? [];
    } catch (error) {
      throw new Error(`The list of opened stores, ${this.#file}, cannot be read: ${getErrorMessage(error)}.`);
    }
  }

  #writeEntries(sources: SourceEntry[]): void {
    writeJson(this.#file, { version: 1, sources });
  }
}

function findKnownStores(): SourceList["suggestions"] {
  const home = os.homedir();
  const directories = [home, process.cwd(), path.join(home, "deer-flow"), path.join(home, "deer-flow", "backend")];
  const stores = directories.flatMap(directory =>
    KNOWN_STORES.flatMap(([label, relativePath]) => {
      const file = path.join(directory, relativePath);
      return fs.existsSync(file) ? [{ label, path: fs.realpathSync(file) }] : [];
    }),
  );
  return [...new Map(stores.map(store => [store.path, store])).values()];
}
