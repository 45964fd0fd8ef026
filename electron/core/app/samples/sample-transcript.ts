import { FOLLOW_UPS, SENTENCES, VERBS, WORDS } from "./phrases.ts";
import type { SeededRandom } from "./seeded-random.ts";

const TITLE_SLOT_BYTES = 256;

const MODELS = {
  claude: { api: "anthropic-messages", provider: "anthropic", model: "claude-sonnet-4-5" },
  gpt: { api: "openai-responses", provider: "openai", model: "gpt-5" },
  local: { api: "openai-completions", provider: "local", model: "qwen3-coder" },
};

/** How the sessions of omp and pi differ. A strip does not change pi's signed Claude responses. */
export const DIALECTS = {
  omp: {
    strippableModels: ["claude", "gpt"],
    hasTitleSlot: true,
    hasSubagents: true,
    hasProviderPayload: true,
    createModelChange: (provider: string, model: string): Json => ({ model: `${provider}/${model}` }),
  },
  pi: {
    strippableModels: ["gpt"],
    hasTitleSlot: false,
    hasSubagents: false,
    hasProviderPayload: false,
    createModelChange: (provider: string, modelId: string): Json => ({ provider, modelId }),
  },
} as const;

export interface TranscriptSpec {
  dialect: (typeof DIALECTS)[keyof typeof DIALECTS];
  id: string;
  title: string;
  cwd: string;
  startedMs: number;
  bytes: number;
  /** The `local` model produces no replay data. */
  model: keyof typeof MODELS;
}

export type Json = Record<string, unknown>;

export const generateProse = (random: SeededRandom, sentenceCount: number): string =>
  Array.from({ length: sentenceCount }, () => random.pick(SENTENCES)).join(" ");

export function generateCode(random: SeededRandom, lineCount: number): string {
  const generateLine = (_: unknown, index: number): string => {
    const [name, argument, verb] = [random.pick(WORDS), random.pick(WORDS), random.pick(VERBS)];
    return `${index + 1}\t  const ${name} = await ${verb}(${argument}, { "${random.pick(WORDS)}": ${random.nextSize(1, 9_000)} });`;
  };
  return Array.from({ length: lineCount }, generateLine).join("\n");
}

function generateResponse(random: SeededRandom, { dialect, model }: TranscriptSpec, call: Json | undefined): Json {
  const thinking: Json = { type: "thinking", thinking: generateProse(random, random.nextSize(1, 6)) };
  const text: Json = { type: "text", text: generateProse(random, random.nextSize(1, 4)) };
  const ciphertext = random.nextBytes(random.nextSize(600, 4_000), "base64");
  const extra: Json = {};
  if (model === "gpt") {
    const reasoning = { type: "reasoning", id: `rs_${random.nextBytes(16, "hex")}`, encrypted_content: ciphertext };
    text.textSignature = JSON.stringify({ v: 1, id: `msg_${random.nextBytes(16, "hex")}` });
    if (!dialect.hasProviderPayload) thinking.thinkingSignature = JSON.stringify(reasoning);
    else extra.providerPayload = { type: "openaiResponsesHistory", provider: "openai", dt: true, items: [reasoning] };
  } else thinking.thinkingSignature = model === "claude" ? ciphertext : "reasoning_content";
  const [input, output] = [random.nextSize(500, 90_000), random.nextSize(20, 2_000)];
  const cost = {
    input: input / 3e5,
    output: output / 7e4,
    cacheRead: 0,
    cacheWrite: 0,
    total: input / 3e5 + output / 7e4,
  };
  const usage = { input, output, cacheRead: 0, cacheWrite: 0, totalTokens: input + output, cost };
  const content = [thinking, text, ...(call ? [call] : [])];
  return { role: "assistant", content, ...MODELS[model], usage, stopReason: call ? "toolUse" : "stop", ...extra };
}

function* generateTurn(
  random: SeededRandom,
  spec: TranscriptSpec,
  prompt: string,
  isBelowTargetSize: () => boolean,
): Generator<Json> {
  yield { role: "user", content: [{ type: "text", text: prompt }] };
  for (let callCount = random.nextSize(1, 12); callCount > 0 && isBelowTargetSize(); callCount--) {
    const id = `call_${random.nextBytes(10, "hex")}${spec.model === "gpt" ? `|fc_${random.nextBytes(16, "hex")}` : ""}`;
    const name = random.pick(["read", "read", "grep", "edit", "bash"]);
    yield generateResponse(random, spec, {
      type: "toolCall",
      id,
      name,
      arguments: { path: `src/${random.pick(WORDS)}.ts` },
    });
    const content = [{ type: "text", text: generateCode(random, random.nextSize(4, 220)) }];
    yield { role: "toolResult", toolCallId: id, toolName: name, content, isError: false };
  }
  yield generateResponse(random, spec, undefined);
}

/** Writes a synthetic transcript of about `spec.bytes`, with at least two turns, a line at a time. */
export function writeSampleTranscript(
  random: SeededRandom,
  spec: TranscriptSpec,
  writeLine: (line: string) => void,
): void {
  const { dialect, id, title, cwd } = spec;
  let [timeMs, writtenBytes] = [spec.startedMs, 0];
  let parentId: string | null = null;
  const writeRecord = (record: Json): void => {
    const line = `${JSON.stringify(record)}\n`;
    writtenBytes += line.length;
    writeLine(line);
  };
  const writeEntry = (type: string, fields: Json): string => {
    const entryId = random.nextBytes(6, "hex");
    timeMs += 5_000;
    writeRecord({ type, id: entryId, parentId, timestamp: new Date(timeMs).toISOString(), ...fields });
    parentId = entryId;
    return entryId;
  };

  const timestamp = new Date(timeMs).toISOString();
  const slot = { type: "title", v: 1, title, updatedAt: timestamp, pad: "" };
  if (dialect.hasTitleSlot)
    writeRecord({ ...slot, pad: " ".repeat(TITLE_SLOT_BYTES - 1 - JSON.stringify(slot).length) });
  writeRecord({ type: "session", version: 3, id, timestamp, cwd });
  const { provider, model } = MODELS[spec.model];
  writeEntry("model_change", dialect.createModelChange(provider, model));

  for (let turnCount = 1; turnCount <= 2 || writtenBytes < spec.bytes; turnCount++) {
    const turnParentId: string | null = parentId;
    const prompt = turnCount === 1 ? title : random.pick(FOLLOW_UPS);
    const ids: string[] = [];
    for (const message of generateTurn(random, spec, prompt, () => writtenBytes < spec.bytes)) {
      ids.push(writeEntry("message", { message: { ...message, timestamp: timeMs } }));
    }
    if (turnCount % 4 === 0) writeEntry("custom", { customType: "todo-list", data: { items: FOLLOW_UPS } });
    if (turnCount % 16 === 0)
      writeEntry("compaction", { summary: generateProse(random, 60), firstKeptEntryId: ids[0], tokensBefore: 160_000 });
    // Starts a branch at the parent of this turn.
    else if (turnCount % 9 === 0 && writtenBytes < spec.bytes) parentId = turnParentId;
  }
}
