import fs from "node:fs";
import path from "node:path";
import { zstdCompressSync } from "node:zlib";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { sumBy } from "../../../../shared/collections.ts";
import {
  createChat,
  createEvent,
  createItem,
  createMeta,
  createRecord,
  createTurn,
  getThreadId,
  writeRollout,
} from "../../../testing/rollouts.ts";
import { createScratchDirectory, toJsonl, writeIdleFile } from "../../../testing/transcripts.ts";
import { SourceFile } from "../../files/source-file.ts";
import { codex } from "./agent.ts";

async function scanContent(content, extension = "jsonl") {
  const name = `rollout-2026-09-01T10-00-00-${getThreadId(1)}.${extension}`;
  await using source = new SourceFile(writeIdleFile(content, path.join(createScratchDirectory(), name)));
  return await codex.scanTranscript(source);
}

async function readMessages(records, from?) {
  await using source = new SourceFile(writeRollout(createScratchDirectory(), 1, { records }));
  return await Array.fromAsync(codex.readMessages(source, from));
}

const CONTEXT = createChat(
  "user",
  "# AGENTS.md instructions for /work",
  "<environment_context>\n</environment_context>",
);
const SPAWN = { source: { subagent: { thread_spawn: { parent_thread_id: getThreadId(1), agent_nickname: "Ohm" } } } };

test("a summary has the first typed prompt, the first header and the last model, plain or compressed", async () => {
  const content = toJsonl([
    createMeta(1),
    createMeta(9, { cwd: "/parent" }),
    createChat("developer", "rules"),
    CONTEXT,
    createRecord("turn_context", { model: "old" }),
    ...createTurn("<div> is  misaligned"),
    createRecord("turn_context", { model: "new" }),
    createRecord("future_record", [1]),
    ...createTurn("second"),
  ]);
  const expected = { sessionId: getThreadId(1), title: "<div> is misaligned", project: "/work", model: "new" };
  const summary = await scanContent(content);
  expect(summary).toMatchObject(expected);
  expect(summary.damage).toBeUndefined();
  expect(await scanContent(zstdCompressSync(content), "jsonl.zst")).toEqual(summary);
});

test.each([
  ["turn id", {}, [createEvent("task_started", { turn_id: getThreadId(6) }), ...createTurn("own")], "own"],
  ["ordinal", { subagent_history_start_ordinal: 7 }, [{ ...createChat("user", "own"), ordinal: 7 }], "own"],
  ["name", {}, [], "Ohm"],
])("a subagent is titled by its %s, not by its parent's prompt", async (_name, meta, records, title) => {
  const copied = [createEvent("task_started", { turn_id: getThreadId(2) }), ...createTurn("copied")];
  const summary = await scanContent(toJsonl([createMeta(5, { ...SPAWN, ...meta }), ...copied, ...records]));
  expect(summary).toMatchObject({ title, originId: getThreadId(1) });
});

test("every byte is counted, and exactly the lines that are not JSON are damage", async () => {
  const validLines = toJsonl(createTurn()).trimEnd().split("\n");
  const lines = fc.array(
    fc.constantFrom(...validLines, "", " \r", "7", '{"type":5}', '{"type":"event_msg","pay', "\0\0"),
  );
  const property = fc.asyncProperty(lines, async body => {
    const content = toJsonl([createMeta(1)]) + body.join("\n");
    const { breakdown, damage } = await scanContent(content);
    const firstIndex = body.findIndex(line => /pay$|\0/.test(line));
    expect(sumBy(Object.values(breakdown), Number)).toBe(Buffer.byteLength(content));
    expect(damage?.split(" ")[1]).toBe(firstIndex < 0 ? undefined : String(firstIndex + 2));
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test("an invalid header is damage, and other content is no rollout", async () => {
  expect(await scanContent(`{"type":"sess\n${toJsonl(createTurn())}`)).toMatchObject({
    sessionId: getThreadId(1),
    damage: expect.stringContaining("header"),
  });
  await expect(scanContent("")).rejects.toThrow("empty");
  await expect(scanContent('{"id":"old format"}\n')).rejects.toThrow("not a rollout");
  await expect(scanContent(zstdCompressSync(toJsonl(createTurn())).subarray(0, -5), "jsonl.zst")).rejects.toThrow(
    "truncated",
  );
});

test("the conversation has each prompt and answer once, without injected context", async () => {
  const image = { type: "input_image", image_url: "data:image/png;base64,AAAA" };
  const content = [{ text: "look" }, { text: "<image name=[Image #1]>" }, image, { text: "</image>" }];
  const records = [
    createChat("developer", "rules"),
    CONTEXT,
    createItem("message", { role: "user", content }),
    createEvent("user_message", { message: "look" }),
    createItem("reasoning", { summary: [{ text: "thinking" }], content: null, encrypted_content: "xyz" }),
    createItem("custom_tool_call", { name: "exec", input: "ls", call_id: "c1" }),
    createItem("custom_tool_call_output", { call_id: "c1", output: [{ text: "a.ts" }] }),
    createEvent("item_completed", { item: { kind: "started", agent_thread_id: "t2", agent_path: "/root/a" } }),
    createChat("assistant", "seen"),
    createEvent("agent_message", { message: "seen" }),
    createRecord("compacted", { message: "", replacement_history: [createChat("user", "look").payload] }),
  ];
  const messages = await readMessages(records);
  expect(messages).toMatchObject([
    { role: "user", text: "look", images: [{ mediaType: "image/png" }] },
    { role: "reasoning", text: "thinking" },
    { role: "tool", text: "ls", tool: { type: "call", callId: "c1", name: "exec" } },
    { role: "tool", text: "a.ts", tool: { type: "result", callId: "c1" } },
    { role: "notice", subagentId: "t2" },
    { role: "assistant", text: "seen" },
    { role: "notice", isCompaction: true },
  ]);
  expect(await readMessages(records, messages[3].position)).toEqual(messages.slice(3));
});

test("the write lock creates only the coordination lock, and a probe creates nothing", async () => {
  const store = createScratchDirectory();
  const session = { agent: "codex", agentDirectory: store, path: writeRollout(store, 1) } as const;
  const environment = { homeDirectory: store, variables: {}, procDirectory: createScratchDirectory() };
  await codex.findOpenSessions([store], environment);
  expect(fs.readdirSync(store)).toEqual(["sessions"]);
  await codex.withWriteLock(session, () => {}, environment);
  expect(fs.readdirSync(path.join(store, "thread-writer-locks"))).toEqual([".coordination.lock"]);
});
