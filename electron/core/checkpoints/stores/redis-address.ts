import type { ConnectionOptions } from "node:tls";

export interface RedisConnectionOptions {
  /** `redis://` or `rediss://`, with an optional user, password and database number. */
  url: string;
  /** Used if the URL has none. A function is called for each connection. */
  password?: string | (() => Promise<string | undefined>);
  /** The connect and response timeout. 2,000 by default. */
  timeoutMs?: number;
  /** For `rediss://`, such as the `ca` of a private certificate. */
  tls?: ConnectionOptions;
}

export interface RedisAddress {
  host: string;
  port: number;
  db: number;
  tls: boolean;
  username: string | undefined;
  password: string | undefined;
  /** The scope of a password: scheme, user, host and port. */
  server: string;
  /** The URL without its password, which is safe to store and show. */
  url: string;
}

// Never includes the input, which may contain a password.
const INVALID_URL_MESSAGE =
  "A Redis address looks like redis://host:6379 or, with TLS, rediss://user:password@host:6380/0.";

export function parseRedisUrl(text: string): RedisAddress {
  try {
    const url = new URL(text.trim());
    const database = /^\/?(\d{0,5})$/.exec(url.pathname);
    // A password with an unescaped "/", "?" or "#" would end up in the parts that are refused here.
    if (!/^rediss?:$/.test(url.protocol) || !url.hostname || !database || url.search || url.hash) throw new Error();
    const port = Number(url.port || 6379);
    const db = Number(database[1]);
    const server = `${url.protocol}//${url.username && `${url.username}@`}${url.hostname.toLowerCase()}:${port}`;
    return {
      host: url.hostname.replace(/^\[|\]$/g, ""),
      port,
      db,
      tls: url.protocol === "rediss:",
      username: decodeURIComponent(url.username) || undefined,
      password: decodeURIComponent(url.password) || undefined,
      server,
      url: db === 0 ? server : `${server}/${db}`,
    };
  } catch {
    throw new TypeError(INVALID_URL_MESSAGE);
  }
}
