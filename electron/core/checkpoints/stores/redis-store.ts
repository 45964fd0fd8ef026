import { DEFAULT_SETTINGS } from "../../../../shared/settings.ts";
import { BatchOperationStore } from "./batch-store.ts";
import type { RecordText } from "./operation-store.ts";
import type { RedisConnectionOptions } from "./redis-address.ts";
import { RedisConnection } from "./redis-connection.ts";

export interface RedisStoreOptions extends RedisConnectionOptions {
  /** Records are the fields of the hash `<prefix>records`. `nexus-ai-pro:operations:` by default. */
  prefix?: string;
}

// Records are only compared and stored, since Lua's JSON codec refuses some valid JSON. An empty text is no record.
// Removals run first, so that a server that is out of memory still accepts a trim.
const COMMIT_SCRIPT = `
local firstChange = 2 + 2 * ARGV[1]
for i = 2, firstChange - 1, 2 do
  if (redis.call('HGET', KEYS[1], ARGV[i]) or '') ~= ARGV[i + 1] then return 0 end
end
for i = firstChange, #ARGV, 2 do
  if ARGV[i + 1] == '' then redis.call('HDEL', KEYS[1], ARGV[i]) end
end
for i = firstChange, #ARGV, 2 do
  if ARGV[i + 1] ~= '' then redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1]) end
end
return 1`;

/** The methods of an ioredis client that the store calls. */
export interface RedisClient {
  call(command: string, args: (string | number)[]): Promise<unknown>;
  pipeline(commands: string[][]): { exec(): Promise<[error: Error | null, result: unknown][] | null> };
}

/** Records in one Redis hash. Reading runs no script. */
export class RedisOperationStore<Result = unknown> extends BatchOperationStore<Result> {
  readonly #connection: {
    withClient<Value>(work: (client: RedisClient) => Promise<Value>): Promise<Value>;
    close(): void;
  };
  readonly #key: string;

  /** Connects on first use, and again after a failure. */
  constructor(options: RedisStoreOptions);
  /** Uses the caller's `client`, propagates its errors, and does not disconnect it on `close`. */
  constructor(client: RedisClient, options?: Pick<RedisStoreOptions, "prefix">);
  constructor(target: RedisStoreOptions | RedisClient, options?: Pick<RedisStoreOptions, "prefix">) {
    super();
    const isClient = "pipeline" in target;
    this.#connection = isClient ? { withClient: work => work(target), close() {} } : new RedisConnection(target);
    this.#key = `${(isClient ? options : target)?.prefix ?? DEFAULT_SETTINGS.checkpointer.redisPrefix}records`;
  }

  async readMany(ids: string[]): Promise<(string | undefined)[]> {
    if (ids.length === 0) return [];
    const texts = await this.#sendCommand<(string | null)[]>("hmget", [this.#key, ...ids]);
    return texts.map(text => text ?? undefined);
  }

  sizes(ids: string[]): Promise<number[]> {
    return this.#connection.withClient(async client => {
      const replies = await client.pipeline(ids.map(id => ["hstrlen", this.#key, id])).exec();
      return (replies ?? []).map(([error, size]) => {
        if (error) throw error;
        return size as number;
      });
    });
  }

  listIds(): Promise<string[]> {
    return this.#sendCommand("hkeys", [this.#key]);
  }

  /** Returns the record count, which is a cheap connection test. */
  count(): Promise<number> {
    return this.#sendCommand("hlen", [this.#key]);
  }

  async commit(expected: RecordText[], changes: RecordText[]): Promise<boolean> {
    const pairs = [...expected, ...changes].flatMap(({ id, text }) => [id, text ?? ""]);
    return (await this.#sendCommand("eval", [COMMIT_SCRIPT, 1, this.#key, expected.length, ...pairs])) === 1;
  }

  close(): void {
    this.#connection.close();
  }

  #sendCommand<Reply>(command: string, args: (string | number)[]): Promise<Reply> {
    return this.#connection.withClient(client => client.call(command, args) as Promise<Reply>);
  }
}
