// Importing this sets up an empty Redis as the checkpointer of each test.
import { afterAll, afterEach, beforeAll, beforeEach } from "vitest";
import { CheckpointHost } from "../host.ts";
import { SourceRegistry } from "../source-registry.ts";
import { createCheckpoint, createRange, createScratchDirectory, createSettings } from "./fixtures.ts";
import { RECORDS_KEY, RedisServer } from "./redis-server.ts";

export let redis: RedisServer;
export let host: CheckpointHost;
export let sources: SourceRegistry;

beforeAll(async () => {
  redis = await RedisServer.start();
});
beforeEach(async () => {
  await redis.client.flushall();
  const directory = createScratchDirectory();
  host = new CheckpointHost(createSettings(), directory);
  await host.useRedis({ redisUrl: redis.url, redisPrefix: "nexus-ai-pro:operations:" });
  sources = new SourceRegistry(host);
});
afterEach(() => host.close());
afterAll(() => redis.dispose());

export const createSteps = (threadId, count, extra?) =>
  createRange(count).map(step => createCheckpoint(threadId, step, extra));
export const writeRecords = (...fields) => redis.client.hset(RECORDS_KEY, Object.assign({}, ...fields));
export const readHistory = threadId => host.getConnection().checkpointer.history(threadId, Infinity);
export const listSteps = async threadId => (await readHistory(threadId)).map(({ step }) => step).reverse();
export const applyEdit = async change =>
  sources.getEditor().applyEdit((await sources.getEditor().previewEdit(change)).planId);
