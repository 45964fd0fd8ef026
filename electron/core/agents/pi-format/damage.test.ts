import * as fc from "fast-check";
import { expect, test } from "vitest";
import { isDamagedByParsing } from "../../../testing/plain-strip.ts";
import { randomTranscript } from "../../../testing/random-trees.ts";
import {
  chainEntries,
  createPrompt,
  createResponse,
  HEADER,
  toJsonl,
  writeIdleFile,
} from "../../../testing/transcripts.ts";
import { SourceFile } from "../../files/source-file.ts";
import { scanTranscript } from "./scan-transcript.ts";

async function readSummary(content) {
  await using source = new SourceFile(writeIdleFile(content));
  return (await scanTranscript(source, { defaultRuleSet: "omp" })).summary;
}

const createMessages = count =>
  chainEntries(Array.from({ length: count }, (_, index) => (index % 2 ? createResponse() : createPrompt())));
const MESSAGES = createMessages(4);

test.each([
  [MESSAGES, "Its header on line 1 is missing, so a resume loses all of its 4 messages."],
  [['{"type":"sess', ...MESSAGES], "Its header on line 1 is broken, so a resume loses all of its 4 messages."],
  [
    [HEADER, ...MESSAGES, HEADER, { ...createPrompt(), id: "new", parentId: null }],
    "Line 6 is a second header, so a resume loses 4 of its 5 messages.",
  ],
  [
    [HEADER, ...MESSAGES.with(2, { ...MESSAGES[2], parentId: "e3" })],
    "The parents of line 4 form a cycle, so a resume loses 2 of its 4 messages.",
  ],
])("damage %# is described, and the session keeps its title", async (records, damage) => {
  expect(await readSummary(toJsonl(records))).toMatchObject({ damage, agent: "omp", title: "go" });
});

test.each([
  ["a torn last line", `${toJsonl([HEADER, ...MESSAGES])}{"type":"mess`],
  ["trailing NUL bytes", `${toJsonl([HEADER, ...MESSAGES])}\0\0\0`],
  ["an invalid line that is no parent", toJsonl([HEADER, ...MESSAGES.toSpliced(2, 0, "{oops")])],
  ["a parent in another file, after a blank line", toJsonl([HEADER, "\r", ...MESSAGES.slice(1)])],
])("%s is no damage", async (_name, content) => expect((await readSummary(content)).damage).toBeUndefined());

test("a cut line, or one after NUL bytes, loses the messages before it", async () => {
  const cases = fc.tuple(fc.integer({ min: 1, max: 20 }), fc.integer({ min: 1, max: 20 }), fc.nat(60));
  await fc.assert(
    fc.asyncProperty(cases, async ([countBefore, countAfter, cutLength]) => {
      const lines = createMessages(countBefore + 1 + countAfter).map(entry => JSON.stringify(entry));
      lines[countBefore] = cutLength ? lines[countBefore].slice(0, cutLength) : `\0\0${lines[countBefore]}`;
      expect((await readSummary(toJsonl([HEADER, ...lines]))).damage).toBe(
        `Line ${countBefore + 2} is not a valid record, so a resume loses ${countBefore} of its ${countBefore + countAfter} messages.`,
      );
    }),
    { seed: 13, numRuns: 100 },
  );
});

test("damage agrees with a plain parser on random entry trees", async () => {
  await fc.assert(
    fc.asyncProperty(randomTranscript, async content => {
      expect((await readSummary(content)).damage !== undefined).toBe(isDamagedByParsing(content));
    }),
    { seed: 13, numRuns: 200 },
  );
});

test("a title is no slash command or markup, and the model is that of the last response", async () => {
  const prompts = ["/model", '<skill name="x">y</skill>', "/etc/hosts is wrong"].map(text => createPrompt(text));
  const entries = chainEntries([...prompts, createResponse(), createResponse([], { model: "last" })]);
  expect(await readSummary(toJsonl([HEADER, ...entries]))).toMatchObject({
    title: "/etc/hosts is wrong",
    model: "last",
  });
});
