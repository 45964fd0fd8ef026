import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { createHome, registerOmp, snapshotFiles, UNPRIVILEGED_PREFIX } from "../testing/cli.ts";
import { installFakeSchedulers } from "../testing/fake-schedulers.ts";

test("it reports versions, directories and processes, and changes nothing", async () => {
  const { home, store, data, runCli } = createHome();
  const { directory } = installFakeSchedulers(home, []);
  fs.writeFileSync(path.join(directory, "claude"), '#!/bin/sh\n: >"$HOME/touched"\necho "2.1.240 (Claude Code)"', {
    mode: 0o755,
  });
  registerOmp(home);
  const before = snapshotFiles(home);
  const { json } = await runCli(["doctor", "--json"], { env: { PATH: directory } });
  expect(json).toMatchObject({ node: process.versions.node, dataDirectory: data, schedule: { interval: "off" } });
  expect(json.agents).toEqual(
    expect.arrayContaining([
      { agent: "omp", version: null, directories: [{ path: store, sessions: 6 }], pids: [process.pid] },
      { agent: "claude-code", version: "2.1.240", directories: [], pids: [] },
    ]),
  );
  expect((await runCli(["doctor"], { env: { PATH: directory } })).stdout).toContain(`running (pid ${process.pid})`);
  expect([snapshotFiles(home), fs.existsSync(data)]).toEqual([before, false]);
});

test("the agents' directories of process records and locks are not reported as problems", async () => {
  const { home, runCli } = createHome();
  const directories = [".codex/sessions", ".codex/thread-writer-locks", ".claude/projects", ".claude/sessions"];
  for (const directory of directories) fs.mkdirSync(path.join(home, directory), { recursive: true });
  const { json } = await runCli(["doctor", "--json"], { env: { PATH: home } });
  expect(json.problems.filter(({ message }) => !message.includes("is free"))).toEqual([]);
});

test("it reports each problem with its path", async () => {
  const { home, store, data, files, runCli } = createHome();
  const createFile = (file, content) => {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, content);
    return file;
  };
  const unreadable = path.join(store, "sessions/private");
  fs.mkdirSync(unreadable, { mode: 0 });
  const expiring = createFile(path.join(home, `.claude/projects/-work/${crypto.randomUUID()}.jsonl`), "{}\n");
  fs.utimesSync(expiring, 0, Date.now() / 1_000 - 25 * 86_400);
  const expected = [
    [createFile(path.join(data, "settings.json"), "{"), "cannot be read"],
    [createFile(path.join(data, "schedule.json"), '{"version":2}'), "cannot be read"],
    [createFile(path.join(store, "gc.lock"), `${process.pid}\n`), `held by process ${process.pid}`],
    [createFile(path.join(path.dirname(files[0]), ".a.jsonl.lock"), "99999999:1\n"), "stale"],
    [unreadable, "Permission denied"],
    [path.join(home, ".claude"), "1 session will be within 7 days"],
  ];
  const { json } = await runCli(["doctor", "--json"], { prefix: UNPRIVILEGED_PREFIX, env: { PATH: "/usr/bin:/bin" } });
  for (const [file, text] of expected)
    expect(json.problems).toContainEqual({ path: file, message: expect.stringContaining(text) });
});
