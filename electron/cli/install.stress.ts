// Installs the last commit as users do. Needs the npm registry.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { RedisServer } from "../core/checkpoints/testing/redis-server.ts";
import { listFiles } from "../testing/cli.ts";
import { installFakeSchedulers } from "../testing/fake-schedulers.ts";
import { AGENT_ROOTS, countZstdFiles, writeFourAgentHome } from "../testing/four-agents.ts";
import { createScratchDirectory, createTwoTurns, writeIdleFile } from "../testing/transcripts.ts";

const OPTIONS = { timeout: 900_000 };
/** npm needs the user's own configuration and cache, which the scratch HOME hides. */
const NPM_VARIABLES = { ...process.env, HOME: os.userInfo().homedir };

/** Removing an installation takes longer than the default timeout of the scratch HOME's clean-up. */
function createInstallDirectory() {
  const directory = createScratchDirectory();
  onTestFinished(() => fs.rmSync(directory, { recursive: true }), OPTIONS.timeout);
  return directory;
}

const runNpm = (args, cwd) => execFileSync("npm", [...args, "--loglevel=error"], { cwd, env: NPM_VARIABLES });

/** Expects success and an empty stderr, so that a warning of Node's fails the test. Returns stdout. */
function runCleanly([program, ...args], options) {
  const { status, stdout, stderr } = spawnSync(program, args, { encoding: "utf8", ...options });
  expect({ status, stderr }, stdout).toEqual({ status: 0, stderr: "" });
  return stdout;
}

function expectWorkingInstallation(prefix) {
  const home = createScratchDirectory();
  writeFourAgentHome(home);
  const files = AGENT_ROOTS.flatMap(root => listFiles(path.join(home, root)));
  const readContents = () => files.map(file => fs.readFileSync(file, "utf8"));
  const before = readContents();
  const fakes = installFakeSchedulers(home, ["crontab"]);
  const env = { HOME: home, PATH: fakes.directory, BALLAST_PROC_DIRECTORY: process.env.BALLAST_PROC_DIRECTORY };
  const runBallast = (...args) =>
    JSON.parse(runCleanly([process.execPath, path.join(prefix, "bin/ballast"), ...args, "--json"], { env }));

  expect(runBallast("doctor").agents.map(agent => agent.directories.length)).toEqual([1, 1, 1, 1]);
  expect(runBallast("clean", "--apply").clean.errors).toEqual([]);
  expect(countZstdFiles(home)).not.toContain(0);
  const { id } = runBallast("scan").files[0];
  const { title } = runBallast("show", id);
  expect(runBallast("search", title).hits).not.toEqual([]);
  expect(JSON.stringify(runBallast("threads"))).toContain("clean-");
  runBallast("undo", "--apply");
  expect(readContents()).toEqual(before);

  writeFourAgentHome(home, { seed: 3 });
  runCleanly(runBallast("schedule", "daily", "--apply").command, { env: {} });
  expect(countZstdFiles(home)).not.toContain(0);
}

async function expectWorkingExamples(prefix) {
  const project = path.join(prefix, "lib");
  const transcript = writeIdleFile(createTwoTurns("S".repeat(20_000)), path.join(project, "session.jsonl"));
  const examples = ["docs/cli.md", "docs/checkpoints.md"].flatMap(page =>
    [...fs.readFileSync(page, "utf8").matchAll(/```ts\n(import [^`]*from "ballast"[^`]*)```/g)].map(match => match[1]),
  );
  expect(examples.length).toBeGreaterThan(1);
  const redis = await RedisServer.start();
  onTestFinished(() => redis.dispose());
  const files = examples.map((code, index) => {
    const file = path.join(project, `example-${index}.mts`);
    fs.writeFileSync(
      file,
      `const file = ${JSON.stringify(transcript)};\n${code.replace(/redis:\/\/[^"]*/g, redis.url)}`,
    );
    return file;
  });
  const typeOptions = [
    "--strict",
    "--module",
    "nodenext",
    "--types",
    "node",
    "--typeRoots",
    path.resolve("node_modules/@types"),
  ];
  runCleanly([path.resolve("node_modules/.bin/tsc"), "--noEmit", ...typeOptions, ...files], { cwd: project });
  for (const file of files) expect(runCleanly([process.execPath, file], { cwd: project })).not.toBe("");
}

test("from a tarball, the command and the documented library examples work", OPTIONS, async () => {
  const [clone, prefix] = [createInstallDirectory(), createInstallDirectory()];
  execFileSync("git", ["clone", "--quiet", ".", clone]);
  runNpm(["pack", "--pack-destination", prefix], clone);
  runNpm(["install", "--global", "--prefix", prefix, path.join(prefix, fs.readdirSync(prefix)[0])], prefix);
  expectWorkingInstallation(prefix);
  await expectWorkingExamples(prefix);
});

test("from a git URL, the command works", OPTIONS, () => {
  const [clone, prefix] = [createInstallDirectory(), createInstallDirectory()];
  execFileSync("git", ["clone", "--quiet", ".", clone]);
  runNpm(["install", "--global", "--prefix", prefix, "--install-links", `git+${pathToFileURL(clone)}`], prefix);
  expectWorkingInstallation(prefix);
});
