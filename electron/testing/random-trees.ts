import * as fc from "fast-check";
import { HEADER, TITLE_SLOT } from "./transcripts.ts";

const oneOf = (...values) => fc.constantFrom(...values);
const anyText = fc.oneof(
  oneOf("", " ", "ok", 'a "quoted" \\ é\n', '"thinkingSignature":"x"'),
  fc.string({ unit: "grapheme", maxLength: 6 }),
);
const callId = oneOf("c1", "c2", "c3", "");
const signature = oneOf("c2ln", "", "reasoning", '{"field":"reasoning_text"}', '{"id":"rs_1"}', null);

/** An object with its keys in any order, and any of the `optional` ones. */
const shuffleKeys = (required, optional = {}) =>
  fc
    .record({ ...required, ...optional }, { requiredKeys: Object.keys(required) })
    .chain(value => fc.shuffledSubarray(Object.entries(value), { minLength: Object.keys(value).length }))
    .map(Object.fromEntries);

const text = shuffleKeys({ type: oneOf("text"), text: anyText }, { textSignature: oneOf("msg_1") });
const image = shuffleKeys({ type: oneOf("image") }, { data: oneOf("", "AAAA"), providerFile: oneOf({ id: "f" }) });
const media = fc.oneof(image, image, oneOf({ type: "audio" }, { type: "video" }));
const block = fc.oneof(
  text,
  shuffleKeys(
    { type: oneOf("thinking"), thinking: anyText },
    { thinkingSignature: signature, itemId: oneOf("rs_1"), redacted: oneOf(false, false, true) },
  ),
  shuffleKeys({ type: oneOf("redactedThinking"), data: oneOf("xx") }),
  shuffleKeys(
    { type: oneOf("toolCall"), id: callId, name: oneOf("read", "read", " ", "no such tool") },
    { thoughtSignature: anyText, streamIndex: oneOf(0), arguments: oneOf({ partialArgs: [1, { itemId: 2 }] }) },
  ),
);
const listBlocks = item => fc.array(item, { maxLength: 3 });
const response = shuffleKeys(
  {
    role: oneOf("assistant"),
    content: listBlocks(block),
    stopReason: oneOf("stop", "toolUse", "stop", "length", "error", "aborted"),
  },
  {
    requestControls: oneOf({}),
    providerPayload: oneOf(
      { type: "cursorHistory" },
      { dt: true, type: "openaiResponsesHistory" },
      { type: "openaiResponsesHistory" },
    ),
    retryRecovery: oneOf(null, null, null, {}, { status: "continued" }),
    api: oneOf("anthropic-messages", "anthropic-messages", "bedrock-converse-stream", "azure-openai-responses"),
    errorRequiresCompaction: fc.boolean(),
    stopDetails: oneOf({ type: "refusal" }, { type: "other" }),
  },
);
const result = shuffleKeys({
  role: oneOf("toolResult"),
  toolCallId: callId,
  content: listBlocks(fc.oneof(text, image)),
});
const prompt = shuffleKeys(
  { role: oneOf("user", "developer"), content: fc.oneof(anyText, listBlocks(fc.oneof(text, media))) },
  { steering: fc.boolean() },
);
const entryId = fc.nat(14).map(index => `e${index}`);

const customType = oneOf(
  ...["note", "prewalk-plan", "plan-mode-context", "interrupted-thinking"],
  ...["live-delegation", "live-ended", "rewind-report"],
);

const entry = fc.oneof(
  {
    weight: 14,
    arbitrary: fc.record({ type: oneOf("message"), message: fc.oneof(response, response, result, prompt) }),
  },
  shuffleKeys(
    { type: oneOf("compaction"), summary: oneOf("so far"), firstKeptEntryId: entryId },
    {
      details: oneOf({ kind: "experimental-context-rollover" }),
      providerReplayThroughEntryId: entryId,
      preserveData: oneOf([{}], [{}, 1]).map(replacementHistory => ({
        openaiRemoteCompaction: { provider: "openai", replacementHistory },
      })),
    },
  ),
  {
    weight: 4,
    arbitrary: shuffleKeys(
      { type: oneOf("custom_message"), customType, content: anyText },
      { excludeFromContext: oneOf(false, false, true) },
    ),
  },
  fc.record({ type: oneOf("branch_summary", "reset_boundary", "label"), summary: oneOf("", "so far") }),
);

const makeRare = arbitrary => fc.oneof({ weight: 12, arbitrary: fc.constant(undefined) }, arbitrary);

/** omp transcripts with branches, missing parents, cycles, duplicate ids and invalid lines. */
export const randomTranscript = fc
  .array(
    fc.record({
      entry,
      id: makeRare(entryId),
      parentId: makeRare(entryId),
      activeLeafId: makeRare(fc.oneof(entryId, oneOf("missing", null))),
      invalidLine: makeRare(oneOf("", "null", '{"type":"mess', "\0\0")),
    }),
    { minLength: 3, maxLength: 16, size: "max" },
  )
  .map(lines => {
    const body = lines.map(({ entry, id, parentId, activeLeafId, invalidLine }, index) => {
      const line = JSON.stringify({
        id: id ?? `e${index}`,
        ...entry,
        activeLeafId,
        parentId: parentId ?? `e${index - 1}`,
      });
      return invalidLine === undefined ? line : `${invalidLine}\n${line}`;
    });
    return `${[JSON.stringify(TITLE_SLOT), JSON.stringify(HEADER), ...body].join("\n")}\n`;
  });
