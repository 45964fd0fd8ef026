import { onTestFinished } from "vitest";
import { RedisServer } from "./redis-server.ts";

/** Starts a server for the current test. */
export async function startRedis(options?) {
  const redis = await RedisServer.start(options);
  onTestFinished(() => redis.dispose());
  return redis;
}
