import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { describe, expect, test } from "vitest";
import {
  chainEntries,
  createMessage,
  createPrompt,
  createResponse,
  createText,
  createThinking,
  createToolCall,
  createToolResult,
  HEADER,
  PI_HEADER,
  stripContent,
  TITLE_SLOT,
  toJsonl,
  writeIdleFile,
} from "../../../testing/transcripts.ts";
import { explainStrip, planStrip } from "../../actions/strip/library.ts";

const UNSIGNED = { type: "thinking", thinking: "hm" };
const IMAGE = { type: "image", data: "AAAA" };

/** Asserts that a strip turns the entries `original`, in a turn before the latest, into `expected`. */
async function expectStrip(headers, original, expected = original) {
  const createContent = entries =>
    toJsonl([...headers, ...chainEntries([createPrompt(), ...entries, createPrompt(), createResponse()])]);
  expect((await stripContent(createContent(original))).toString()).toBe(createContent(expected));
}

describe.each([
  ["omp", [TITLE_SLOT, HEADER]],
  ["pi", [PI_HEADER]],
])("%s", (_agent, headers) => {
  test.each([
    ["a Cursor history", { providerPayload: { type: "cursorHistory", x: 1 } }],
    ["Gemini's native content", { providerPayload: { type: "geminiNativeContent" } }],
    ["a Responses history with dt", { providerPayload: { type: "openaiResponsesHistory", dt: true } }],
    ["request controls", { requestControls: { effort: "high" }, inputTransformations: [] }],
  ])("removes %s", (_name, fields) =>
    expectStrip(headers, [createResponse([createText()], fields)], [createResponse([createText()])]),
  );

  test.each([
    [
      "redacted blocks",
      [{ type: "redactedThinking", data: "x" }, createText(), createThinking({ redacted: true })],
      [createText()],
    ],
    ["all blocks, if all are redacted", [{ type: "redactedThinking" }, { type: "redactedThinking" }], []],
    ["a signature and item id", [createThinking({ itemId: "rs_1" })], [UNSIGNED]],
    ["keys that come first", [{ itemId: 1, thinkingSignature: "s", ...UNSIGNED }], [UNSIGNED]],
    [
      "a call's stream state",
      [createToolCall("c", { thoughtSignature: "s", partialArgs: "{", streamIndex: 0 })],
      [createToolCall("c")],
    ],
    ["an uploaded file's id", [{ ...IMAGE, providerFile: { id: "f" } }], [IMAGE]],
    [
      "all but the field of a JSON signature",
      [createThinking({ thinkingSignature: '{"id":"x","field":"reasoning"}' })],
      [createThinking({ thinkingSignature: "reasoning" })],
    ],
    [
      "a JSON signature with another field",
      [createThinking({ thinkingSignature: '{"field":"reasoning_details"}' })],
      [UNSIGNED],
    ],
  ])("removes %s", (_name, before, after) => expectStrip(headers, [createResponse(before)], [createResponse(after)]));

  test("removes an uploaded file's id in any role", () => {
    const createImageEntries = image => [createPrompt([image]), createToolResult("c", [image])];
    return expectStrip(
      headers,
      createImageEntries({ type: "image", url: "u", providerFile: {} }),
      createImageEntries({ type: "image", url: "u" }),
    );
  });

  test.each([
    ...["reasoning_content", "reasoning", "reasoning_text", "reasoning_details", "mistral-content-parts"].map(
      marker => [`the marker ${marker}`, createResponse([createThinking({ thinkingSignature: marker })])],
    ),
    ["a signature that is no string", createResponse([createThinking({ thinkingSignature: { a: 1 } })])],
    ["a text signature", createResponse([{ ...createText(), textSignature: "msg_1" }])],
    [
      "a Responses snapshot",
      createResponse([createText()], { providerPayload: { type: "openaiResponsesHistory", dt: "true" } }),
    ],
    ["Anthropic payloads", createResponse([createText()], { providerPayload: { type: "anthropicCompaction" } })],
    ["the only reference to an image", createPrompt([{ type: "image", data: "", providerFile: { id: "f" } }])],
    [
      "the same keys in arguments and details",
      createResponse([createToolCall("c", { arguments: { thoughtSignature: "x", content: [createThinking()] } })], {
        details: { requestControls: 1 },
      }),
    ],
    ["the same keys in unknown blocks", createResponse([{ type: "serverTool", thinkingSignature: "x", itemId: 1 }])],
    ["request controls outside a response", createMessage("user", { content: "x", requestControls: 1 })],
    [
      "entries that are no messages",
      { type: "custom", message: createResponse().message, content: [createThinking()] },
    ],
  ])("keeps %s", (_name, entry) => expectStrip(headers, [entry]));
});

test("omp keeps Azure responses and partialJson", () =>
  expectStrip(
    [TITLE_SLOT, HEADER],
    [
      createResponse(undefined, { api: "azure-openai-responses" }),
      createResponse([createToolCall("c", { partialJson: "{" })]),
    ],
  ));

test.each([
  ["omp", "bedrock-converse-stream", [TITLE_SLOT, HEADER]],
  ["pi", "bedrock-converse-stream", [PI_HEADER]],
  ["pi", "anthropic-messages", [PI_HEADER]],
])("%s keeps a %s response whole only if it has signed thinking text", async (_agent, api, headers) => {
  const createApiResponse = (...blocks) => createResponse(blocks, { api, model: "any" });
  await expectStrip(headers, [
    createApiResponse(createThinking(), { type: "redactedThinking" }, createToolCall("c", { streamIndex: 0 })),
  ]);
  await expectStrip(
    headers,
    [createApiResponse(createThinking({ thinking: " " }), createThinking({ redacted: true }), UNSIGNED)],
    [createApiResponse({ ...UNSIGNED, thinking: " " }, UNSIGNED)],
  );
});

test("omp strips signed thinking text on anthropic-messages", () =>
  expectStrip(
    [TITLE_SLOT, HEADER],
    [createResponse([createThinking()], { api: "anthropic-messages" })],
    [createResponse([UNSIGNED], { api: "anthropic-messages" })],
  ));

describe("pi", () => {
  const details = createThinking({ thinkingSignature: '[{"type":"reasoning.encrypted"}]' });
  const legacyCall = createToolCall("c", { thoughtSignature: '{"type":"reasoning.encrypted"}' });
  const createCodexResponse = content => createResponse(content, { api: "openai-codex-responses", model: "gpt" });
  const createSignedText = signature => ({ ...createText(), textSignature: JSON.stringify(signature) });
  const toolLoop = [createCodexResponse([createThinking(), createToolCall("c1|fc_1")]), createToolResult("c1|fc_1")];

  test("removes partialJson", () =>
    expectStrip(
      [PI_HEADER],
      [createResponse([createToolCall("c", { partialJson: "{" })])],
      [createResponse([createToolCall("c")])],
    ));

  test("keeps a response from an unknown API", () =>
    expectStrip([PI_HEADER], [createResponse(undefined, { api: "mistral-conversations" })]));

  test("cuts item ids along with the reasoning, in the call and in every result", () =>
    expectStrip(
      [PI_HEADER],
      [
        createCodexResponse([
          createThinking(),
          createSignedText({ v: 1, id: "msg_1", phase: "commentary" }),
          { ...createText(), textSignature: "msg_0123456789abcdef0123456789" },
          createToolCall("c1|fc_1"),
        ]),
        createToolResult("c1|fc_1"),
        createToolResult("c1|fc_1"),
      ],
      [
        createCodexResponse([
          UNSIGNED,
          createSignedText({ v: 1, id: "", phase: "commentary" }),
          createSignedText({ v: 1, id: "" }),
          createToolCall("c1"),
        ]),
        createToolResult("c1"),
        createToolResult("c1"),
      ],
    ));

  test("keeps the ids of a response that loses no signature", () =>
    expectStrip(
      [PI_HEADER],
      [
        createCodexResponse([createSignedText({ v: 1, id: "msg_1" }), createToolCall("c1|fc_1")]),
        createToolResult("c1|fc_1"),
      ],
    ));

  test("keeps a response whole when one of its results cannot be edited", () =>
    expectStrip([PI_HEADER], [...toolLoop, { type: "context_edit", targetId: "e2" }]));

  test("keeps a response whole when the kept turn uses its call id again", async () => {
    const file = toJsonl([PI_HEADER, ...chainEntries([createPrompt(), ...toolLoop, createPrompt(), ...toolLoop])]);
    expect((await stripContent(file)).toString()).toBe(file);
  });

  test("keeps OpenRouter's reasoning details only on an openai-completions response with a tool call", async () => {
    await expectStrip(
      [PI_HEADER],
      [createResponse([details, createToolCall("c", { partialJson: "{" })])],
      [createResponse([details, createToolCall("c")])],
    );
    await expectStrip([PI_HEADER], [createResponse([legacyCall])]);
    await expectStrip([PI_HEADER], [createResponse([details])], [createResponse([UNSIGNED])]);
    await expectStrip(
      [PI_HEADER],
      [createResponse([createThinking(), createToolCall("c", { thoughtSignature: "s" })])],
      [createResponse([UNSIGNED, createToolCall("c")])],
    );
    await expectStrip(
      [PI_HEADER],
      [createResponse([legacyCall], { api: "google-vertex" })],
      [createResponse([createToolCall("c")], { api: "google-vertex" })],
    );
    await expectStrip(
      [TITLE_SLOT, HEADER],
      [createResponse([details, legacyCall])],
      [createResponse([UNSIGNED, createToolCall("c")])],
    );
  });

  const model = "claude-opus-5";
  const wholeResponse = createResponse(undefined, { model, api: "anthropic-messages" });
  const skipped = { message: expect.stringContaining("Line 4 is signed") };
  test.each([
    ["follows an edit and is not edited", [createResponse(), wholeResponse], skipped],
    [
      "follows an edit and keeps its details",
      [createResponse(), createResponse([details, createToolCall("c", { partialJson: "" })], { model })],
      skipped,
    ],
    [
      "follows an edit and is amended",
      [createResponse(), createResponse(undefined, { model }), { type: "context_edit", targetId: "e2" }],
      skipped,
    ],
    ["precedes every edit", [wholeResponse, createResponse()], { records: 1 }],
    ["loses its signature", [createResponse(), createResponse(undefined, { model })], { records: 2 }],
    [
      "has only a marker",
      [createResponse(), createResponse([createThinking({ thinkingSignature: "reasoning" })], { model })],
      { records: 1 },
    ],
    ["is in a file without edits", [wholeResponse], { code: "clean" }],
  ])("plans a file in which an old response of a newer Claude %s", async (_name, entries, expected) => {
    const content = toJsonl([
      PI_HEADER,
      ...chainEntries([createPrompt(), ...entries, createPrompt(), createResponse()]),
    ]);
    expect(await explainStrip(writeIdleFile(content), Date.now())).toMatchObject(expected);
  });

  test.each([
    ...["gpt-6.2", "openai/gpt-6.10-codex", "gateway-gpt-6-2", "gpt-7"].map(name => [name, false]),
    ...["gpt-6", "gpt-6.1", "gpt-6-2027-01-01", "gpt-5.6", "gpt-35-turbo", "gpt-oss-120b"].map(name => [name, true]),
    ["claude-opus-5", false],
    ["claude-mythos-preview", false],
    ["us.anthropic.claude-sonnet-40-v1", false],
    ["claude-3-7-sonnet-20250219", true],
    ["anthropic/claude-sonnet-4.5", true],
    ["gpt-5", true],
  ])("with a kept turn signed by %s, strips: %s", async (model, isStripped) => {
    const entries = chainEntries([
      createPrompt(),
      createResponse(),
      createPrompt(),
      createResponse(undefined, { model }),
    ]);
    const plan = await explainStrip(writeIdleFile(toJsonl([PI_HEADER, ...entries])), Date.now());
    expect(plan).toMatchObject(isStripped ? { records: 1 } : { message: expect.stringContaining("newer Claude") });
    expect(await planStrip(writeIdleFile(toJsonl([TITLE_SLOT, HEADER, ...entries])), Date.now())).toBeDefined();
  });
});

test("the rule set follows from the title slot, the path and modelId", async () => {
  const getRuleSet = async (headers, extra = [], file = undefined) => {
    const content = toJsonl([
      ...headers,
      ...chainEntries([createPrompt(), createResponse(), ...extra, createPrompt(), createResponse()]),
    ]);
    return (await planStrip(writeIdleFile(content, file), Date.now())).agent;
  };
  const change = { type: "model_change", modelId: "m" };
  const underPi = path.join(os.homedir(), ".pi/agent/sessions/x/a.jsonl");
  fs.mkdirSync(path.dirname(underPi), { recursive: true });
  expect(await getRuleSet([HEADER])).toBe("omp");
  expect(await getRuleSet([HEADER], [change])).toBe("pi");
  expect(await getRuleSet([TITLE_SLOT, PI_HEADER], [change])).toBe("omp");
  expect(await getRuleSet([HEADER], [], underPi)).toBe("pi");
  expect(await getRuleSet([TITLE_SLOT, HEADER], [], underPi)).toBe("omp");
});
