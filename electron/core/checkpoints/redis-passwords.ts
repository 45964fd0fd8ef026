import path from "node:path";
import pTimeout from "p-timeout";
import * as z from "zod/mini";
import type { PasswordLocation } from "../../../shared/thread-sources.ts";
import { readJson, writeJson } from "../files/json-file.ts";

export interface KeychainEntry {
  getPassword(): Promise<string | null | undefined>;
  setPassword(password: string): Promise<void>;
  deletePassword(): Promise<unknown>;
}

export type Keychain = (account: string) => Promise<KeychainEntry>;

/** Long enough to answer the system's prompt to unlock it. */
const KEYCHAIN_TIMEOUT_MS = 30_000;

const openSystemKeychain: Keychain = async account => {
  if (process.env.BALLAST_KEYCHAIN === "off") throw new Error("BALLAST_KEYCHAIN is set to off.");
  const { AsyncEntry } = await import("@napi-rs/keyring");
  // Linux would otherwise fall back to the kernel keyring, which does not persist across a reboot.
  return new AsyncEntry("Ballast", account, { linux: { store: "secret-service" } });
};

const serverListSchema = z.object({ version: z.literal(1), servers: z.array(z.string()) });

/** Redis passwords, each tied to one server so that it is never sent to another. */
export class RedisPasswords {
  readonly #dataDirectory: string;
  /** Lists the servers that have a keychain entry, so that the keychain is not queried for any other. */
  readonly #listFile: string;
  readonly #keychain: Keychain;
  readonly #cache = new Map<string, { password: string; location: PasswordLocation }>();

  constructor(dataDirectory: string, keychain: Keychain = openSystemKeychain) {
    this.#dataDirectory = dataDirectory;
    this.#listFile = path.join(dataDirectory, "keychain-entries.json");
    this.#keychain = keychain;
  }

  /** Uses `BALLAST_REDIS_PASSWORD`, if it is set, as the password of this one server. */
  loadFromEnvironment(server: string): void {
    const password = process.env.BALLAST_REDIS_PASSWORD;
    if (password) this.#cache.set(server, { password, location: "environment" });
  }

  getLocation(server: string): PasswordLocation {
    return this.#cache.get(server)?.location ?? (this.#readServerList().includes(server) ? "keychain" : "none");
  }

  async get(server: string): Promise<string | undefined> {
    const cached = this.#cache.get(server);
    if (cached || !this.#readServerList().includes(server)) return cached?.password;
    return (await this.#withKeychainEntry(server, entry => entry.getPassword())) ?? undefined;
  }

  async set(server: string, password: string): Promise<void> {
    const saved = await this.#withKeychainEntry(server, entry => entry.setPassword(password).then(() => true));
    this.#cache.set(server, { password, location: saved ? "keychain" : "session" });
    this.#updateServerList(server, Boolean(saved));
  }

  async forget(server: string): Promise<void> {
    this.#cache.delete(server);
    if (!this.#readServerList().includes(server)) return;
    const removed = await this.#withKeychainEntry(server, entry => entry.deletePassword().then(() => true));
    if (!removed) throw new Error("The system keychain cannot be reached, so the password is still in it.");
    this.#updateServerList(server, false);
  }

  /** Returns `undefined` if the keychain is missing or locked, or times out. */
  #withKeychainEntry<Value>(
    server: string,
    work: (entry: KeychainEntry) => Promise<Value>,
  ): Promise<Value | undefined> {
    const outcome = this.#keychain(`${server} for ${this.#dataDirectory}`).then(work);
    return pTimeout(outcome, { milliseconds: KEYCHAIN_TIMEOUT_MS }).catch(() => undefined);
  }

  #readServerList(): string[] {
    try {
      return readJson(this.#listFile, serverListSchema)?.servers ?? [];
    } catch {
      // Redis then reports a missing password, and saving one rewrites the list.
      return [];
    }
  }

  #updateServerList(server: string, isSaved: boolean): void {
    const others = this.#readServerList().filter(saved => saved !== server);
    writeJson(this.#listFile, { version: 1, servers: isSaved ? [...others, server] : others });
  }
}
