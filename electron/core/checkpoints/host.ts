import path from "node:path";
import pTimeout from "p-timeout";
import * as z from "zod/mini";
import { type GraphCheckpoint, OWN_GRAPH } from "../../../shared/graph-checkpoint.ts";
import type { Settings } from "../../../shared/settings.ts";
import type { PasswordLocation, SourceView } from "../../../shared/thread-sources.ts";
import type { RedisInput } from "../../../shared/threads-ipc.ts";
import { readJson, writeJson } from "../files/json-file.ts";
import { StoreUnavailableError } from "./errors.ts";
import { type Keychain, RedisPasswords } from "./redis-passwords.ts";
import { OperationStoreCheckpointer } from "./store-checkpointer.ts";
import type { BatchOperationStore } from "./stores/batch-store.ts";
import { MemoryOperationStore } from "./stores/memory-store.ts";
import { parseRedisUrl } from "./stores/redis-address.ts";
import { RedisOperationStore } from "./stores/redis-store.ts";
import { SqliteOperationStore } from "./stores/sqlite-store.ts";

const DATABASE_NAME = "checkpoints.db";
const CERTIFICATES_NAME = "redis-certificates.json";
const PUT_TIMEOUT_MS = 2_500;

type HostSettings = Pick<Settings, "checkpointer">;
type StoreDescription = Pick<SourceView, "id" | "kind" | "label">;

export interface CheckpointerSettings {
  get(): HostSettings;
  update(change: HostSettings): unknown;
}

export interface Connection extends StoreDescription {
  store: BatchOperationStore;
  checkpointer: OperationStoreCheckpointer;
}

const certificatesSchema = z.object({ version: z.literal(1), certificates: z.record(z.string(), z.string()) });

export const getRedisId = ({ redisUrl, redisPrefix }: RedisInput): string => `${redisUrl} ${redisPrefix}`;

/** Owns the checkpointer that the settings select. It is opened on first use. */
export class CheckpointHost {
  readonly #settings: CheckpointerSettings;
  readonly dataDirectory: string;
  readonly #passwords: RedisPasswords;
  readonly #memoryStore = new MemoryOperationStore();
  #samplesDirectory: string | undefined;
  #connection: Connection | undefined;
  #isClosed = false;

  constructor(settings: CheckpointerSettings, dataDirectory: string, keychain?: Keychain) {
    this.#settings = settings;
    this.dataDirectory = dataDirectory;
    this.#passwords = new RedisPasswords(dataDirectory, keychain);
    const server = this.#getConfiguredServer();
    if (server) this.#passwords.loadFromEnvironment(server);
  }

  /** Records a step of one of Ballast's runs, or rejects within `PUT_TIMEOUT_MS`. */
  async put(checkpoint: GraphCheckpoint): Promise<void> {
    const { checkpointer, label } = this.getConnection();
    const message = new StoreUnavailableError(`The checkpointer (${label}) timed out after ${PUT_TIMEOUT_MS} ms.`);
    await pTimeout(checkpointer.put(checkpoint), { milliseconds: PUT_TIMEOUT_MS, message });
  }

  /** Switches to sample threads stored in `directory`, or back if it is `undefined`. */
  async useSamples(directory: string | undefined): Promise<void> {
    this.#samplesDirectory = directory;
    this.#disconnect();
    if (directory !== undefined) await (await import("./samples.ts")).seedSamples(this.getConnection().store);
  }

  /** Does not wait for the store: pending calls fail. */
  async close(): Promise<void> {
    this.#isClosed = true;
    this.#disconnect();
  }

  getConnection(): Connection {
    if (this.#isClosed) throw new Error("The checkpointer was closed.");
    const { open, ...description } = this.#resolveStore();
    if (this.#connection?.id === description.id) return this.#connection;
    this.#disconnect();
    const store = open();
    this.#connection = { ...description, store, checkpointer: new OperationStoreCheckpointer(store) };
    return this.#connection;
  }

  getView(): SourceView {
    const { id, kind, label, store } = this.getConnection();
    // Only Redis has other writers.
    const isWritable = kind !== "redis" || this.allowsChanges(id);
    const notice = store instanceof SqliteOperationStore ? store.damage : undefined;
    return { id, kind, label: "Ballast's runs", location: label, isCheckpointer: true, isWritable, notice };
  }

  allowsChanges(id: string): boolean {
    return this.#config.writableConnections.includes(id);
  }

  /** Whether a thread of `graph` may be written on the connection `id`. */
  isWritable(id: string, graph: unknown): boolean {
    const view = this.getView();
    return graph === OWN_GRAPH || (view.id === id && view.isWritable);
  }

  /** Allows or forbids changes to other writers' threads on the connection `id`. */
  setWritable(isWritable: boolean, id = this.getConnection().id): void {
    const otherIds = this.#config.writableConnections.filter(otherId => otherId !== id);
    this.#updateConfig({ writableConnections: isWritable ? [...otherIds, id] : otherIds });
  }

  useLocal(kind: "sqlite" | "memory"): void {
    this.#updateConfig({ kind });
  }

  async useRedis(input: RedisInput): Promise<void> {
    this.#updateConfig({ kind: "redis", redisUrl: await this.saveCredentials(input), redisPrefix: input.redisPrefix });
    this.#disconnect();
  }

  /** Saves the password and the CA certificate that `input` has, for its server. Returns the URL without a password. */
  async saveCredentials({ redisUrl, password, caCertificate }: RedisInput): Promise<string> {
    const address = parseRedisUrl(redisUrl);
    const secret = address.password ?? password;
    if (secret) await this.#passwords.set(address.server, secret);
    if (caCertificate) {
      const certificates = { ...this.#readCertificates(), [address.server]: caCertificate };
      writeJson(path.join(this.dataDirectory, CERTIFICATES_NAME), { version: 1, certificates });
    }
    return address.url;
  }

  /** Connects once without saving anything, and returns the record count under the prefix. */
  async testRedis(input: RedisInput): Promise<number> {
    using store = this.openRedis(input);
    return await store.count();
  }

  /** Returns a store that the caller must close. The credentials default to those saved for its server. */
  openRedis({ redisUrl: url, redisPrefix: prefix, password, caCertificate }: RedisInput): RedisOperationStore {
    const { server, tls } = parseRedisUrl(url);
    const ca = tls ? (caCertificate ?? this.#readCertificates()[server]) : undefined;
    return new RedisOperationStore({
      url,
      prefix,
      password: password || (() => this.#passwords.get(server)),
      tls: { ca },
    });
  }

  getPasswordLocation(): PasswordLocation {
    const server = this.#getConfiguredServer();
    return server ? this.#passwords.getLocation(server) : "none";
  }

  async forgetPassword(): Promise<void> {
    const server = this.#getConfiguredServer();
    if (server) await this.#passwords.forget(server);
    this.#disconnect();
  }

  get #config(): Settings["checkpointer"] {
    return this.#settings.get().checkpointer;
  }

  #updateConfig(change: Partial<Settings["checkpointer"]>): void {
    this.#settings.update({ checkpointer: { ...this.#config, ...change } });
  }

  #readCertificates(): Record<string, string> {
    return readJson(path.join(this.dataDirectory, CERTIFICATES_NAME), certificatesSchema)?.certificates ?? {};
  }

  #getConfiguredServer(): string | undefined {
    try {
      return parseRedisUrl(this.#config.redisUrl).server;
    } catch {
      // An invalid URL in the settings is reported when Redis is used.
      return undefined;
    }
  }

  #resolveStore(): StoreDescription & { open(): BatchOperationStore } {
    const { kind, redisUrl, redisPrefix } = this.#config;
    const id = this.#samplesDirectory ?? this.dataDirectory;
    const open = (): BatchOperationStore => new SqliteOperationStore(path.join(id, DATABASE_NAME));
    if (this.#samplesDirectory) return { id, kind: "samples", label: "Sample data", open };
    if (kind === "sqlite") return { id, kind, label: "This computer", open };
    if (kind === "memory") return { id: kind, kind, label: "Memory", open: () => this.#memoryStore };
    const { url } = parseRedisUrl(redisUrl);
    return {
      id: getRedisId({ redisUrl: url, redisPrefix }),
      kind,
      label: url,
      open: () => this.openRedis({ redisUrl, redisPrefix }),
    };
  }

  #disconnect(): void {
    this.#connection?.store.close();
    this.#connection = undefined;
  }
}
