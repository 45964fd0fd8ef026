import { isIP } from "node:net";
import type { Redis } from "ioredis";
import { getErrorMessage } from "../../../../shared/format.ts";
import { StoreUnavailableError } from "../errors.ts";
import { parseRedisUrl, type RedisAddress, type RedisConnectionOptions } from "./redis-address.ts";

const ERROR_MESSAGES: [RegExp, string][] = [
  [/^NOAUTH/, "needs a password"],
  [/^WRONGPASS|invalid password/, "refused the user name or password"],
  [/^NOPERM|can't run this command/, "does not allow this user to do that"],
  [/\bOOM\b/, "is out of memory"],
  [/\bREADONLY\b/, "is a read-only replica"],
  [/\bWRONGTYPE\b/, "holds something other than records under this key prefix"],
  [/^LOADING/, "is still loading its data"],
  [/^MOVED/, "is part of a cluster, which is not supported"],
  [/DB index/, "has no database of that number"],
  [/self.signed|unable to verify|local issuer/, "has a certificate from an unknown CA. Supply the CA's certificate"],
  [/ECONNREFUSED/, "refused the connection. Check that it is running"],
  [/ENOTFOUND|EAI_AGAIN/, "cannot be found. Check the host name"],
  [/ETIMEDOUT|timeout/i, "timed out"],
  [/ECONNRESET|EPIPE|Connection is closed/, "closed the connection"],
];

/** Connects on demand. Commands are never queued or retried, so a failure is prompt and final. */
export class RedisConnection {
  readonly #address: RedisAddress;
  readonly #options: RedisConnectionOptions;
  #client: Redis | undefined;
  #connecting: Promise<Redis> | undefined;
  #password: string | undefined;
  /** The client rejects calls with "Connection is closed", and reports the cause only in an event. */
  #cause: unknown;
  #isClosed = false;

  constructor(options: RedisConnectionOptions) {
    this.#address = parseRedisUrl(options.url);
    this.#options = options;
  }

  async withClient<Value>(work: (client: Redis) => Promise<Value>): Promise<Value> {
    try {
      if (!this.#connecting && this.#client?.status === "ready") return await work(this.#client);
      this.#connecting ??= this.#connect().finally(() => {
        this.#connecting = undefined;
      });
      return await work(await this.#connecting);
    } catch (error) {
      throw this.#translateError(this.#cause ?? error);
    }
  }

  close(): void {
    this.#isClosed = true;
    this.#disconnect();
  }

  #disconnect(): void {
    this.#client?.disconnect();
    this.#client = undefined;
  }

  async #connect(): Promise<Redis> {
    const { host, port, db, username, tls } = this.#address;
    const { password, timeoutMs = 2_000 } = this.#options;
    const { Redis } = await import("ioredis");
    this.#cause = undefined;
    this.#password = this.#address.password ?? (typeof password === "function" ? await password() : password);
    if (this.#isClosed) throw new Error("Connection is closed");
    const client = new Redis({
      host,
      port,
      db,
      username,
      password: this.#password,
      tls: tls ? { servername: isIP(host) ? undefined : host, ...this.#options.tls } : undefined,
      protocol: 2,
      lazyConnect: true,
      retryStrategy: null,
      enableOfflineQueue: false,
      enableReadyCheck: false,
      disableClientInfo: true,
      connectTimeout: timeoutMs,
      socketTimeout: timeoutMs,
      disconnectTimeout: 0,
    });
    this.#client = client;
    client.on("error", error => {
      if (this.#client === client) this.#cause ??= error;
    });
    try {
      await client.connect();
      // After a failed SELECT the client would continue in database 0.
      if (this.#cause) throw this.#cause;
      return client;
    } catch (error) {
      this.#disconnect();
      throw error;
    }
  }

  // The client's errors carry the arguments of the failed command, so none is passed on as a cause.
  #translateError(error: unknown): StoreUnavailableError {
    const message = getErrorMessage(error) || String((error as { code?: unknown }).code);
    const known = ERROR_MESSAGES.find(([pattern]) => pattern.test(message))?.[1];
    const withoutArguments = message.replace(/,? with args beginning with.*/s, "").replace(/\.$/, "");
    const detail = this.#password ? withoutArguments.replaceAll(this.#password, "***") : withoutArguments;
    return new StoreUnavailableError(
      `Redis at ${this.#address.host}:${this.#address.port} ${known ?? `failed: ${detail}`}.`,
    );
  }
}
