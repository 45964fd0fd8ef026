import { generateMarkdownAnswer } from "./markdown-answer.ts";
import { FOLLOW_UPS, WORDS } from "./phrases.ts";
import { generateCode, generateProse, type Json } from "./sample-transcript.ts";
import type { SeededRandom } from "./seeded-random.ts";

export interface RolloutSpec {
  threadId: string;
  cwd: string;
  title: string;
  startedMs: number;
  bytes: number;
  /** For a subagent, the thread that spawned it. */
  parentId?: string;
  /** The thread that its first turn spawns. */
  subagentId?: string;
}

type RolloutRecord = [type: string, payload: Json];

const TURNS_PER_COMPACTION = 12;

export function generateUuidV7(random: SeededRandom, timeMs: number): string {
  const digits = `${timeMs.toString(16).padStart(12, "0")}7${random.nextBytes(10, "hex")}`;
  return digits.replace(/^(.{8})(.{4})(.{4})(.{3})(.{12}).*/, "$1-$2-$3-8$4-$5");
}

const createMessage = (role: "user" | "assistant", text: string): Json => ({
  type: "message",
  role,
  content: [{ type: role === "user" ? "input_text" : "output_text", text }],
});

function* generateToolCall(name: string, input: Json, output: string, callId: string): Generator<RolloutRecord> {
  yield ["response_item", { type: "function_call", name, arguments: JSON.stringify(input), call_id: callId }];
  yield ["response_item", { type: "function_call_output", call_id: callId, output }];
}

function* generateCommand(random: SeededRandom): Generator<RolloutRecord> {
  const summary = [{ type: "summary_text", text: generateProse(random, random.nextSize(1, 3)) }];
  const ciphertext = random.nextBytes(random.nextSize(200, 1_200), "base64");
  yield ["response_item", { type: "reasoning", summary, content: null, encrypted_content: ciphertext }];
  const [cmd, output] = [`cat -n src/${random.pick(WORDS)}.ts`, generateCode(random, random.nextSize(8, 260))];
  const callId = `call_${random.nextBytes(12, "hex")}`;
  yield* generateToolCall("exec_command", { cmd }, output, callId);
  yield ["event_msg", { type: "exec_command_end", call_id: callId, aggregated_output: output, exit_code: 0 }];
}

function* generateRecords(
  random: SeededRandom,
  spec: RolloutSpec,
  isBelowTargetSize: () => boolean,
): Generator<RolloutRecord> {
  const { threadId, cwd, startedMs, parentId, subagentId } = spec;
  const source = parentId ? { subagent: { thread_spawn: { parent_thread_id: parentId, depth: 1 } } } : "cli";
  const origin = { originator: "codex-tui", cli_version: "0.160.1", source, model_provider: "openai" };
  yield ["session_meta", { id: threadId, timestamp: new Date(startedMs).toISOString(), cwd, ...origin }];
  yield ["response_item", createMessage("user", `<environment_context>\n  <cwd>${cwd}</cwd>\n</environment_context>`)];
  const prompts: Json[] = [];
  for (let turnCount = 1; turnCount <= 2 || isBelowTargetSize(); turnCount++) {
    const turnId = generateUuidV7(random, startedMs + turnCount);
    const prompt = turnCount === 1 ? spec.title : random.pick(FOLLOW_UPS);
    prompts.push(createMessage("user", prompt));
    yield ["event_msg", { type: "task_started", turn_id: turnId }];
    yield ["turn_context", { turn_id: turnId, cwd, model: "gpt-5-codex" }];
    yield ["response_item", createMessage("user", prompt)];
    yield ["event_msg", { type: "user_message", message: prompt }];
    if (subagentId && turnCount === 1) {
      const output = JSON.stringify({ agent_id: subagentId, nickname: "Explorer" });
      yield* generateToolCall("spawn_agent", { agent_type: "explorer" }, output, `call_${random.nextBytes(12, "hex")}`);
    }
    for (let callCount = random.nextSize(1, 12); callCount > 0 && isBelowTargetSize(); callCount--)
      yield* generateCommand(random);
    const answer = generateMarkdownAnswer(random);
    yield ["event_msg", { type: "agent_message", message: answer }];
    yield ["response_item", createMessage("assistant", answer)];
    yield ["event_msg", { type: "task_complete", turn_id: turnId, last_agent_message: answer }];
    if (turnCount % TURNS_PER_COMPACTION === 0)
      yield ["compacted", { message: generateProse(random, 30), replacement_history: prompts.splice(0) }];
  }
}

/** Writes a synthetic legacy rollout of about `spec.bytes`, with at least two turns, a line at a time. */
export function writeSampleRollout(random: SeededRandom, spec: RolloutSpec, writeLine: (line: string) => void): void {
  let [timeMs, writtenBytes] = [spec.startedMs, 0];
  for (const [type, payload] of generateRecords(random, spec, () => writtenBytes < spec.bytes)) {
    const line = `${JSON.stringify({ timestamp: new Date(timeMs).toISOString(), type, payload })}\n`;
    timeMs += 2_000;
    writtenBytes += line.length;
    writeLine(line);
  }
}
