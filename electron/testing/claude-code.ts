// Builders for Claude Code's records and agent directories.
import fs from "node:fs";
import path from "node:path";
import { createScratchDirectory, toJsonl } from "./transcripts.ts";

export const createSessionId = number => `${String(number).padStart(8, "0")}-0000-4000-8000-000000000000`;
export const SESSION_ID = createSessionId(1);

export const createUserRecord = (content, fields = {}) => ({
  type: "user",
  message: { role: "user", content },
  ...fields,
});

export const createAssistantRecord = (block, fields = {}, model = "claude-a") => ({
  type: "assistant",
  message: { role: "assistant", model, content: [typeof block === "string" ? { type: "text", text: block } : block] },
  ...fields,
});

/** Makes each record the child of the one before it. */
export const chainRecords = records =>
  records.map((record, index) => ({
    parentUuid: index ? `u${index - 1}` : null,
    uuid: `u${index}`,
    sessionId: SESSION_ID,
    cwd: "/work",
    ...record,
  }));

export const TRANSCRIPT = toJsonl(chainRecords([createUserRecord("Hello"), createAssistantRecord("Hi")]));

/** Writes `files`, which maps relative paths to contents, and returns `directory`. */
export function writeFiles(files: Record<string, string>, directory = createScratchDirectory()) {
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(directory, name)), { recursive: true });
    fs.writeFileSync(path.join(directory, name), content);
  }
  return directory;
}
