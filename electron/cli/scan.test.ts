import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { sumBy } from "../../shared/collections.ts";
import { createHome } from "../testing/cli.ts";
import { writeRollout } from "../testing/rollouts.ts";
import { chainEntries, createPrompt, HEADER, PI_HEADER, toJsonl, writeIdleFile } from "../testing/transcripts.ts";

const getStem = id => `2026-01-02T03-04-05-000Z_${id}`;
const createTranscript = (id, fields = {}) =>
  toJsonl([{ ...HEADER, id, ...fields }, ...chainEntries([createPrompt()])]);

test("each file is counted once, in its session or as an other file of its kind", async () => {
  const { home, store, runJson, runCli } = createHome({ sessions: 0 });
  const session = `agent/sessions/p/${getStem("a")}`;
  const otherKinds = {
    [`agent/sessions/p/${getStem("gone")}.jsonl.1.bak`]: "backup",
    [`agent/sessions/p/.${getStem("gone")}.jsonl.1.tmp`]: "backup",
    [`${session}.jsonl.lock`]: "lock",
    [`agent/blobs/${"a".repeat(64)}`]: "blob",
    "agent/agent.db-wal": "database",
    "agent/archive/notes": "unknown",
  };
  const treeKinds = { [`agent/sessions/p/${getStem("gone")}`]: "orphan", run: "cache", logs: "log" };
  const attachments = [`${session}.jsonl.1.bak`, `${session}.jsonl.acp.json`, `${session}/tool.log`];
  const files = [
    ...attachments,
    ...Object.keys(otherKinds),
    ...Object.keys(treeKinds).map(tree => `${tree}/x/y.jsonl`),
  ];
  const resolvePath = name => path.join(home, ".omp", name);
  for (const name of files) writeIdleFile("x".repeat(1_000), resolvePath(name));
  const transcript = createTranscript("a");
  writeIdleFile(transcript, resolvePath(`${session}.jsonl`));
  fs.linkSync(resolvePath(`${session}.jsonl`), path.join(store, "sessions/p/link.jsonl"));
  fs.linkSync(resolvePath("run/x/y.jsonl"), resolvePath("run/link"));
  fs.symlinkSync("p", path.join(store, "sessions/alias"));
  fs.mkdirSync(path.join(home, ".pi/agent"), { recursive: true });
  fs.symlinkSync(path.join(store, "sessions"), path.join(home, ".pi/agent/sessions"));

  const report = await runJson("scan");
  expect(sumBy(report.directories, ({ size }) => size)).toBe(files.length * 1_000 + transcript.length);
  expect(report.scan.size).toBe(attachments.length * 1_000 + transcript.length);
  expect(new Set(report.other)).toEqual(
    new Set(
      Object.entries({ ...otherKinds, ...treeKinds }).map(([name, kind]) => ({
        path: resolvePath(name),
        size: 1_000,
        kind,
      })),
    ),
  );
  expect((await runCli(["scan"])).stdout).toMatch(/Ballast's own data.* free[\s\S]*Files of a deleted session/);
});

test("a fork has its top-most ancestor as parentId, and a cycle of forks terminates", async () => {
  const { store, runJson } = createHome({ sessions: 0 });
  const origins = { a: undefined, b: `/moved/${getStem("a")}.jsonl`, c: "b", x: "y", y: "x", z: "z" };
  for (const [id, parentSession] of Object.entries(origins))
    writeIdleFile(createTranscript(id, { parentSession }), path.join(store, `sessions/p/${getStem(id)}.jsonl`));
  const { files } = await runJson("scan");
  expect(Object.fromEntries(files.map(file => [file.id, file.parentId]))).toEqual({ b: "a", c: "a", x: "y" });
});

test("a relative sessionDir is resolved against each project, in a strip too", async () => {
  const { home, store, runJson } = createHome({ agent: "pi", sessions: 0 });
  const cwd = path.join(home, "shop");
  writeIdleFile('{"sessionDir":".pi/sessions"}', path.join(store, "settings.json"));
  writeIdleFile(createTranscript("old", { cwd }), path.join(store, "sessions/p/old.jsonl"));
  writeIdleFile(createTranscript("new", { cwd }), path.join(cwd, ".pi/sessions/new.jsonl"));
  expect((await runJson("strip", "--apply")).strip.scanned).toBe(2);
  expect((await runJson("scan")).files.map(file => `${file.agent} ${file.id}`).sort()).toEqual(["pi new", "pi old"]);
});

test("a copy of a pi directory is pi's, and omp's own files are not counted with it", async () => {
  const { home, runJson } = createHome({ sessions: 1 });
  writeIdleFile("log", path.join(home, ".omp/logs/a.log"));
  const [copy, transcript] = [path.join(home, "copy"), createTranscript("a", PI_HEADER)];
  writeIdleFile(transcript, path.join(copy, "sessions/p/a.jsonl"));
  const { directories } = await runJson("scan", "--agent-dir", copy);
  expect(directories).toEqual([{ path: copy, agent: "pi", size: transcript.length }]);
});

test("control characters from a transcript are escaped in the description of its damage", async () => {
  const { home, runCli } = createHome({ sessions: 0 });
  writeRollout(path.join(home, ".codex"), 1, { meta: { history_base: { thread_id: "\x1b[2J" } } });
  const { stdout } = await runCli(["scan"]);
  expect([stdout.includes("the rollout \\u001b[2J"), stdout.includes("\x1b")]).toEqual([true, false]);
});
