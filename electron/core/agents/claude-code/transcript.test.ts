import path from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import {
  chainRecords,
  createAssistantRecord,
  createSessionId,
  createUserRecord,
  SESSION_ID,
  writeFiles,
} from "../../../testing/claude-code.ts";
import { toJsonl } from "../../../testing/transcripts.ts";
import { SourceFile } from "../../files/source-file.ts";
import { readMessages } from "./messages.ts";
import { scanTranscript } from "./scan-transcript.ts";

const openText = (text, name = `${SESSION_ID}.jsonl`) => new SourceFile(path.join(writeFiles({ [name]: text }), name));

async function scanText(text, name?) {
  await using content = openText(text, name);
  return await scanTranscript(content);
}

const scanRecords = (...records) => scanText(toJsonl(chainRecords(records)));

const TOOL_CALL = createAssistantRecord({ type: "tool_use", id: "t1", name: "Read", input: { path: "a" } });
const IMAGE = { type: "image", source: { type: "base64", media_type: "image/png", data: "AAAA" } };
const TOOL_RESULT = createUserRecord(
  [{ type: "tool_result", tool_use_id: "t1", content: [{ type: "text", text: "output" }, IMAGE], is_error: true }],
  { toolUseResult: { stdout: "output", agentId: "a1", description: "Explore" } },
);
const COMMAND = createUserRecord(
  "<command-message>review</command-message>\n<command-name>/review</command-name>\n<command-args>12</command-args>",
);
const EDITOR_PROMPT = createUserRecord([
  { type: "text", text: "<ide_opened_file>a.ts</ide_opened_file>" },
  { type: "text", text: "<div> is\nmisaligned" },
]);

test("the title is the last custom title, else the generated one, the summary or the first typed prompt", async () => {
  const records: object[] = [
    createUserRecord("Caveat", { isMeta: true }),
    COMMAND,
    createUserRecord("[Request interrupted by user]"),
    createUserRecord("Earlier turns", { isCompactSummary: true }),
    TOOL_RESULT,
  ];
  const titles = [(await scanRecords(...records)).title];
  for (const added of [
    [EDITOR_PROMPT],
    [{ type: "summary", summary: "Summary" }],
    [{ type: "ai-title", aiTitle: "Generated" }],
    ["Old", "Custom"].map(customTitle => ({ type: "custom-title", customTitle })),
    [{ type: "ai-title", aiTitle: "Later" }],
  ]) {
    records.push(...added);
    titles.push((await scanRecords(...records)).title);
  }
  expect(titles).toEqual(["", "<div> is misaligned", "Summary", "Generated", "Custom", "Custom"]);
});

test("a title has no color codes or control characters from pasted terminal output", async () => {
  expect((await scanRecords(createUserRecord("\u001b[31mFAIL\u001b[0m\0\tcheckout"))).title).toBe("FAIL checkout");
});

test("a summary has the first cwd, the last real model, the last message's time and every byte", async () => {
  const text = toJsonl(
    chainRecords([
      { type: "unknown-record", cwd: undefined },
      createUserRecord("Go"),
      TOOL_CALL,
      { ...TOOL_RESULT, cwd: "/elsewhere" },
      createAssistantRecord("API error", { timestamp: "2026-01-02T00:00:00Z" }, "<synthetic>"),
      { type: "system", subtype: "compact_boundary", timestamp: "2026-05-05T00:00:00Z" },
    ]),
  );
  const summary = await scanText(text);
  expect(summary).toMatchObject({ sessionId: SESSION_ID, project: "/work", model: "claude-a" });
  expect(summary.lastActiveMs).toBe(Date.parse("2026-01-02T00:00:00Z"));
  expect(Object.values(summary.breakdown).reduce((a, b) => a + b)).toBe(text.length);
  const lineLengths = text.split("\n").map(line => line.length + 1);
  expect(summary.breakdown).toMatchObject({ toolResults: lineLengths[3], compactions: lineLengths[5], other: 0 });
});

test("a fork's origin is the session that it was last copied from, and a subagent's is its parent", async () => {
  const writers = [createSessionId(3), createSessionId(2), SESSION_ID];
  const records = writers.map(session_id => createAssistantRecord("Hi", { session_id }));
  expect((await scanRecords(...records)).originId).toBe(createSessionId(2));
  expect((await scanRecords(records[2])).originId).toBeUndefined();
  expect((await scanRecords(createUserRecord("Go", { forkedFrom: { sessionId: "x" } }))).originId).toBe("x");
  const subagent = toJsonl(chainRecords([createUserRecord("Go", { isSidechain: true })]));
  expect(await scanText(subagent, "agent-a1.jsonl")).toMatchObject({
    sessionId: "agent-a1",
    originId: SESSION_ID,
    title: "Go",
  });
});

test("a file without a record is rejected with the cause", async () => {
  await expect(scanText("")).rejects.toThrow("empty");
  await expect(scanText('{"type":"session","id":"s"}\n')).rejects.toThrow("not a transcript");
});

test("damage names the invalid line and the first line that a resume has", async () => {
  const lines = chainRecords(["a", "b", "c", "d"].map(text => createUserRecord(text))).map(record =>
    JSON.stringify(record),
  );
  expect((await scanText(lines.with(1, lines[1].slice(0, 30)).join("\n"))).damage).toBe(
    "Line 2 is not valid JSON, so a resume can lose the conversation before line 3.",
  );
  expect((await scanText(`\ufeff${lines.join("\r\n\r\n")}\n{"type":"us`)).damage).toBeUndefined();
});

test("a missing parent is damage, unless Claude Code bridges the gap or no message precedes it", async () => {
  const findDamage = async (gapMs, removedIndex) => {
    const times = [0, 0, gapMs, gapMs].map(timeMs => new Date(timeMs).toISOString());
    const records = chainRecords(times.map(timestamp => createUserRecord("Go", { timestamp })));
    return (await scanText(toJsonl(records.toSpliced(removedIndex, 1)))).damage;
  };
  expect(await findDamage(5_500, 1)).toMatch(/^The parent of line 2 is missing/);
  expect(await findDamage(4_500, 1)).toBeUndefined();
  expect(await findDamage(5_500, 0)).toBeUndefined();
});

test("a transcript is damaged exactly if a truncated line is an ancestor of its last intact message", async () => {
  const lineSpec = fc.record({
    kind: fc.constantFrom("user", "assistant", "attachment", "bookkeeping", "compaction"),
    parentDistance: fc.constantFrom(1, 1, 1, 2, 3),
    isTruncated: fc.constantFrom(false, false, false, true),
  });
  const property = fc.asyncProperty(fc.array(lineSpec, { maxLength: 14 }), async specs => {
    const nodes = [];
    const lines = specs.map(({ kind, parentDistance, isTruncated }, index) => {
      const parent = kind === "compaction" ? undefined : nodes.at(-parentDistance);
      if (kind !== "bookkeeping") nodes.push({ index, kind, parent, isTruncated });
      const links = kind === "bookkeeping" ? {} : { uuid: `u${index}`, parentUuid: parent ? `u${parent.index}` : null };
      return JSON.stringify({ type: kind, ...links }).slice(0, isTruncated ? -1 : undefined);
    });
    let node = nodes.findLast(({ kind, isTruncated }) => !isTruncated && ["user", "assistant"].includes(kind));
    while (node?.parent && !node.parent.isTruncated) node = node.parent;
    const { damage } = await scanText([...lines, JSON.stringify({ type: "mode", sessionId: SESSION_ID })].join("\n"));
    if (!node?.parent) return void expect(damage).toBeUndefined();
    const [invalidLine, firstResumedLine] = damage.match(/\d+/g).map(Number);
    expect(specs[invalidLine - 1].isTruncated).toBe(true);
    expect(firstResumedLine).toBe(node.index + 1);
  });
  await fc.assert(property, { seed: 1, numRuns: 400 });
});

test("messages are in file order, without injected context, markup or repeats", async () => {
  const records = chainRecords([
    createUserRecord("Skill text", { isMeta: true }),
    COMMAND,
    createUserRecord("<local-command-stdout>\u001b[2mDone\u001b[22m</local-command-stdout>"),
    EDITOR_PROMPT,
    createAssistantRecord({ type: "thinking", thinking: "", signature: "S" }),
    createAssistantRecord({ type: "thinking", thinking: "Hmm" }),
    TOOL_CALL,
    { type: "progress", message: TOOL_CALL.message },
    TOOL_RESULT,
    { type: "attachment", attachment: { type: "queued_command", commandMode: "prompt", prompt: "Also this" } },
    { type: "attachment", attachment: { type: "queued_command", commandMode: "task-notification", prompt: "No" } },
    createUserRecord("Task", { isSidechain: true }),
    createUserRecord("Earlier turns", { isCompactSummary: true }),
    createAssistantRecord("API error", {}, "<synthetic>"),
    createAssistantRecord("**Answer**"),
  ]);
  await using content = openText(toJsonl([...records, records[3]]));
  const messages = await Array.fromAsync(readMessages(content));
  expect(messages).toMatchObject([
    { role: "notice", text: "/review 12" },
    { role: "notice", text: "Done" },
    { role: "user", text: "<div> is\nmisaligned" },
    { role: "reasoning", text: "Hmm" },
    { role: "tool", text: '{"path":"a"}', tool: { type: "call", callId: "t1", name: "Read" } },
    {
      role: "tool",
      text: "output",
      tool: { type: "result", callId: "t1", isError: true },
      images: [{ mediaType: "image/png" }],
    },
    { role: "notice", text: "Subagent Explore", subagentId: "agent-a1" },
    { role: "user", text: "Also this" },
    { role: "notice", text: "Task" },
    { role: "notice", text: "Earlier turns", isCompaction: true },
    { role: "notice", text: "API error" },
    { role: "assistant", text: "**Answer**" },
  ]);
  expect(await Array.fromAsync(readMessages(content, messages[2].position))).toEqual(messages.slice(2));
});
