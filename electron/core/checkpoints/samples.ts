// Sample threads for the Timeline, written through the same code as real ones.
import type { GraphCheckpoint, GraphTask } from "../../../shared/graph-checkpoint.ts";
import { OperationStoreCheckpointer } from "./store-checkpointer.ts";
import type { BatchOperationStore } from "./stores/batch-store.ts";
import { copyForFork, createThread } from "./threads/create-thread.ts";

/** Seconds since the step before, the nodes to run next, the channels that changed, and any other fields. */
type StepSpec = [seconds: number, next: string[], changed: Record<string, unknown>, extra?: Partial<GraphCheckpoint>];

const MINUTE_MS = 60_000;

function createSteps(
  threadId: string,
  graph: string,
  schema: 1 | 2,
  minutesAgo: number,
  specs: StepSpec[],
): GraphCheckpoint[] {
  let time = Date.now() - minutesAgo * MINUTE_MS;
  let state: Record<string, unknown> = {};
  return specs.map(([seconds, next, changed, extra], step): GraphCheckpoint => {
    time += seconds * 1_000;
    state = { ...state, ...changed };
    const tasks = next.map((node): GraphTask => ({ id: node, node }));
    return {
      ...(schema === 2 && { version: 2, id: `${threadId}:${step}`, tasks, interrupts: [] }),
      threadId,
      step,
      state,
      next,
      status: next.length > 0 ? "running" : "completed",
      createdAt: new Date(time).toISOString(),
      metadata: { graph },
      ...extra,
    };
  });
}

function createResearchThreads(): GraphCheckpoint[][] {
  const queries = ["tidal turbine costs", "estuary fish passage", "grid storage needs"];
  const tasks = queries.map((query, index) => ({ id: `search#2.${index}`, node: "search", input: { query } }));
  const sources = queries.flatMap((query, index) =>
    [1, 2, 3].map(rank => ({ query, title: `Field report ${index + 1}.${rank}`, relevance: (10 - rank - index) / 10 })),
  );
  const brief = createSteps("tidal-power-brief", "research", 2, 95, [
    [0, ["outline"], { topic: "Is tidal power worth it for a small estuary town?", sources: [], tokens: 0 }],
    [2.4, ["search"], { outline: ["Cost", "Wildlife", "Storage"], tokens: 812 }, { tasks }],
    [11.8, ["rank"], { sources, tokens: 6_420 }],
    [0.6, ["draft"], { sources: sources.filter(({ relevance }) => relevance >= 0.7), tokens: 6_975 }],
    [24, ["critique"], { draft: { title: "Tidal power", words: 1_480, verdict: "Yes" }, tokens: 11_230 }],
    [7.1, ["draft"], { notes: ["The cost figures leave out dredging."], tokens: 13_018 }],
    [19, ["critique"], { draft: { title: "Tidal power", words: 1_210, verdict: "Only with storage" }, tokens: 17_544 }],
    [5.2, ["publish"], { notes: [], tokens: 18_902 }],
    [0.3, [], { published: true }],
  ]);
  const searches = tasks.map(({ id, input }, index) =>
    createSteps(`tidal-power-brief:${id}`, "web-search", 2, 94.9, [
      [0, ["fetch"], input],
      [4 + index * 2, ["summarize"], { pages: 5 + index }],
      [3.1, [], { sources: sources.filter(({ query }) => query === input.query) }],
    ]),
  );
  const fork = brief.slice(0, 4).map(checkpoint => copyForFork(checkpoint, "tidal-power-brief-short", 3));
  return [...searches, brief, fork];
}

function createRefundThread(): GraphCheckpoint[] {
  const requestedAt = new Date(Date.now() - 42 * MINUTE_MS).toISOString();
  const question = { reason: "Refund 240 EUR without a return?", payload: { limit: 100, earlierRefunds: 0 } };
  const interrupt = { ...question, id: "approve:4:0", node: "approve", step: 4, index: 0, requestedAt };
  return createSteps("refund-5521", "support", 1, 42, [
    [0, ["classify"], { messages: [{ role: "user", text: "The lamp arrived with a cracked shade." }] }],
    [1.2, ["look_up_order"], { intent: "refund" }],
    [0.4, ["check_policy"], { order: { id: 5521, item: "Floor lamp", total: 240, currency: "EUR" } }],
    [0.9, ["approve"], { withinPolicy: false }, { status: "awaiting_input", interrupt }],
  ]);
}

function createImportThread(): GraphCheckpoint[] {
  const error = { name: "SchemaError", message: 'Row 18,204: column "due_date" holds "31/02", which is not a date.' };
  return createSteps("invoice-import", "etl", 2, 12, [
    [0, ["download"], { file: "invoices.csv", rows: { read: 0, loaded: 0 } }],
    [38, ["parse"], { bytes: 48_211_904 }],
    [6.5, ["validate", "deduplicate"], { rows: { read: 52_310, loaded: 0 } }],
    [14, ["load"], { duplicates: 112, warnings: ["3 rows have no customer"] }],
    [92, ["load"], { rows: { read: 52_310, loaded: 18_203 } }, { status: "failed", error }],
  ]);
}

function createReleaseThread(): GraphCheckpoint[] {
  const breakpoint = { when: "before" as const, nodes: ["deploy"] };
  return createSteps("release-4.2", "deploy", 1, 180, [
    [0, ["build"], { commit: "9f2c41e", checks: {} }],
    [140, ["unit", "browser", "audit"], { artifact: "web-4.2.0.tar.gz" }],
    [
      410,
      ["deploy"],
      { checks: { unit: "passed", browser: "passed", audit: "passed" } },
      { status: "interrupted", breakpoint },
    ],
  ]);
}

export async function seedSamples(store: BatchOperationStore): Promise<void> {
  const existingIds = new Set(await new OperationStoreCheckpointer(store).threadIds());
  const threads = [createReleaseThread(), ...createResearchThreads(), createRefundThread(), createImportThread()];
  for (const thread of threads) {
    if (!existingIds.has(thread[0].threadId)) await createThread(store, thread);
  }
}
