import fs from "node:fs";
import path from "node:path";
import { gzipSync, zstdCompressSync } from "node:zlib";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { createHome } from "../../testing/cli.ts";
import {
  chainEntries,
  createMessage,
  createPrompt,
  createResponse,
  createScratchDirectory,
  createText,
  createThinking,
  createToolCall,
  createToolResult,
  HEADER,
  TITLE_SLOT,
  toJsonl,
  writeIdleFile,
} from "../../testing/transcripts.ts";
import { readEnvironment } from "../agents/environment.ts";
import { writeClaudeSampleStore } from "../app/samples/claude-sample-store.ts";
import { removeProjectPath, summarizeArguments } from "./conversation/tool-summary.ts";
import { TranscriptServer } from "./transcript-server.ts";

const ENCODERS = { "a.jsonl": text => text, "a.jsonl.gz": gzipSync, "a.jsonl.zst": zstdCompressSync };
const IN_ORDER = { order: "position", offset: 0, limit: 10 };
const BY_SIZE = { order: "size", offset: 0, limit: 10 };

const createTranscript = entries => toJsonl([TITLE_SLOT, HEADER, ...chainEntries(entries)]);
const createTurns = (count, getAnswer = index => `answer ${index}`) =>
  Array.from({ length: count }, (_, index) => [
    createPrompt(`prompt ${index}`),
    createResponse([createText(getAnswer(index))]),
  ]).flat();

function openTranscript(text, name = "a.jsonl") {
  const agentDirectory = createScratchDirectory();
  const file = writeIdleFile(ENCODERS[name](text), path.join(agentDirectory, name));
  const attachments = [path.join(agentDirectory, "a")];
  const source = {
    location: { path: file, agent: "omp", agentDirectory },
    attachments,
    environment: readEnvironment(),
  };
  const server = new TranscriptServer();
  const callServer = (method, request = {}) =>
    server.serve({ source, request: { name: `transcript.${method}`, id: "a", ...request } });
  const readRows = async (start = { line: 0 }, limit = 40) => (await callServer("rows", { start, limit })).rows;
  const closeTranscript = () => server.serve({ request: { name: "transcript.close", id: "a" } });
  return { file, agentDirectory, callServer, readRows, closeTranscript };
}

test.each(Object.keys(ENCODERS))("%s shows its turns, records and what a strip removes", async name => {
  const text = createTranscript([
    createPrompt("first"),
    createResponse([createThinking({ thinkingSignature: "S".repeat(1_000) }), createText()]),
    createPrompt("abandoned"),
    createResponse(),
    { ...createPrompt("again"), parentId: "e1" },
    createResponse(),
    { type: "compaction", summary: "so far", firstKeptEntryId: "e4" },
  ]);
  const { callServer } = openTranscript(text, name);
  const turns = (await callServer("turns", IN_ORDER)).items;
  expect(await callServer("outline")).toMatchObject({ isComplete: true, turnCount: 3, keptTurn: 2 });
  expect(turns).toMatchObject([
    { label: "first", recordCount: 4, isOffPath: false, isKept: false },
    { label: "abandoned", isOffPath: true },
    { label: "again", hasBranch: true, isKept: true, hasCompaction: true },
  ]);
  expect(turns.reduce((sum, turn) => sum + turn.bytes, 0)).toBe(text.length);
  expect((await callServer("records", { ...IN_ORDER, turn: 0 })).items).toMatchObject([
    { kind: "title" },
    { kind: "session" },
    { kind: "Prompt", label: "first" },
    { kind: "Answer", reclaimableBytes: 1_023 },
  ]);
  const { before, after } = await callServer("preview", { line: 3 });
  expect(before.filter(line => line.isChanged)).toMatchObject([
    { text: expect.stringMatching(/^"thinkingSignature": "S+…"$/), foldedBytes: 842 },
  ]);
  expect(JSON.parse(after.map(line => line.text).join("")).message.content[0]).toEqual({
    type: "thinking",
    thinking: "hm",
  });
});

test("a row joins a call with its result, and injected context and repeated entries have none", async () => {
  const hash = "a".repeat(64);
  const { callServer, readRows, agentDirectory } = openTranscript(
    createTranscript([
      createPrompt([createText("look"), { type: "image", mimeType: "image/png", data: `blob:sha256:${hash}` }]),
      createMessage("developer", { content: "injected" }),
      { type: "custom_message", content: "hidden", display: false },
      createResponse([
        createToolCall("c1", { arguments: { path: "a.ts" } }),
        createToolCall("c2", { name: "bash", arguments: { command: "ls\n-l" } }),
      ]),
      createMessage("toolResult", { toolCallId: "c2", content: [createText("denied")], isError: true }),
      createToolResult("c1", [{ type: "image", mimeType: "image/png", data: btoa("inline") }]),
      createResponse([createThinking(), createText("é".repeat(50_000))]),
      { ...createPrompt("look"), id: "e0" },
    ]),
  );
  writeIdleFile("stored", path.join(agentDirectory, "blobs", hash));
  expect(await readRows()).toMatchObject([
    { role: "user", text: "look", imageCount: 1 },
    { role: "tool", toolName: "read", text: "a.ts", imageCount: 1 },
    { role: "tool", toolName: "bash", text: "ls -l", isError: true },
    { role: "reasoning", text: "hm" },
    { role: "assistant", isTruncated: true },
  ]);
  expect(await callServer("texts", { row: 2 })).toEqual({
    message: { text: '{"command":"ls\\n-l"}' },
    result: { text: "denied" },
  });
  expect((await callServer("texts", { row: 4 })).message.text).toHaveLength(50_000);
  const images = [await callServer("image", { row: 0, image: 0 }), await callServer("image", { row: 1, image: 0 })];
  expect(images.map(bytes => Buffer.from(bytes).toString())).toEqual(["stored", "inline"]);
});

test.each(Object.keys(ENCODERS))("%s responds before it is indexed, and seeks in both directions", async name => {
  const { callServer, readRows } = openTranscript(
    createTranscript(createTurns(2_000, index => `${index} `.repeat(2_000))),
    name,
  );
  expect((await readRows())[0].text).toBe("prompt 0");
  expect((await callServer("outline")).isComplete).toBe(false);
  for (const turn of [1_999, 700, 1_500, 3]) {
    expect(await readRows({ turn }, 2)).toMatchObject([{ text: `prompt ${turn}` }, { text: `${turn} `.repeat(2_000) }]);
  }
  expect(await readRows({ line: 1e9 })).toMatchObject([{ index: 3_999 }]);
});

test("a column of the chart names its range and its largest turn, and sorting finds the largest record", async () => {
  const { callServer, agentDirectory } = openTranscript(
    createTranscript(createTurns(1_417, index => "x".repeat(index === 658 ? 400_000 : 10))),
  );
  expect((await callServer("records", BY_SIZE)).items[0]).toMatchObject({ kind: "Answer", line: 2 + 658 * 2 + 1 });
  expect((await callServer("turns", BY_SIZE)).items[0].index).toBe(658);
  expect(await callServer("turnRank", { turn: 658 })).toBe(0);
  const [tallest] = (await callServer("outline")).slices.toSorted((a, b) => b.bytes - a.bytes);
  expect(tallest).toMatchObject({ firstTurn: 656, lastTurn: 659, largestTurn: 658 });

  writeIdleFile("1", path.join(agentDirectory, "a", "a.log"));
  writeIdleFile("123", path.join(agentDirectory, "a", "z", "b.log"));
  expect((await callServer("artifacts", BY_SIZE)).items).toEqual([
    { path: path.join("a", "z", "b.log"), bytes: 3 },
    { path: path.join("a", "a.log"), bytes: 1 },
  ]);
});

test("it follows a file that grows or is rewritten, and reports a deleted file", async () => {
  const { file, callServer, readRows } = openTranscript(createTranscript(createTurns(1)));
  const readTexts = async () => (await readRows()).map(row => row.text);
  expect(await readTexts()).toEqual(["prompt 0", "answer 0"]);
  fs.appendFileSync(file, toJsonl([createPrompt("appended")]));
  await expect.poll(readTexts).toEqual(["prompt 0", "answer 0", "appended"]);
  fs.writeFileSync(file, createTranscript(createTurns(1, () => "rewritten ".repeat(50))));
  expect(await readTexts()).toEqual(["prompt 0", "rewritten ".repeat(50)]);
  fs.rmSync(file);
  await expect(callServer("outline")).rejects.toThrow("It was moved or deleted.");
});

test("a .tar.zst returns the same rows, records and artifacts as the files that it contains", async () => {
  const { home, runJson } = createHome({ sessions: 0 });
  const agentDirectory = path.join(home, ".claude");
  const [file] = writeClaudeSampleStore(agentDirectory, { sessions: 1, sessionBytes: [50_000, 50_000] });
  const attachments = [file.replace(/\.jsonl$/, "")];
  writeIdleFile("output", path.join(attachments[0], "tool-results", "a.txt"));
  const readAll = transcript => {
    const source = { location: { path: transcript, agent: "claude-code", agentDirectory }, attachments };
    const server = new TranscriptServer();
    const request = { id: "a", start: { turn: 1 }, line: 3, ...BY_SIZE };
    const names = ["rows", "records", "preview", "artifacts"];
    return Promise.all(
      names.map(name => server.serve({ source, request: { name: `transcript.${name}`, ...request } })),
    );
  };
  const expected = await readAll(file);
  expect(expected.map(response => (response.rows ?? response.items ?? response.before).length)).not.toContain(0);
  expect((await runJson("archive", file, "--apply")).archive.archived).toBe(1);
  const archive = path.join(agentDirectory, "archive", `${path.relative(agentDirectory, attachments[0])}.tar.zst`);
  expect(await readAll(archive)).toEqual(expected);
});

test("closing a session during indexing rejects the pending requests, and it can be opened again", async () => {
  const { callServer, readRows, closeTranscript } = openTranscript(
    createTranscript(createTurns(1_000, () => "x".repeat(8_000))),
  );
  expect((await callServer("outline")).isComplete).toBe(false);
  await Promise.all([
    expect(callServer("turns", IN_ORDER)).rejects.toThrow("The session was closed."),
    closeTranscript(),
  ]);
  expect((await readRows())[0].text).toBe("prompt 0");
  await closeTranscript();
});

test("a truncated archive is an error, not an empty session", async () => {
  const { file, callServer } = openTranscript(createTranscript(createTurns(50)), "a.jsonl.gz");
  fs.truncateSync(file, 300);
  expect(await callServer("outline")).toMatchObject({ isComplete: true, error: "The compressed file is truncated." });
});

test.each([
  ['{"timeout":5,"description":"List","command":"ls \\"a b\\""}', 'ls "a b"'],
  ['{"command":["bash","-lc","git status"]}', "git status"],
  ['{"content":"x","file_path":"/a/b.ts"}', "/a/b.ts"],
  ["*** Begin Patch\n*** Update File: a.go\n@@\n*** Add File: b.go\n", "a.go, b.go"],
  ["{}", ""],
])("the summary of %j is %j", (text, expected) => expect(summarizeArguments(text)).toBe(expected));

test("the summary of arguments cut anywhere is one short line", async () => {
  const property = fc.property(fc.string({ unit: "binary", maxLength: 300 }), fc.nat(400), (command, length) => {
    expect(summarizeArguments(JSON.stringify({ command }).slice(0, length))).toMatch(/^[^\n]{0,200}$/);
  });
  await fc.assert(property, { seed: 1 });
});

test("a summary has paths relative to the project", () => {
  expect(removeProjectPath("cd /a.b && diff /a.b/c /a.bc/d /x/a.b/e /a.b/", "/a.b")).toBe(
    "diff c /a.bc/d /x/a.b/e /a.b/",
  );
});
