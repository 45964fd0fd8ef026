import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { createHome } from "../testing/cli.ts";
import {
  chainEntries,
  createPrompt,
  createResponse,
  createText,
  createThinking,
  createToolCall,
  createToolResult,
  HEADER,
  TITLE_SLOT,
  toJsonl,
  writeIdleFile,
} from "../testing/transcripts.ts";

const CONTENT = toJsonl([
  TITLE_SLOT,
  HEADER,
  ...chainEntries([
    createPrompt("Fix\tit\r\nnow \u001b[2J\u009b"),
    createResponse([createThinking(), createToolCall("c1", { arguments: { path: "a.md" } })]),
    createToolResult("c1", [createText("```\ncode\n```")]),
    createResponse([createText("Cut off:\n```js\nlet a")]),
    { type: "compaction", summary: "So far" },
  ]),
]);

const MARKDOWN = `# A title

## User

Fix\tit
now \\u001b[2J\\u009b

## Assistant

> **Reasoning**
>
> hm

**Tool call**: read

~~~
{"path":"a.md"}
~~~

**Tool result**

~~~\`
~~~
code
~~~
~~~\`

Cut off:
~~~js
let a
~~~

> **Compaction**
>
> So far
`.replaceAll("~", "`");

function createSessionHome(content, name = "t_s1.jsonl") {
  const home = createHome({ sessions: 0 });
  return { ...home, file: writeIdleFile(content, path.join(home.store, "sessions", "-work", name)) };
}

test("prints Markdown with control characters escaped, and JSON with the exact text", async () => {
  const { file, runCli, runJson } = createSessionHome(CONTENT);
  expect(await runCli(["show", file])).toMatchObject({ code: 0, stdout: MARKDOWN, stderr: "" });
  expect(await runJson("show", "s1")).toEqual({
    id: "s1",
    agent: "omp",
    title: "A title",
    messages: [
      { role: "user", text: "Fix\tit\r\nnow \u001b[2J\u009b" },
      { role: "reasoning", text: "hm" },
      { role: "tool", text: '{"path":"a.md"}' },
      { role: "tool", text: "```\ncode\n```" },
      { role: "assistant", text: "Cut off:\n```js\nlet a" },
      { role: "notice", text: "So far" },
    ],
  });
});

test("a file that cannot be read fails with its cause, in valid JSON", async () => {
  const { file, runCli } = createSessionHome(gzipSync(CONTENT).subarray(0, 100), "t_s1.jsonl.gz");
  expect(await runCli(["show", file, "--json"])).toMatchObject({
    code: 1,
    json: { error: expect.stringContaining("truncated") },
  });
  const other = writeIdleFile('{"type":"other"}\n', path.join(path.dirname(file), "other.jsonl"));
  expect(await runCli(["show", other])).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("not a transcript"),
  });
});

test("a damaged session is shown with its damage", async () => {
  const lines = CONTENT.split("\n");
  const { file, runCli } = createSessionHome(lines.with(2, lines[2].slice(0, -1)).join("\n"));
  const { damage } = (await runCli(["show", file, "--json"])).json;
  expect(damage).toMatch(/line 3/i);
  expect((await runCli(["show", file])).stdout).toContain(`> **Damaged**\n>\n> ${damage}`);
});

test("a closed pipe ends the output without an error", async () => {
  const { file, startCli } = createSessionHome(CONTENT);
  fs.appendFileSync(file, toJsonl([createPrompt("word ".repeat(1_000))]).repeat(500));
  for (const flags of [[], ["--json"]]) {
    const { child } = startCli(["show", file, ...flags]);
    child.removeAllListeners("close");
    child.stdout.once("data", () => child.stdout.destroy());
    expect(await once(child, "close")).toEqual([0, null]);
  }
});
