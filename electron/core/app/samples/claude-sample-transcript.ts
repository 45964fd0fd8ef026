import { generateMarkdownAnswer } from "./markdown-answer.ts";
import { FOLLOW_UPS, VERBS, WORDS } from "./phrases.ts";
import { generateCode, generateProse, type Json } from "./sample-transcript.ts";
import type { SeededRandom } from "./seeded-random.ts";

export interface ClaudeTranscriptSpec {
  sessionId: string;
  title: string;
  cwd: string;
  startedMs: number;
  bytes: number;
  /** Set if this is a subagent's transcript. */
  agentId?: string;
  /** A subagent that the first turn starts. */
  subagent?: { agentId: string; title: string };
}

type ToolUse = { name: string; input: Json; output: string; details?: Json };

export const generateUuid = (random: SeededRandom): string =>
  random.nextBytes(16, "hex").replace(/^(.{8})(.{4}).(.{3}).(.{3})/, "$1-$2-4$3-8$4-");

function generateToolUse(random: SeededRandom, cwd: string): ToolUse {
  const [noun, verb] = [random.pick(WORDS), random.pick(VERBS)];
  const file_path = `${cwd}/src/${noun}.ts`;
  const name = random.pick(["Read", "Read", "Read", "Grep", "Edit", "Bash"]);
  if (name === "Edit") {
    const input = { file_path, old_string: `${verb}(${noun})`, new_string: `await ${verb}(${noun})` };
    return { name, input, output: `Updated ${file_path}.` };
  }
  if (name === "Bash") {
    const output = `✓ src/${noun}.test.ts (${random.nextSize(4, 60)} tests) ${random.nextSize(20, 900)}ms`;
    return { name, input: { command: `npm test -- ${noun}`, description: "Run the tests" }, output };
  }
  const input = name === "Read" ? { file_path } : { pattern: noun, path: "src" };
  return { name, input, output: generateCode(random, random.nextSize(8, 260)) };
}

function createResponse(id: string, block: Json): Json {
  const message = { id, type: "message", role: "assistant", model: "claude-sonnet-4-5", content: [block] };
  return {
    type: "assistant",
    message: { ...message, stop_reason: null, usage: { input_tokens: 9, output_tokens: 90 } },
  };
}

const createUserRecord = (content: unknown, fields?: Json): Json => ({
  type: "user",
  message: { role: "user", content },
  ...fields,
});

/** One block of a response on each line, as Claude Code writes them. */
function* generateToolRecords(random: SeededRandom, { name, input, output, details }: ToolUse): Generator<Json> {
  const [messageId, id] = [`msg_${random.nextBytes(12, "hex")}`, `toolu_${random.nextBytes(12, "hex")}`];
  if (random.next() < 0.4) {
    const signature = random.nextBytes(random.nextSize(300, 1_200), "base64");
    yield createResponse(messageId, { type: "thinking", thinking: generateProse(random, 2), signature });
    yield createResponse(messageId, { type: "text", text: generateProse(random, 1) });
  }
  yield createResponse(messageId, { type: "tool_use", id, name, input });
  const toolUseResult = { content: output, ...details };
  yield createUserRecord([{ type: "tool_result", tool_use_id: id, content: output }], { toolUseResult });
}

/** Writes a synthetic transcript of about `spec.bytes`, with at least two turns, a line at a time. */
export function writeClaudeSampleTranscript(
  random: SeededRandom,
  { sessionId, title, cwd, startedMs, bytes, agentId, subagent }: ClaudeTranscriptSpec,
  writeLine: (line: string) => void,
): void {
  let [timeMs, writtenBytes] = [startedMs, 0];
  let parentUuid: string | null = null;
  const writeRecord = (record: Json): void => {
    const line = `${JSON.stringify({ ...record, sessionId })}\n`;
    writtenBytes += line.length;
    writeLine(line);
  };
  const writeEntry = (fields: Json): void => {
    const uuid = generateUuid(random);
    timeMs += 4_000;
    const timestamp = new Date(timeMs).toISOString();
    writeRecord({ parentUuid, isSidechain: !!agentId, agentId, ...fields, uuid, timestamp, cwd, version: "2.1.240" });
    parentUuid = uuid;
  };
  const writeToolUse = (toolUse: ToolUse): void => generateToolRecords(random, toolUse).forEach(writeEntry);

  for (let turnCount = 1; turnCount <= 2 || writtenBytes < bytes; turnCount++) {
    if (turnCount % 16 === 0) {
      writeEntry({ type: "system", subtype: "compact_boundary", parentUuid: null, logicalParentUuid: parentUuid });
      writeEntry(createUserRecord(generateProse(random, 20), { isCompactSummary: true }));
    }
    writeEntry(createUserRecord(turnCount === 1 ? title : random.pick(FOLLOW_UPS)));
    if (turnCount === 1 && subagent) {
      const input = { subagent_type: "Explore", description: subagent.title, prompt: subagent.title };
      writeToolUse({
        name: "Agent",
        input,
        output: generateProse(random, 3),
        details: { agentId: subagent.agentId, description: subagent.title },
      });
    }
    for (let callCount = random.nextSize(2, 10); callCount > 0 && writtenBytes < bytes; callCount--)
      writeToolUse(generateToolUse(random, cwd));
    writeEntry(
      createResponse(`msg_${random.nextBytes(12, "hex")}`, { type: "text", text: generateMarkdownAnswer(random) }),
    );
    if (turnCount === 1 && !agentId) writeRecord({ type: "ai-title", aiTitle: title });
  }
}
