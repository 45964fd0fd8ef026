// Builds small transcripts for tests.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { FileSessionStorage } from "../core/actions/file-session-storage.ts";
import { applyStrip, planStrip } from "../core/actions/strip/library.ts";

export const IDLE_MTIME = new Date("2020-01-02T03:04:05.250Z");
export const TITLE_SLOT = { type: "title", v: 1, title: "A title" };
export const HEADER = { type: "session", version: 3, id: "s1", cwd: "/work" };
export const PI_HEADER = { ...HEADER, modelId: "m" };

/** Under the scratch HOME, which is removed after each test file. */
export const createScratchDirectory = () => fs.mkdtempSync(path.join(os.homedir(), "t-"));

export const createText = (value = "hello") => ({ type: "text", text: value });
export const createThinking = (fields = {}) => ({
  type: "thinking",
  thinking: "hm",
  thinkingSignature: "SIGNED",
  ...fields,
});
export const createToolCall = (id, fields = {}) => ({ type: "toolCall", id, name: "read", arguments: {}, ...fields });
export const createMessage = (role, fields) => ({ type: "message", message: { role, ...fields } });
export const createPrompt = (content: unknown = "go") => createMessage("user", { content });
export const createResponse = (content: unknown[] = [createThinking(), createText()], fields = {}) =>
  createMessage("assistant", {
    content,
    api: "openai-completions",
    model: "claude-opus-4-5",
    stopReason: "stop",
    ...fields,
  });
export const createToolResult = (toolCallId, content: unknown[] = [createText()]) =>
  createMessage("toolResult", { toolCallId, content });

/** Sets `id` to `e<index>` and `parentId` to the previous id, unless the entry has its own. */
export const chainEntries = entries =>
  entries.map((entry, index) => ({
    type: entry.type,
    id: `e${index}`,
    parentId: index === 0 ? null : `e${index - 1}`,
    ...entry,
  }));

export const toJsonl = records =>
  records.map(record => `${typeof record === "string" ? record : JSON.stringify(record)}\n`).join("");

/** One turn to strip, and one to keep. */
export const createTwoTurns = (signature = "S".repeat(5_000)) =>
  toJsonl([
    TITLE_SLOT,
    HEADER,
    ...chainEntries([
      createPrompt(),
      createResponse([createThinking({ thinkingSignature: signature }), createText()]),
      createPrompt(),
      createResponse(),
    ]),
  ]);

export function writeIdleFile(content, file = path.join(createScratchDirectory(), "session.jsonl")) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, content, { mode: 0o600 });
  fs.utimesSync(file, IDLE_MTIME, IDLE_MTIME);
  return file;
}

/** Returns `content` after a strip. Throws if `plan.bytes` is wrong or the strip is not idempotent. */
export async function stripContent(content) {
  const file = writeIdleFile(content);
  const plan = await planStrip(file, Date.now());
  if (plan && !(await applyStrip(plan, new FileSessionStorage())))
    throw new Error(`applyStrip returned false for ${file}`);
  const after = fs.readFileSync(file);
  const removedBytes = Buffer.byteLength(content) - after.length;
  if (removedBytes !== (plan?.bytes ?? 0))
    throw new Error(`Expected ${plan?.bytes} removed bytes, got ${removedBytes}`);
  if (await planStrip(file, Date.now())) throw new Error(`A second strip would change ${file}`);
  fs.rmSync(path.dirname(file), { recursive: true });
  return after;
}
