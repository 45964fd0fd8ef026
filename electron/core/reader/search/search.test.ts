import fs from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import {
  chainEntries,
  createPrompt,
  createResponse,
  createScratchDirectory,
  createText,
  createThinking,
  createToolResult,
  HEADER,
  IDLE_MTIME,
  stripContent,
  toJsonl,
  writeIdleFile,
} from "../../../testing/transcripts.ts";
import { createThreadState } from "../../actions/thread-state.ts";
import { CancelledError } from "../../files/errors.ts";
import { scanStore } from "../../sessions/scan.ts";
import { scanFiles } from "../../sessions/scan-files.ts";
import { indexSessions } from "./index-sessions.ts";
import { queryIndex } from "./query.ts";
import { readHit } from "./read-hit.ts";
import { purgeIndex, reconcileIndex } from "./reconcile.ts";
import { SearchIndex } from "./search-index.ts";
import { parseQuery, tokenize } from "./tokens.ts";

const TASKS = { scanFiles, indexSessions, queryIndex, readHit, purgeIndex, reconcileIndex };

/** Each of `turns` is a prompt and an answer, with replay data and `outputBytes` of tool output. */
const createTranscript = (id, turns, outputBytes = 10) =>
  toJsonl([
    { ...HEADER, id, title: `Title ${id}` },
    ...chainEntries(
      turns.flatMap(([prompt, answer]) => [
        createPrompt(prompt),
        createResponse([createThinking({ thinkingSignature: "S".repeat(3_000) }), createText(answer)]),
        createToolResult("c", [createText("tooloutput ".repeat(outputBytes / 10))]),
      ]),
    ),
  ]);

/** The tasks run on this thread. */
function createStore() {
  const home = createScratchDirectory();
  const agentDirectory = path.join(home, ".omp/agent");
  const dataDirectory = path.join(home, "data");
  const pool = {
    capacity: 1,
    run: async (name, input, { onProgress = () => {} } = {}) =>
      TASKS[name](input, { ...createThreadState(), onProgress }),
  };
  const index = new SearchIndex(dataDirectory, pool);
  const environment = { homeDirectory: home, variables: {} };
  const scanSessions = async () => (await scanStore([agentDirectory], { dataDirectory, environment, pool })).sessions;
  return {
    agentDirectory,
    index,
    indexFile: path.join(dataDirectory, "search/index.sqlite"),
    writeSession: (id, turns, outputBytes?) =>
      writeIdleFile(createTranscript(id, turns, outputBytes), path.join(agentDirectory, `sessions/p/${id}.jsonl`)),
    async updateIndex(options = {}) {
      let readBytes = 0;
      const onProgress = doneBytes => {
        readBytes = doneBytes;
      };
      const problems = await index.update(await scanSessions(), { onProgress, ...options });
      return { readBytes, problems };
    },
    async searchHits(query, isTyping = false) {
      const terms = parseQuery(query, isTyping);
      const sessionsByPath = new Map((await scanSessions()).map(session => [session.path, session]));
      return Array.fromAsync(await index.query({ terms }, sessionsByPath), async ({ session, passageId }) => {
        const { snippet, ...position } = await index.readHit(session, passageId, terms);
        const text = snippet.map(part => (part.isMatch ? `[${part.text}]` : part.text)).join("");
        return { id: session.summary.sessionId, ...position, text };
      });
    },
  };
}

test.each([
  ["foo_bar", "call [foo_bar]()", "bar foo"],
  ["--force-with-lease", "push --[force-with-lease] now", "lease with force"],
  ["src/app/main.ts", "see /repo/[src/app/main.ts]:12", "src main.ts app"],
  ["cafe STRASSE", "Le [Café] an der [Straße]", "cafeteria strasse"],
  ["résumé", "my [resume]", "resumed"],
  ["数据库", "连接[数据库]失败。", "数据的库"],
  ["데이터", "[데이터]를 저장", "터이데"],
  ["ΟΔΟΣ", "η [οδός]", "οδο"],
  ['"red fox"', "a [red fox]", "fox, red"],
  ["it's \"NEAR( OR * ^", "[it's] [near] [or] far", "it's near"],
  ["🚀", "ship it [🚀]", "ship it"],
])("%s matches %s, but not %s", async (query, expected, other) => {
  const store = createStore();
  store.writeSession("a", [["go", expected.replace(/[[\]]/g, "")]]);
  store.writeSession("b", [["go", other]]);
  await store.updateIndex();
  expect(await store.searchHits(query)).toEqual([{ id: "a", turn: 1, line: 2, text: expected }]);
});

test("any text is a valid query, and finds and marks itself, also while it is being typed", async () => {
  const unit = fc.oneof(
    fc.constantFrom(..."\"'-*^:(){}+_\\/.\0\t ¶éß中ｶﾞ½ﬁİ\u0301", "AND", "NOT", "NEAR", "word", "\ud800"),
    fc.string({ unit: "binary", minLength: 1, maxLength: 1 }),
    fc.string({ unit: "grapheme", minLength: 1, maxLength: 1 }),
  );
  const texts = await fc.sample(fc.string({ unit, maxLength: 14 }), { seed: 15, numRuns: 80 });
  const store = createStore();
  store.writeSession(
    "a",
    texts.map(text => ["…", text]),
  );
  await store.updateIndex();
  for (const text of texts) {
    const expected = tokenize(text).length > 0 ? [{ text: expect.stringContaining("[") }] : [];
    expect(await store.searchHits(text), JSON.stringify(text)).toMatchObject(expected);
    expect(await store.searchHits(text, true), JSON.stringify(text)).toHaveLength(expected.length);
  }
  expect(await store.searchHits(Array.from({ length: 2_000 }, (_, index) => `w${index}`).join(" "))).toEqual([]);
});

test("all words must be in the session, and words in one turn rank first", async () => {
  const store = createStore();
  store.writeSession("together", [
    ["first", "nothing"],
    ["about alpha", "the beta and alpha"],
  ]);
  store.writeSession("scattered", [
    ["alpha", "one"],
    ["two", "beta"],
  ]);
  store.writeSession("partial", [["alpha", "alpha"]]);
  await store.updateIndex();
  expect(await store.searchHits("alpha beta")).toMatchObject([
    { id: "together", turn: 2, line: 5, text: "the [beta] and [alpha]" },
    { id: "scattered", turn: 2 },
  ]);
  expect(await store.searchHits("partial")).toEqual([{ id: "partial", turn: 1, text: "Title [partial]" }]);
  expect(await store.searchHits("tooloutput")).toEqual([]);
  expect(await store.searchHits("noth")).toEqual([]);
  expect(await store.searchHits("noth ", true)).toEqual([]);
  expect(await store.searchHits("first noth", true)).toMatchObject([{ id: "together" }]);
});

const createTurns = count => Array.from({ length: count }, (_, index) => [`prompt${index}`, `answer${index}`]);

test("a session that grew is read from its last turn, and one that was rewritten from its start", async () => {
  const store = createStore();
  const file = store.writeSession("a", createTurns(20), 100_000);
  await store.updateIndex();
  expect((await store.updateIndex()).readBytes).toBe(0);
  // A torn last line is read again once it is complete.
  const grown = createTranscript("a", createTurns(21), 100_000);
  for (const content of [grown.slice(0, grown.indexOf("answer20")), grown]) {
    fs.writeFileSync(file, content);
    expect((await store.updateIndex()).readBytes).toBeLessThan(grown.length / 4);
  }
  for (const turn of [1, 20, 21]) expect(await store.searchHits(`answer${turn - 1}`)).toMatchObject([{ turn }]);

  fs.writeFileSync(file, grown.replace("answer3", "hidden3"));
  await store.updateIndex();
  expect(await store.searchHits("answer3")).toEqual([]);
  expect(await store.searchHits("hidden3")).toMatchObject([{ turn: 4 }]);
});

test("a stripped, archived or moved session is not read again, and its hits keep their turn and line", async () => {
  const store = createStore();
  const file = store.writeSession("a", createTurns(6));
  await store.updateIndex();
  const expected = [{ id: "a", turn: 4, line: 11, text: "[answer3]" }];
  const stripped = await stripContent(fs.readFileSync(file));
  expect(stripped.length).toBeLessThan(fs.statSync(file).size / 2);
  for (const name of ["sessions/p/a.jsonl", "archive/sessions/p/a.jsonl.gz", "sessions/q/a.jsonl"]) {
    fs.rmSync(store.agentDirectory, { recursive: true });
    writeIdleFile(name.endsWith(".gz") ? gzipSync(stripped) : stripped, path.join(store.agentDirectory, name));
    expect(await store.updateIndex()).toEqual({ readBytes: 0, problems: [] });
    expect(await store.searchHits("answer3")).toEqual(expected);
  }
});

test("the index is private, and the words of a deleted session are overwritten", async () => {
  const store = createStore();
  const file = store.writeSession("a", [["go", "xylophonist"]]);
  store.writeSession("b", createTurns(300));
  await store.updateIndex();
  const readIndexFiles = () =>
    fs.globSync(`${store.indexFile}*`).reduce((text, name) => text + fs.readFileSync(name, "latin1"), "");
  expect(readIndexFiles()).toContain("ylophonist");
  expect([store.indexFile, path.dirname(store.indexFile)].map(name => fs.statSync(name).mode & 0o77)).toEqual([0, 0]);
  fs.rmSync(file);
  await store.updateIndex({ skipsReading: true });
  expect(readIndexFiles()).not.toMatch(/ylophonist|a\.jsonl/);
  expect(await store.searchHits("answer299")).toHaveLength(1);
});

test.each([
  ["deleted", file => fs.rmSync(path.dirname(file), { recursive: true })],
  ["empty", file => fs.truncateSync(file)],
  ["truncated", file => fs.truncateSync(file, 5_000)],
  ["overwritten", file => fs.writeFileSync(file, "text ".repeat(1_000))],
  ["zeroed after its header", file => fs.writeFileSync(file, fs.readFileSync(file).fill(0, 2_048))],
  ["of another version", file => fs.writeFileSync(file, fs.readFileSync(file).fill(9, 60, 64))],
])("an index that is %s is rebuilt", async (_name, damage) => {
  const store = createStore();
  store.writeSession("a", createTurns(50));
  await store.updateIndex();
  damage(store.indexFile);
  expect(await store.index.query({ terms: parseQuery("answer7") }, new Map())).toBeUndefined();
  await store.updateIndex();
  expect(await store.searchHits("answer7")).toMatchObject([{ turn: 8 }]);
});

test("a truncated archive is reported, and does not stop the others", async () => {
  const store = createStore();
  const archive = path.join(store.agentDirectory, "archive/sessions/p/a.jsonl.gz");
  writeIdleFile(gzipSync(createTranscript("a", createTurns(50))).subarray(0, -40), archive);
  store.writeSession("b", [["go", "intact"]]);
  expect((await store.updateIndex()).problems).toEqual([
    { path: archive, message: expect.stringMatching("truncated") },
  ]);
  expect(await store.searchHits("intact")).toHaveLength(1);
});

test("a cancelled update commits its progress, and the next one completes it", async () => {
  const store = createStore();
  const { size } = fs.statSync(store.writeSession("a", createTurns(40), 100_000));
  const onProgress = doneBytes => {
    if (doneBytes > size * 0.7) throw new CancelledError();
  };
  await expect(store.updateIndex({ onProgress })).rejects.toThrow(CancelledError);
  expect(await store.searchHits("answer0")).toHaveLength(1);
  expect((await store.updateIndex()).readBytes).toBeLessThan(size * 0.7);
  for (const [index, [, answer]] of createTurns(40).entries())
    expect(await store.searchHits(answer)).toMatchObject([{ turn: index + 1 }]);
});

test("a nearly full disk stops the indexing, but not the queries", async () => {
  const store = createStore();
  store.writeSession("a", [["go", "earlier"]]);
  await store.updateIndex();
  fs.utimesSync(store.writeSession("b", [["go", "later"]]), IDLE_MTIME, new Date());
  using _statfs = vi.spyOn(fs, "statfsSync").mockReturnValue({ bavail: 100_000, bsize: 1_000, blocks: 1e9 });
  await expect(store.updateIndex()).rejects.toThrow("The disk is nearly full");
  expect([await store.searchHits("earlier"), await store.searchHits("later")]).toMatchObject([[{ id: "a" }], []]);
});

test("a session and its backup produce one hit", async () => {
  const store = createStore();
  const file = store.writeSession("a", [["go", "twice"]]);
  writeIdleFile(gzipSync(fs.readFileSync(file)), path.join(store.agentDirectory, "archive/sessions/p/a.jsonl.gz"));
  await store.updateIndex();
  expect(await store.searchHits("twice")).toHaveLength(1);
});
