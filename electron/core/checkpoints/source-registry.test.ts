import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openDatabase } from "../files/sqlite.ts";
import { CheckpointHost } from "./host.ts";
import { SourceRegistry } from "./source-registry.ts";
import { createCheckpoint, createRawThread, createScratchDirectory, createSettings } from "./testing/fixtures.ts";
import { copyFixtureStore } from "./testing/langgraph-stores.ts";
import { createCertificate, findFreePort, RECORDS_KEY } from "./testing/redis-server.ts";
import { startRedis } from "./testing/start-redis.ts";

const redisPrefix = "nexus-ai-pro:operations:";

function openRegistry(directory = createScratchDirectory()) {
  const host = new CheckpointHost(createSettings(), directory);
  const sources = new SourceRegistry(host);
  onTestFinished(() => Promise.all([sources.close(), host.close()]));
  const listIds = async (sourceId?) =>
    (await sources.getSource(sourceId).listThreads()).threads.map(({ threadId }) => threadId);
  return { directory, host, sources, listIds };
}

test("an opened Redis receives no runs, and no change until that is allowed", async () => {
  const redis = await startRedis();
  const records = createRawThread([createCheckpoint("theirs", 0, { metadata: { graph: "ballast" } })]);
  await redis.client.hset(RECORDS_KEY, records);
  const { host, sources, listIds } = openRegistry();
  const sourceId = await sources.openRedis({ redisUrl: redis.url, redisPrefix });
  await host.put(createCheckpoint("run", 0));
  expect([await listIds(), await listIds(sourceId)]).toEqual([["run"], ["theirs"]]);
  await expect(sources.getEditor(sourceId).forkThread("theirs", 0, "copy")).rejects.toThrow("read-only");
  expect(await redis.client.hgetall(RECORDS_KEY)).toEqual(records);

  sources.setWritable(sourceId, true);
  await sources.getEditor(sourceId).forkThread("theirs", 0, "copy");
  await sources.closeSource(sourceId);
  await sources.openRedis({ redisUrl: redis.url, redisPrefix });
  expect(sources.listSources().sources[1].isWritable).toBe(false);
});

test("a private CA is saved for its server", async () => {
  const port = await findFreePort();
  const { certificate, options } = createCertificate(createScratchDirectory(), port);
  await startRedis({ options });
  const input = { redisUrl: `rediss://127.0.0.1:${port}`, redisPrefix };
  const { directory, sources, listIds } = openRegistry();
  await expect(listIds(await sources.openRedis(input))).rejects.toThrow("unknown CA");
  const sourceId = await sources.openRedis({ ...input, caCertificate: certificate });
  expect(await openRegistry(directory).listIds(sourceId)).toEqual([]);
});

test("nexus-ai-pro's SQLite table opens read-only, and is still listed after a restart", async () => {
  const file = path.join(createScratchDirectory(), "nexus.db");
  using database = openDatabase(file);
  database.exec("CREATE TABLE nexus_operations (id TEXT PRIMARY KEY, status TEXT, doc TEXT)");
  for (const row of Object.entries(createRawThread([createCheckpoint("a", 0), createCheckpoint("a", 1)]))) {
    database.prepare("INSERT INTO nexus_operations (id, doc) VALUES (?, ?)").run(...row);
  }
  const before = fs.readFileSync(file);
  const first = openRegistry();
  const sourceId = await first.sources.openFile(file);
  const { sources, listIds } = openRegistry(first.directory);
  expect(await listIds(sourceId)).toEqual(["a"]);
  expect((await sources.getSource(sourceId).getCheckpoint("a", "1")).channels[0].json).toBe("1");
  expect(() => sources.getEditor(sourceId)).toThrow("read-only");
  expect(fs.readFileSync(file).equals(before)).toBe(true);
});

test("a known application's store is offered, and no other path can be opened that way", async () => {
  const directory = path.join(os.homedir(), ".deepagents/.state");
  fs.mkdirSync(directory, { recursive: true });
  fs.renameSync(copyFixtureStore("python", directory), path.join(directory, "sessions.db"));
  const { sources, listIds } = openRegistry();
  const [suggestion] = sources.listSources().suggestions;
  expect(() => sources.openSuggestion(copyFixtureStore("python", directory))).toThrow("not a known store");
  expect(await listIds(await sources.openSuggestion(suggestion.path))).toContain("greeting");
  expect(sources.listSources()).toMatchObject({ sources: [{}, { label: "Deep Agents" }], suggestions: [] });
});

test("an unreadable list of sources is reported and not overwritten", async () => {
  const { directory, sources } = openRegistry();
  const file = path.join(directory, "thread-sources.json");
  fs.writeFileSync(file, "{");
  expect(sources.listSources().sources[0].notice).toMatch("cannot be read");
  await expect(sources.openFile(copyFixtureStore("python", directory))).rejects.toThrow("cannot be read");
  expect(fs.readFileSync(file, "utf8")).toBe("{");
});
