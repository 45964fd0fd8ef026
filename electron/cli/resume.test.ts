import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { createHome } from "../testing/cli.ts";
import { createTwoTurns, writeIdleFile } from "../testing/transcripts.ts";

/** A session with the id `-s1`, and an `omp` that prints how it was started and then runs `script`. */
function createSession(script = "", agentDirectory = ".omp/agent") {
  const home = createHome({ sessions: 0 });
  const project = path.join(home.home, "it's a $(project)");
  const programDirectory = path.join(home.home, "bin");
  for (const directory of [project, programDirectory]) fs.mkdirSync(directory);
  const report = "[process.cwd(), process.argv.slice(2), process.env.OMP_PROFILE ?? null]";
  const source = `#!${process.execPath}\n${script};console.log(JSON.stringify(${report}))`;
  fs.writeFileSync(path.join(programDirectory, "omp"), source, { mode: 0o755 });
  const content = createTwoTurns().replace('"/work"', JSON.stringify(project)).replace('"s1"', '"-s1"');
  const file = writeIdleFile(content, path.join(home.home, agentDirectory, "sessions/p/a.jsonl"));
  const archiveSession = async () => {
    await home.runCli(["archive", file, "--apply"]);
    expect(fs.existsSync(file)).toBe(false);
  };
  return { ...home, project, file, content, archiveSession, env: { PATH: programDirectory } };
}

test("resume restores the session, starts its agent in its project, and returns the agent's exit code", async () => {
  const { runCli, archiveSession, project, file, content, env } = createSession("process.exitCode = 7");
  await archiveSession();
  const { stdout, code } = await runCli(["resume", "--", "-s"], { env });
  expect([JSON.parse(stdout), code]).toEqual([[project, ["--resume", file], null], 7]);
  expect(fs.readFileSync(file, "utf8")).toBe(content);
});

test("a subagent resumes its root, in the profile that contains it", async () => {
  const { runCli, project, file, env } = createSession("", ".omp/profiles/work/agent");
  const subagent = writeIdleFile(createTwoTurns(), file.replace(".jsonl", "/task.jsonl"));
  expect(JSON.parse((await runCli(["resume", subagent], { env })).stdout)).toEqual([
    project,
    ["--resume", file],
    "work",
  ]);
});

test.each([
  ["SIGTERM", "", { signal: "SIGTERM" }],
  ["SIGINT", "process.on('SIGINT', () => process.exit(3));", { code: 3 }],
])("%s reaches the agent, and Ballast exits with the agent's status", async (signal, handler, expected) => {
  const { startCli, archiveSession, file, env } = createSession(`${handler}setTimeout(() => {}, 20_000)`);
  await archiveSession();
  const { child, exited } = startCli(["resume", file], { env });
  await once(child.stdout, "data");
  child.kill(signal);
  expect(await exited).toMatchObject(expected);
});

test("a missing agent or project is reported, and nothing is restored", async () => {
  const { runCli, archiveSession, project, file, env } = createSession();
  await archiveSession();
  const createFailure = text => ({ code: 1, stderr: expect.stringContaining(text) });
  expect(await runCli(["resume", file], { env: { PATH: project } })).toMatchObject(
    createFailure("omp is not installed"),
  );
  fs.rmdirSync(project);
  expect(await runCli(["resume", file], { env })).toMatchObject(createFailure(`${project} does not exist`));
  expect(fs.existsSync(file)).toBe(false);
});

test("restore prints a command that a shell can run", async () => {
  const { runCli, archiveSession, project, file, env } = createSession();
  await archiveSession();
  const [, command] = (await runCli(["restore", file, "--apply"])).stdout.split("To resume:");
  const output = execFileSync("/bin/sh", ["-c", command], { env, encoding: "utf8" });
  expect(JSON.parse(output)).toEqual([project, ["--resume", file], null]);
});
