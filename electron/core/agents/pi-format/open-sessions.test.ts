import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { registerOmp } from "../../../testing/cli.ts";
import { createScratchDirectory, writeIdleFile } from "../../../testing/transcripts.ts";
import { createThreadState } from "../../actions/thread-state.ts";
import { getDefaultDirectories } from "../../sessions/discovery.ts";
import { parseWindowsProcesses } from "../processes.ts";
import { findOpenSessions, identifyAgent } from "./open-sessions.ts";

function createEnvironment(variables = {}) {
  const environment = { homeDirectory: createScratchDirectory(), variables, procDirectory: createScratchDirectory() };
  const resolveInHome = name => path.join(environment.homeDirectory, name);
  /** Starts a real process, as the leader of its own session, and adds it to the injected process list. */
  const startProcess = async (name, stdin = "ignore") => {
    fs.copyFileSync("/bin/sleep", resolveInHome(name));
    const child = spawn(resolveInHome(name), ["60"], { detached: true, stdio: [stdin, "ignore", "ignore"] });
    onTestFinished(() => child.kill());
    await once(child, "spawn");
    fs.symlinkSync(`/proc/${child.pid}`, path.join(environment.procDirectory, String(child.pid)));
    // The kernel sets the name and the arguments after it has closed the pipe that reports the spawn.
    await expect
      .poll(() => fs.readFileSync(`/proc/${child.pid}/cmdline`, "utf8"), { timeout: 10_000 })
      .toContain(resolveInHome(name));
    return child;
  };
  const getMessage = async (file, { agent = "omp", action = "strip", directories = [] } = {}) =>
    (await findOpenSessions(directories, environment)).getSkipReason({ path: resolveInHome(file), agent }, action)
      ?.message;
  return { environment, resolveInHome, startProcess, getMessage };
}

test.each([
  ["omp", [], "omp"],
  ["omp", ["--resume", "lsp"], "omp"],
  ["bun", ["/x/.bin/omp", "--resume"], "omp"],
  ["bun", ["run", "/x/@oh-my-pi/pi-coding-agent/dist/cli.js"], "omp"],
  ["bun", undefined, "omp"],
  ["pi", [], "pi"],
  ["pi-rpc", [], "pi"],
  ["MainThread", ["--no-warnings", "/usr/bin/pi"], "pi"],
  ["bun", ["run", "/x/@mariozechner/pi-coding-agent/dist/cli.js"], "pi"],
  ["omp", ["lsp", "mux"], undefined],
  ["omp", ["daemon"], undefined],
  ["omp", ["/x/.bin/omp", "__omp_worker_lsp_mux"], undefined],
  ["omp lsp mux", [], undefined],
  ["bun", ["run", "compile"], undefined],
  ["node", ["cli.cjs", "scan", "--agent-dir", "/x/pi"], undefined],
  ["node", ["cli.cjs", "scan", "--agent-dir", "/x/omp"], undefined],
  ["compiz", [], undefined],
])("process %s %j is %s", (name, args, agent) => expect(identifyAgent({ pid: 1, name, args })).toBe(agent));

test("Windows command lines distinguish omp and pi from other programs on the same runtime", () => {
  const rows = [
    ["node.exe", '"C:\\Program Files\\node.exe" "C:\\Users\\A B\\@earendil-works\\pi-coding-agent\\dist\\cli.js"'],
    ["bun.exe", "bun.exe C:\\x\\@oh-my-pi\\pi-coding-agent\\dist\\cli.js --resume"],
    ["bun.exe", "bun.exe run dev"],
    ["omp.exe", "omp.exe daemon"],
    ["bun.exe", null],
  ].map(([Name, CommandLine], ProcessId) => ({ ProcessId, Name, CommandLine }));
  const agents = parseWindowsProcesses(JSON.stringify(rows)).map(identifyAgent);
  expect(agents).toEqual(["pi", "omp", undefined, undefined, "omp"]);
});

test("an omp with no terminal file blocks every uncompressed transcript until it exits", async () => {
  const { startProcess, getMessage } = createEnvironment();
  const omp = await startProcess("omp");
  expect(await getMessage("a.jsonl")).toContain(`omp is running (pid ${omp.pid})`);
  expect(await getMessage(".pi/agent/sessions/p/a.jsonl", { agent: "pi" })).toContain("omp is running");
  expect(await getMessage("a.jsonl.gz")).toBeUndefined();
  omp.kill();
  await once(omp, "exit");
  expect(await getMessage("a.jsonl")).toBeUndefined();
});

test.each([".omp/agent", ".local/state/omp"])("omp 19 blocks only what it may have open (state in %s)", async state => {
  const { environment, resolveInHome, startProcess, getMessage } = createEnvironment();
  const names = ["named", "named/subagent", "descriptor", "modified", "idle"].map(name => `real/${name}.jsonl`);
  for (const name of names) writeIdleFile("", resolveInHome(name));
  fs.symlinkSync(resolveInHome("real"), resolveInHome("link"));
  const omp = await startProcess("omp", fs.openSync(resolveInHome("real/descriptor.jsonl")));
  // A start time is only accurate to a clock tick.
  const afterStart = new Date(Date.now() + 60_000);
  fs.utimesSync(resolveInHome("real/modified.jsonl"), afterStart, afterStart);
  const terminalFile = resolveInHome(`${state}/terminal-sessions/term-${omp.pid}_1f`);
  const getBlocked = async () =>
    (await Promise.all(names.map(name => getMessage(name.replace("real", "link"))))).map(Boolean);

  writeIdleFile(`${environment.homeDirectory}\nlink/named.jsonl\n`, terminalFile);
  expect(await getBlocked(), "a terminal file from before it started").toEqual([true, true, true, true, true]);
  fs.utimesSync(terminalFile, afterStart, afterStart);
  expect(await getBlocked()).toEqual([true, true, true, true, false]);
  registerOmp(environment.homeDirectory, omp.pid);
  expect(await getBlocked(), "a client registration").toEqual([true, true, true, true, true]);
});

test("a running pi blocks only the archiving of pi's sessions", async () => {
  const { startProcess, getMessage } = createEnvironment();
  const pi = await startProcess("pi");
  expect(await getMessage("a.jsonl", { agent: "pi", action: "archive" })).toContain(`pi is running (pid ${pi.pid})`);
  expect(await getMessage("a.jsonl", { agent: "pi" })).toBeUndefined();
  expect(await getMessage("a.jsonl", { action: "archive" })).toBeUndefined();
});

test("a client registration counts only if its process is running and it is newer than the boot", async () => {
  const { environment, resolveInHome, getMessage } = createEnvironment();
  registerOmp(environment.homeDirectory, spawnSync("true").pid);
  expect(await getMessage("a.jsonl")).toBeUndefined();
  registerOmp(environment.homeDirectory);
  expect(await getMessage("a.jsonl")).toContain(`pid ${process.pid}`);
  fs.utimesSync(resolveInHome(".omp/run/daemons/d1/clients/c1.json"), 1, 1);
  expect(await getMessage("a.jsonl")).toBeUndefined();
  registerOmp(resolveInHome("other"));
  expect(await getMessage("a.jsonl", { directories: [resolveInHome("other/.omp/agent")] })).toContain("omp is running");
});

test("a process list that cannot be read counts as a running omp", async () => {
  const { environment, getMessage } = createEnvironment();
  fs.rmdirSync(environment.procDirectory);
  expect(await getMessage("a.jsonl")).toContain("cannot read");
});

test("the default directories include profiles, XDG with or without its variable, and the overrides", () => {
  const { environment, resolveInHome } = createEnvironment({ PI_CONFIG_DIR: ".other", PI_CODING_AGENT_DIR: "~/mine" });
  environment.variables.XDG_DATA_HOME = resolveInHome("xdg");
  for (const name of [".omp/profiles/work", "xdg/omp", ".local/share/omp"])
    fs.mkdirSync(resolveInHome(name), { recursive: true });
  const expected = [
    ".other/agent",
    ".omp/agent",
    ".omp/profiles/work/agent",
    "xdg/omp",
    ".local/share/omp",
    ".pi/agent",
    "mine",
  ];
  expect(getDefaultDirectories(environment)).toEqual(expect.arrayContaining(expected.map(resolveInHome)));
});

test("a check detects an omp that starts while another job holds the thread's mutex", async () => {
  const { environment, resolveInHome } = createEnvironment();
  const thread = createThreadState();
  thread.mutex.runExclusive(() => sleep(20).then(() => registerOmp(environment.homeDirectory)));
  const open = await thread.findOpenSessions("omp", [], environment);
  expect(open.getSkipReason({ path: resolveInHome("a.jsonl"), agent: "omp" }, "strip").message).toContain(
    `pid ${process.pid}`,
  );
});
