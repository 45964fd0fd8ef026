import fs from "node:fs";
import path from "node:path";
import { ExtData, encode } from "@msgpack/msgpack";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { openDatabase } from "../../files/sqlite.ts";
import { openFileSource } from "../file-source.ts";
import { createScratchDirectory } from "../testing/fixtures.ts";
import { ChatWriter, copyFixtureStore, FIXTURE_DIRECTORY } from "../testing/langgraph-stores.ts";
import { decodeValue, toDisplayValue } from "./values.ts";

function openFixture(language) {
  const file = copyFixtureStore(language, createScratchDirectory());
  return { file, source: openFileSource(file) };
}

async function listThreads(source, cursor?) {
  const page = await source.listThreads(cursor);
  return {
    ...(page.remainingCount > 0 && (await listThreads(source, page.cursor))),
    ...Object.fromEntries(page.threads.map(thread => [thread.threadId, thread])),
  };
}

async function listSteps(source, threadId) {
  const { thread } = await source.listCheckpoints(threadId);
  return thread.remainingCount > 0 ? listSteps(source, threadId) : thread.checkpoints;
}

const getStep = async (source, threadId, index = -1) =>
  source.getCheckpoint(threadId, (await listSteps(source, threadId)).at(index).id);
const formatGroups = groups =>
  groups
    .flatMap(({ node, taskCount }) => Array(taskCount).fill(node))
    .sort()
    .join(" ");

test.each(["javascript", "python"])(
  "%s: the next nodes of every checkpoint are those that LangGraph reports",
  async language => {
    const { source } = openFixture(language);
    const expected = JSON.parse(fs.readFileSync(path.join(FIXTURE_DIRECTORY, "next.json"), "utf8"))[language];
    for (const [threadId, next] of Object.entries(expected)) {
      const steps = await listSteps(source, threadId);
      expect(steps.map(step => formatGroups(step.next)).reverse(), threadId).toEqual(next);
      for (const { origin, parentId, ran } of steps) {
        if (!origin) expect(formatGroups(ran)).toBe(formatGroups(steps.find(({ id }) => id === parentId).next));
      }
    }
  },
);

test.each([
  ["javascript", "TypeError: Bucket is sealed"],
  ["python", "KeyError('bucket')"],
])("%s: a thread has its status, error and open questions", async (language, error) => {
  const { source } = openFixture(language);
  expect(await listThreads(source)).toMatchObject({
    join: { status: "completed", stepCount: 5, latestStep: 3 },
    backup: { status: "failed", note: error },
    parcels: { status: "awaiting_input" },
  });
  const { questions } = await getStep(source, "parcels");
  expect(questions.map(({ node, reason }) => `${node}: ${reason}`).sort()).toEqual([
    "ship: Insure parcel 1?",
    "ship: Insure parcel 2?",
  ]);
});

test("subgraphs are children of their thread, and a step links to the one that it started", async () => {
  const { source } = openFixture("javascript");
  const threads = await listThreads(source);
  const [{ threadId, label }] = (await getStep(source, "move")).subgraphs;
  expect(label).toBe("drive");
  expect(threads[threadId]).toMatchObject({
    parentThreadId: "move",
    status: "awaiting_input",
    note: "Take the toll road?",
  });
  expect(threads["museum|enter"]).toMatchObject({ parentThreadId: "museum" });
});

test("a delta channel is its snapshot and the writes since", async () => {
  const { source } = openFixture("javascript");
  for (let index = 0; index < 15; index++) {
    const [plain, delta] = [await getStep(source, "forecast", index), await getStep(source, "forecast-delta", index)];
    const [messages = [], { snapshot = [], writes = [] } = {}] = [plain, delta].map(({ channels }) => {
      const json = channels.find(({ name }) => name === "messages")?.json;
      return json && JSON.parse(json);
    });
    expect([...snapshot, ...writes.flat()].map(({ $type }) => $type)).toEqual(messages.map(({ $type }) => $type));
    expect(delta.incompleteChannels).toEqual([]);
  }
});

test("Python values are inert data with their digits, and no secret is in a view or a history", async () => {
  const { source } = openFixture("python");
  const { json } = (await getStep(source, "greeting")).channels.find(({ name }) => name === "account");
  expect(json).toMatch('"number":1234567890123456789');
  expect(JSON.parse(json)).toMatchObject({
    login: "••••••••",
    tags: ["gold"],
    limits: { null: 1, 7: 2 },
    opened: { $type: "date" },
  });
  const everything = [json, await getStep(source, "greeting", 1), await source.readHistory("greeting")];
  expect(JSON.stringify(everything)).not.toMatch("in-clear");
});

test("any extension payload converts to JSON data", async () => {
  await fc.assert(
    fc.property(
      fc.nat(9),
      fc.oneof(
        fc.uint8Array(),
        fc.jsonValue().map(value => encode(["module", "Class", value])),
      ),
      (type, payload) => {
        const value = decodeValue({ type: "msgpack", data: encode({ item: new ExtData(type, payload) }) });
        expect(JSON.parse(JSON.stringify(toDisplayValue(value)))).toHaveProperty("item");
      },
    ),
    { seed: 1 },
  );
});

test("an undecodable row shows its type and size, and hides no other step", async () => {
  const { file, source } = openFixture("python");
  using database = openDatabase(file);
  database.exec(
    "UPDATE checkpoints SET type = 'pickle' WHERE checkpoint_id = (SELECT max(checkpoint_id) FROM checkpoints WHERE thread_id = 'join')",
  );
  expect((await listThreads(source)).join).toMatchObject({ status: "unreadable", latestStep: 3 });
  expect((await getStep(source, "join")).problem.message).toMatch('"pickle"');
  expect((await listSteps(source, "join")).at(-1).size).toBeGreaterThan(100);
  expect((await source.readHistory("join")).checkpoints).toHaveLength(4);
});

test("reads new rows that are only in the WAL, and changes no byte of the file", async () => {
  const { file, source } = openFixture("javascript");
  using writer = new ChatWriter(file);
  const before = fs.readFileSync(file);
  writer.appendSteps("live", 2, 64);
  let page = await source.listThreads();
  while (page.remainingCount > 0) page = await source.listThreads(page.cursor);
  const { revision } = (await source.listCheckpoints("live")).thread;
  expect(await source.listCheckpoints("live", revision)).toEqual({ type: "unchanged" });

  writer.appendSteps("live", 1, 64);
  writer.database.exec("DELETE FROM checkpoints WHERE thread_id = 'join'");
  expect(await source.listThreads(page.cursor)).toMatchObject({
    threads: [{ threadId: "live", stepCount: 3 }],
    removedIds: ["join"],
  });
  expect((await source.listCheckpoints("live", revision)).thread.checkpoints).toHaveLength(3);
  expect(fs.readFileSync(file).equals(before)).toBe(true);
});

test.each([
  ["CREATE TABLE notes (text)", "is not a checkpoint store"],
  ["CREATE TABLE checkpoints (thread_id, thread_ts)", "2024 tables"],
  [undefined, "file is not a database"],
])("a file of an unknown format is rejected and not modified: %s", (schema, message) => {
  const directory = createScratchDirectory();
  const file = path.join(directory, "other #1?.db");
  if (schema) openDatabase(file).exec(schema);
  else fs.writeFileSync(file, "plain text ".repeat(100));
  const before = fs.readFileSync(file);
  expect(() => openFileSource(file)).toThrow(message);
  expect(() => openFileSource(path.join(directory, "missing.db"))).toThrow("does not exist");
  expect(fs.readdirSync(directory)).toEqual([path.basename(file)]);
  expect(fs.readFileSync(file).equals(before)).toBe(true);
});
