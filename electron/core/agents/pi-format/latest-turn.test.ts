import { expect, test } from "vitest";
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
  toJsonl,
  writeIdleFile,
} from "../../../testing/transcripts.ts";
import { planStrip } from "../../actions/strip/library.ts";

/** The indexes of the signed responses that a strip does not edit. */
async function findKeptIndexes(entries, header = HEADER, linkEntries = chainEntries) {
  const plan = await planStrip(writeIdleFile(toJsonl([header, ...linkEntries(entries)])), Date.now());
  return entries.flatMap((entry, index) =>
    JSON.stringify(entry).includes("SIGNED") && !plan?.strip.has(index + 1) ? index : [],
  );
}

const createCallingResponse = (id, fields = {}) => createResponse([createThinking(), createToolCall(id)], fields);
const createCompaction = fields => ({ type: "compaction", summary: "so far", ...fields });
const createCustom = (customType, content = "note") => ({ type: "custom_message", customType, content });
const remoteCompaction = { openaiRemoteCompaction: { provider: "openai", replacementHistory: [] } };
const createPatch = (entryId, set) => ({
  type: "custom",
  customType: "entry_patch",
  data: { patches: [{ entryId, set }] },
});

test.each([
  [
    "a whole tool loop",
    [
      createPrompt(),
      createResponse(),
      createPrompt(),
      createCallingResponse("a"),
      createToolResult("a"),
      createResponse(),
    ],
    [3, 5],
  ],
  [
    "the turn before an unanswered prompt",
    [createPrompt(), createResponse(), createPrompt(), createResponse(), createPrompt()],
    [3],
  ],
  [
    "the last entry's branch",
    [createPrompt(), createResponse(), createPrompt(), createResponse(), { type: "label", parentId: "e1" }],
    [1],
  ],
  [
    "the last of duplicate ids",
    [
      createPrompt(),
      createResponse(),
      { ...createResponse(), id: "e1", parentId: "e0" },
      { type: "label", parentId: "e1" },
    ],
    [2],
  ],
  ["what a missing parent leaves", [createPrompt(), createResponse(), { ...createResponse(), parentId: "gone" }], [2]],
  [
    "all of a session whose parents form a cycle",
    [createPrompt(), createResponse(), { ...createResponse(), parentId: "e3" }, createResponse()],
    [1, 2, 3],
  ],
  ["nothing before a reset", [createPrompt(), createResponse(), { type: "reset_boundary" }], []],
  [
    "a turn across a compaction",
    [
      createPrompt(),
      createResponse(),
      createResponse(),
      createCompaction({ firstKeptEntryId: "e2" }),
      createResponse(),
    ],
    [2, 4],
  ],
  [
    "nothing that a compaction drops",
    [createPrompt(), createResponse(), createCompaction({ firstKeptEntryId: "gone" })],
    [],
  ],
  [
    "a compaction's entries despite an earlier reset",
    [createResponse(), { type: "reset_boundary" }, createCompaction({ firstKeptEntryId: "e0" })],
    [0],
  ],
  [
    "what follows a remote compaction's snapshot",
    [
      createResponse(),
      createResponse(),
      createCompaction({ firstKeptEntryId: "e0", providerReplayThroughEntryId: "e0", preserveData: remoteCompaction }),
    ],
    [1],
  ],
  [
    "what follows an Anthropic compaction's snapshot",
    [
      createResponse(),
      createResponse(),
      createCompaction({
        firstKeptEntryId: "",
        providerReplayThroughEntryId: "e0",
        preserveData: { anthropicCompaction: {} },
      }),
    ],
    [1],
  ],
  [
    "no retried response",
    [createPrompt(), createResponse(), createPrompt(), createResponse(undefined, { retryRecovery: {} })],
    [1],
  ],
  [
    "no failed response",
    [
      createPrompt(),
      createResponse(),
      createPrompt(),
      createCallingResponse("a", { stopReason: "error" }),
      createToolResult("a"),
    ],
    [1],
  ],
  [
    "an aborted one before interrupted thinking",
    [
      createPrompt(),
      createResponse(),
      createPrompt(),
      createResponse(undefined, { stopReason: "aborted" }),
      createCustom("interrupted-thinking"),
    ],
    [3],
  ],
  [
    "no truncated thinking",
    [createPrompt(), createResponse(), createPrompt(), createResponse([createThinking()], { stopReason: "length" })],
    [1],
  ],
  ["thinking alone", [createPrompt(), createResponse(), createPrompt(), createResponse([createThinking()])], [3]],
  [
    "the active leaf's turn as well",
    [createPrompt(), createResponse(), createPrompt(), createResponse(), { type: "label", activeLeafId: "e1" }],
    [1, 3],
  ],
  [
    "an edited entry, and the turn found without it",
    [
      createPrompt(),
      createResponse(),
      createPrompt(),
      createResponse(),
      createPrompt(),
      createResponse(),
      { type: "context_edit", targetId: "e5" },
    ],
    [3, 5],
  ],
  [
    "across an edited prompt",
    [createPrompt(), createResponse(), createPrompt(), createResponse(), { type: "context_edit", targetId: "e2" }],
    [1, 3],
  ],
  [
    "a patched entry",
    [
      createPrompt(),
      createResponse(),
      createPrompt(),
      createResponse(),
      createPatch("e1", { "message.retryRecovery": {} }),
    ],
    [1, 3],
  ],
  [
    "no entry whose patch does not affect the replay",
    [createPrompt(), createResponse(), createPrompt(), createResponse(), createPatch("e1", { "message.usage": {} })],
    [3],
  ],
])("keeps %s", async (_name, entries, expected) => expect(await findKeptIndexes(entries)).toEqual(expected));

test.each([
  [createPrompt(" \n"), false],
  [createPrompt([createText("\u00a0"), { type: "image" }]), true],
  [createMessage("developer", { content: "" }), false],
  [createMessage("developer", { content: "", providerPayload: { type: "anthropicMessage", toolChanges: [1] } }), true],
  [createMessage("developer", { content: "", providerPayload: { type: "anthropicMessage", toolChanges: [] } }), false],
  [createMessage("hookMessage", { content: "x" }), true],
  [createCustom("anything"), true],
  [createCustom("prewalk-plan"), false],
  [createCustom("vibe-mode-context"), false],
  [{ type: "branch_summary", summary: "x" }, true],
  [{ type: "branch_summary", summary: "" }, false],
  [createMessage("fileMention", { files: [{}] }), true],
  [createMessage("fileMention", { files: [] }), false],
  [createMessage("bashExecution", {}), true],
  [createMessage("pythonExecution", { excludeFromContext: true }), false],
  [createMessage("somethingNew", { content: "x" }), false],
])("%j ends a turn: %s", async (between, isBoundary) =>
  expect(await findKeptIndexes([createPrompt(), createResponse(), between, createResponse()])).toEqual(
    isBoundary ? [3] : [1, 3],
  ),
);

const toolLoop = [createPrompt(), createResponse(), createPrompt(), createCallingResponse("a"), createToolResult("a")];
const createFailure = fields => createResponse(undefined, { stopReason: "error", ...fields });
const rollover = createCompaction({ details: { kind: "experimental-context-rollover" } });
const branchSummary = { type: "branch_summary", summary: "x" };
const invalidRemote = { openaiRemoteCompaction: { provider: "openai", replacementHistory: [{}, 1] } };

test.each([
  ["plan-mode-context is no boundary", [...toolLoop, createCustom("plan-mode-context"), createResponse()], [3, 6]],
  [
    "interrupted-thinking is no boundary",
    [...toolLoop, createCustom("interrupted-thinking"), createResponse()],
    [3, 6],
  ],
  [
    "an excluded custom entry is no boundary",
    [...toolLoop, { ...createCustom("x"), excludeFromContext: true }, createResponse()],
    [3, 6],
  ],
  [
    "an excluded custom message is no boundary",
    [...toolLoop, createMessage("custom", { content: "x", excludeFromContext: true }), createResponse()],
    [3, 6],
  ],
  [
    "a continued retry is replayed",
    [...toolLoop, createPrompt(), createFailure({ retryRecovery: { status: "continued" } })],
    [3, 6],
  ],
  [
    "an error that requires compaction is dropped",
    [
      ...toolLoop,
      createPrompt(),
      createFailure({ errorRequiresCompaction: true }),
      createCustom("interrupted-thinking"),
    ],
    [3, 6],
  ],
  ...["refusal", "sensitive"].map(type => [
    `a ${type} error is dropped`,
    [...toolLoop, createPrompt(), createFailure({ stopDetails: { type } }), createCustom("interrupted-thinking")],
    [3, 6],
  ]),
  ...["audio", "video"].map(type => [
    `${type} is a boundary`,
    [...toolLoop, createPrompt([{ type }]), createResponse(), createCustom("plan-mode-context"), createResponse()],
    [6, 8],
  ]),
  [
    "an unknown active leaf selects the newest self-selecting entry",
    [...toolLoop, { type: "label", parentId: "e1", activeLeafId: "missing" }],
    [1, 3],
  ],
  ["a rollover replays the last request's answers", [...toolLoop, createResponse(), rollover], [5]],
  [
    "a rollover skips a steering message",
    [createPrompt(), createResponse(), createMessage("user", { content: "x", steering: true }), rollover],
    [1],
  ],
  ["live-ended is no boundary outside a call", [...toolLoop, createCustom("live-ended"), createResponse()], [3, 6]],
  [
    "live-ended is a boundary in a call",
    [createCustom("live-delegation"), createResponse(), createCustom("live-ended"), createResponse()],
    [3],
  ],
  [
    "a summary before a rewind report is no boundary",
    [...toolLoop, branchSummary, createCustom("rewind-report", ""), createResponse()],
    [3, 7],
  ],
  ...[
    ["a b", [3, 6]],
    ["a".repeat(129), [3, 6]],
    ["a".repeat(128), [6]],
    ["mcp:a.b-c_1", [6]],
  ].map(([name, expected]) => [
    `a call named ${name.slice(0, 12)} (${name.length} characters)`,
    [
      ...toolLoop,
      createPrompt(),
      createResponse([createThinking(), createToolCall("b", { name })], { stopReason: "length" }),
      createToolResult("b"),
    ],
    expected,
  ]),
  [
    "a replacement history must contain only objects",
    [...toolLoop, createCompaction({ firstKeptEntryId: "e2", preserveData: invalidRemote })],
    [3],
  ],
])("keeps the turns of both omp 18 and 19: %s", async (_name, entries, expected) =>
  expect(await findKeptIndexes(entries)).toEqual(expected),
);

test("only omp drops a response that is nothing but an unanswered call", async () => {
  const entries = [
    createPrompt(),
    createResponse(),
    createPrompt(),
    createResponse([createToolCall("a", { thoughtSignature: "SIGNED" })]),
  ];
  expect(await findKeptIndexes(entries)).toEqual([1]);
  expect(await findKeptIndexes(entries, PI_HEADER)).toEqual([3]);
});

test("format 1 chains in file order and counts records from the header", async () => {
  const entries = [createPrompt(), createResponse(), createResponse(), createCompaction({ firstKeptEntryIndex: 3 })];
  expect(await findKeptIndexes(entries, { type: "session", id: "s" }, unlinked => unlinked)).toEqual([2]);
});
