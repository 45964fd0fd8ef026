import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { createHome, listFiles } from "../testing/cli.ts";
import { createTwoTurns, writeIdleFile } from "../testing/transcripts.ts";

function createStore(sessions = 0) {
  const home = createHome({ sessions });
  const content = createTwoTurns().replace(/"hello"(?!.*"hello")/s, '"Use --xylophone\\u001b[2J here"');
  const file = writeIdleFile(content, path.join(home.store, "sessions/p/a.jsonl"));
  writeIdleFile(content.replace('"s1"', '"s2"'), path.join(home.store, "sessions/p/a/task.jsonl"));
  const searchHits = async () =>
    (await home.runJson("search", "--xylophone")).hits.sort((a, b) => (a.id < b.id ? -1 : 1));
  return { ...home, file, searchHits };
}

test("a session and its subagent are found while live and archived, and are removed from the index when deleted", async () => {
  const { file, data, runCli, searchHits } = createStore();
  const hit = { title: "A title", turn: 2, snippet: "Use --xylophone\x1b[2J here" };
  expect(await searchHits()).toEqual([
    { ...hit, id: "s1", path: file },
    { ...hit, id: "s2", path: file.replace(".jsonl", "/task.jsonl") },
  ]);
  const { stdout } = await runCli(["search", "xylophone", "--limit", "1"]);
  expect(stdout).toContain("Use --xylophone\\u001b[2J here\n\nFound in 2 sessions. --limit 2 shows all.");

  await runCli(["archive", file, "--apply"]);
  const archived = { ...hit, path: expect.stringContaining("archive") };
  expect(await searchHits()).toMatchObject([archived, archived]);

  await runCli(["delete", "s1", "--apply"]);
  for (const name of listFiles(path.join(data, "search")))
    expect(fs.readFileSync(name).includes("ylophone")).toBe(false);
  expect(await searchHits()).toEqual([]);
});

test("several processes that build the index concurrently all return the complete result", async () => {
  const { searchHits } = createStore(30);
  for (const hits of await Promise.all([searchHits(), searchHits(), searchHits()])) expect(hits).toHaveLength(2);
});
