// Builds Codex rollouts, and acquires Codex's locks as Codex does.
import fs from "node:fs";
import path from "node:path";
import { tryLockFile } from "../core/files/flock.ts";
import { toJsonl, writeIdleFile } from "./transcripts.ts";

export const getThreadId = number => `019f0000-0000-7000-8000-${String(number).padStart(12, "0")}`;

export const createRecord = (type, payload) => ({ timestamp: "2026-09-01T10:00:00.000Z", type, payload });
export const createItem = (type, fields = {}) => createRecord("response_item", { type, ...fields });
export const createEvent = (type, fields = {}) => createRecord("event_msg", { type, ...fields });
export const createChat = (role, ...texts) =>
  createItem("message", { role, content: texts.map(text => ({ type: "input_text", text })) });

export const createMeta = (number, fields = {}) =>
  createRecord("session_meta", {
    id: getThreadId(number),
    cwd: "/work",
    originator: "cli",
    cli_version: "0.160.1",
    ...fields,
  });

export const createTurn = (prompt = "go") => [
  createChat("user", prompt),
  createEvent("user_message", { message: prompt }),
  createItem("function_call", { name: "exec", arguments: "{}", call_id: "c1" }),
  createItem("function_call_output", { call_id: "c1", output: "line of output\n".repeat(2_000) }),
  createChat("assistant", `done: ${prompt}`),
];

/** `revert` is the number of the rollout id of a thread's later file. */
export function writeRollout(
  store,
  number,
  { meta = {}, records = createTurn(), revert = 0, tree = "sessions/2026/09/01" } = {},
) {
  const name = `rollout-2026-09-01T10-00-00-${getThreadId(number)}${revert ? `_${getThreadId(revert)}` : ""}.jsonl`;
  return writeIdleFile(toJsonl([createMeta(number, meta), ...records]), path.join(store, tree, name));
}

export function acquireLock(store, name) {
  const file = path.join(store, name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.appendFileSync(file, "");
  return tryLockFile(file);
}

export const acquireThreadLock = (store, number) =>
  acquireLock(store, `thread-writer-locks/${getThreadId(number)}.lock`);
