// The search index for as much conversation as 10 GB of real sessions contain. The transcripts have no tool output, which
// is most of a real one and is not indexed. Needs a build.
import fs from "node:fs";
import path from "node:path";
import { SeededRandom } from "../../electron/core/app/samples/seeded-random.ts";
import { getIndexPath, getSearchDirectory } from "../../electron/core/reader/search/database.ts";
import { queryIndex } from "../../electron/core/reader/search/query.ts";
import { parseQuery } from "../../electron/core/reader/search/tokens.ts";
import { formatBytes } from "../../shared/format.ts";
import { getMedian, measureBallast, withScratchDirectory } from "./measure.ts";

/** Nine public transcripts have 5.4 words for each kilobyte, in passages of 200 words. */
const SESSION_COUNT = 5_000;
const TURNS_PER_SESSION = 54;
const WORDS_PER_TURN = 200;
const VOCABULARY_SIZE = 300_000;
const MODELED_BYTES = 10e9;

/** Word 1 is the most frequent. */
const getWord = (rank: number): string => (Math.imul(rank, 2_654_435_761) >>> 4).toString(36);

const QUERIES = {
  "a rare word": `${getWord(200_000)} `,
  "a word in 2% of the turns": `${getWord(800)} `,
  "a word in every turn": `${getWord(2)} `,
  "three words": `${getWord(60)} ${getWord(400)} ${getWord(3_000)}`,
  "a rare word and two in most turns": `${getWord(2)} ${getWord(9)} ${getWord(50_000)} `,
  "a phrase of two such words": `${getWord(2)}_${getWord(9)} `,
  "a prefix of a word in most turns": getWord(20).slice(0, 3),
};

function writeConversations(home: string): void {
  const random = new SeededRandom(1);
  const words = Array.from({ length: VOCABULARY_SIZE + 1 }, (_, rank) => getWord(rank));
  const directory = path.join(home, ".omp/agent/sessions/project");
  fs.mkdirSync(directory, { recursive: true });
  for (let session = 0; session < SESSION_COUNT; session++) {
    const lines = [JSON.stringify({ type: "session", version: 3, id: `s${session}`, cwd: "/project" })];
    for (let index = 0; index < 2 * TURNS_PER_SESSION; index++) {
      // Log-uniform ranks follow Zipf's law.
      let text = "";
      for (let count = 0; count < WORDS_PER_TURN / 2; count++) text += `${words[random.nextSize(1, VOCABULARY_SIZE)]} `;
      const message = { role: index % 2 ? "assistant" : "user", content: [{ type: "text", text }] };
      lines.push(
        JSON.stringify({ type: "message", id: `e${index}`, parentId: index ? `e${index - 1}` : null, message }),
      );
    }
    fs.writeFileSync(path.join(directory, `${session}.jsonl`), `${lines.join("\n")}\n`);
  }
}

/** The median CPU time, which other load on the machine changes little. */
function timeQuery(directory: string, query: string, isPreview: boolean): string {
  const times = Array.from({ length: 5 }, () => {
    const startUsage = process.threadCpuUsage();
    queryIndex({ directory, terms: parseQuery(query, true), isPreview });
    const { user, system } = process.threadCpuUsage(startUsage);
    return (user + system) / 1_000;
  });
  return `${getMedian(times).toFixed(0)} ms`.padStart(12);
}

function timeQueries(directory: string): void {
  console.log(`${"".padEnd(38)}${"first hits".padStart(12)}${"all hits".padStart(12)}`);
  for (const [name, query] of Object.entries(QUERIES))
    console.log(`  ${name.padEnd(36)}${timeQuery(directory, query, true)}${timeQuery(directory, query, false)}`);
}

export const benchSearch = (): Promise<void> =>
  withScratchDirectory(async home => {
    console.log(`Search in the conversations of ${formatBytes(MODELED_BYTES)} of sessions`);
    writeConversations(home);
    for (const name of ["first search, with indexing", "second search"]) {
      const { ms, megabytes } = measureBallast(home, "search", QUERIES["a rare word"]);
      console.log(`  ${name.padEnd(36)}${(ms / 1_000).toFixed(1)} s, ${megabytes.toFixed(0)} MB`);
    }
    const directory = getSearchDirectory(path.join(home, "data"));
    const { size } = fs.statSync(getIndexPath(directory));
    console.log(`  ${"index".padEnd(36)}${formatBytes(size)}, ${((size / MODELED_BYTES) * 100).toFixed(1)}%`);
    timeQueries(directory);
  });
