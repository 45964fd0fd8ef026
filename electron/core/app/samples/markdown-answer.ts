import { SENTENCES, VERBS, WORDS } from "./phrases.ts";
import type { SeededRandom } from "./seeded-random.ts";

const capitalizeWord = (word: string): string => word[0].toUpperCase() + word.slice(1);

/** Generates the Markdown answer that ends a turn: a cause, then a code block, a table or a list. */
export function generateMarkdownAnswer(random: SeededRandom): string {
  const [noun, verb] = [random.pick(WORDS), random.pick(VERBS)];
  const name = verb + capitalizeWord(noun);
  const code = [
    `The change is in \`src/${noun}.ts\`:`,
    "",
    "```ts",
    `export async function ${name}(id: string): Promise<${capitalizeWord(noun)}> {`,
    "  // One transaction, so that two requests cannot interleave.",
    "  return database.transaction(async tx => {",
    `    const ${noun} = await tx.${noun}s.findForUpdate(id);`,
    `    if (!${noun}) throw new NotFoundError(id);`,
    `    return ${verb}(${noun});`,
    "  });",
    "}",
    "```",
  ];
  const table = [
    `I measured \`${name}\` on the staging data:`,
    "",
    "| | Before | After |",
    "| --- | ---: | ---: |",
    `| Queries per request | ${random.nextSize(40, 300)} | 2 |`,
    `| Median latency | ${random.nextSize(400, 900)} ms | ${random.nextSize(20, 90)} ms |`,
    `| Peak memory | ${random.nextSize(300, 800)} MB | ${random.nextSize(60, 140)} MB |`,
  ];
  const list = [
    "### What changed",
    "",
    `1. \`${name}\` now **validates its input** before it writes anything.`,
    `2. \`src/${noun}.test.ts\` covers the empty list and two overlapping requests.`,
    "3. The old helper is gone, since nothing imports it.",
  ];
  const result = `All ${random.nextSize(40, 600)} tests pass. To check it yourself, run \`npm test -- ${noun}\`.`;
  return [random.pick(SENTENCES), random.pick([code, table, list]).join("\n"), result].join("\n\n");
}
