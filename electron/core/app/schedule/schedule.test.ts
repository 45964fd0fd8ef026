import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import * as fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { listFiles } from "../../../testing/cli.ts";
import { installFakeSchedulers } from "../../../testing/fake-schedulers.ts";
import { createScratchDirectory } from "../../../testing/transcripts.ts";
import { AGENTS, LOCATION_VARIABLES } from "../../agents/registry.ts";
import { writeSampleStore } from "../samples/sample-store.ts";
import { Services } from "../services.ts";
import { SettingsStore } from "../settings-store.ts";
import { getSchedule, setSchedule } from "./schedule.ts";
import { runIfDue } from "./scheduled-run.ts";

const ORIGINAL_VARIABLES = { ...process.env };
const SPECIAL_NAME = `a b%h$HOME'"\\%\\\\;#<&>é`;
const HOUR_MS = 3_600_000;

afterEach(() => {
  vi.unstubAllEnvs();
  Object.assign(process.env, ORIGINAL_VARIABLES);
});

/** The launcher is a program that writes its niceness and its arguments to `argvFile`. */
function createContext(programs, { name = SPECIAL_NAME, platform = "linux" } = {}) {
  const home = createScratchDirectory();
  const fakes = installFakeSchedulers(home, programs);
  vi.stubEnv("PATH", fakes.directory);
  const [program, argvFile] = [path.join(home, name, "program"), path.join(home, "argv")];
  fs.mkdirSync(path.dirname(program));
  fs.writeFileSync(program, `#!/bin/sh\nprintf '%s\\n' "$(nice)" "$@" >${argvFile}\n`, { mode: 0o755 });
  const dataDirectory = path.join(home, name, "data");
  const environment = { homeDirectory: home, variables: {}, procDirectory: undefined };
  return { home, fakes, argvFile, dataDirectory, environment, launcher: [program], platform };
}

test.each(["a b%h", SPECIAL_NAME])(
  "systemd accepts the units for a program in %s, and off removes them",
  async name => {
    const context = createContext(["systemctl", "crontab"], { name });
    expect(await setSchedule("daily", context)).toMatchObject({ scheduler: "systemd", problem: undefined });
    const [service, timer] = listFiles(path.join(context.home, ".config/systemd/user"));
    expect(context.fakes.readCalls("systemctl")).toContain(`--user enable --now ${path.basename(timer)}`);

    // At this log level, it prints the units as it has parsed them.
    const env = { ...ORIGINAL_VARIABLES, XDG_RUNTIME_DIR: context.home, SYSTEMD_LOG_LEVEL: "debug" };
    const { status, stdout, error } = spawnSync("systemd-analyze", ["--user", "verify", service, timer], {
      env,
      encoding: "utf8",
    });
    expect(error, "this test needs systemd-analyze, from the systemd package").toBeUndefined();
    expect(status).toBe(0);
    expect(stdout).toMatch(/Nice: 19[\s\S]*IOSchedulingClass: idle/);
    expect(stdout).toContain("Persistent: yes");
    // It quotes the command line for a shell. `$$` is unescaped only when the command runs.
    const printArguments = `printf '%s\\n' ${/Command Line: (.*)/.exec(stdout)[1]}`;
    const argv = execFileSync("/bin/sh", ["-c", printArguments], { encoding: "utf8" })
      .replaceAll("$$", "$")
      .trim()
      .split("\n");
    expect(argv.slice(-2)).toEqual([...context.launcher, context.dataDirectory]);

    await setSchedule("off", context);
    expect(context.fakes.readCalls("systemctl")).toContain(`--user disable --now ${path.basename(timer)}`);
    expect(listFiles(path.join(context.home, ".config"))).toEqual([]);
  },
);

test("the cron line passes any argument unchanged, at low priority, in both variants of cron", async () => {
  const context = createContext(["crontab"]);
  const argument = fc.string({ unit: fc.constantFrom(..."a %$'\"\\#;`*é"), minLength: 1 });
  const property = fc.asyncProperty(argument, async text => {
    await setSchedule("daily", { ...context, launcher: [...context.launcher, text] });
    const line = fs.readFileSync(context.fakes.getStatePath("crontab"), "utf8");
    // Debian's cron also unescapes `\\`. A bare `%` ends the command.
    for (const escaped of [/\\(%)|%.*/gs, /\\([%\\])|%.*/gs]) {
      execFileSync("/bin/sh", ["-c", line.replace("0 * * * * ", "").replace(escaped, "$1")], { env: {} });
      expect(fs.readFileSync(context.argvFile, "utf8")).toBe(`19\n${text}\n${context.dataDirectory}\n`);
      fs.rmSync(context.argvFile);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 25 });
});

test("cron is used without a systemd user manager, and the user's lines keep their bytes", async () => {
  const context = createContext(["systemctl", "crontab"]);
  context.fakes.failCalls("systemctl", "*", "Failed to connect to bus");
  const crontab = context.fakes.getStatePath("crontab");
  const original = "# caf\xe9\n\nMAILTO=me\n0 3 * * 0  ballast strip --apply; ballast archive --apply\n";
  fs.writeFileSync(crontab, original, "latin1");
  const other = { ...context, dataDirectory: path.join(context.home, "other") };
  await setSchedule("daily", other);
  const withOther = fs.readFileSync(crontab, "latin1");
  await setSchedule("daily", context);
  expect(await setSchedule("weekly", context)).toMatchObject({ interval: "weekly", scheduler: "cron" });
  expect(fs.readFileSync(crontab, "latin1").replace(withOther, "")).toMatch(/^0 \* \* \* \* .*\n$/);
  await setSchedule("off", context);
  expect(fs.readFileSync(crontab, "latin1")).toBe(withOther);
  // Without its configuration, the entry is found by name.
  fs.writeFileSync(path.join(other.dataDirectory, "schedule.json"), "{");
  expect((await getSchedule(other.dataDirectory)).problem).toContain("cannot be read");
  await setSchedule("off", other);
  expect(fs.readFileSync(crontab, "latin1")).toBe(original);
});

test("a crontab that cannot be read is never written, and off still stops the runs", async () => {
  const context = createContext(["crontab"]);
  await setSchedule("daily", context);
  const before = fs.readFileSync(context.fakes.getStatePath("crontab"));
  context.fakes.failCalls("crontab", "-l", "Permission denied");
  await expect(setSchedule("daily", { ...context, dataDirectory: context.home })).rejects.toThrow("Permission denied");
  expect(await getSchedule(context.home)).toMatchObject({ interval: "off", wasOffered: false });
  await expect(setSchedule("off", context)).rejects.toThrow("Permission denied");
  expect(fs.readFileSync(context.fakes.getStatePath("crontab"))).toEqual(before);
  expect((await getSchedule(context.dataDirectory)).problem).toContain("still in cron");
  expect(await runIfDue(context.dataDirectory)).toBeUndefined();
});

test("a change of scheduler removes the old entry, and a failed one restores it", async () => {
  const context = createContext(["crontab"]);
  await setSchedule("daily", context);
  context.fakes.failCalls("systemctl", "*enable*", "Unit is masked");
  await expect(setSchedule("weekly", context)).rejects.toThrow("Unit is masked");
  expect(await getSchedule(context.dataDirectory)).toMatchObject({
    interval: "daily",
    scheduler: "cron",
    problem: undefined,
  });
  expect(listFiles(path.join(context.home, ".config"))).toEqual([]);
  context.fakes.writeProgram("systemctl", "");
  expect((await setSchedule("weekly", context)).scheduler).toBe("systemd");
  expect(fs.readFileSync(context.fakes.getStatePath("crontab"), "utf8")).toBe("");
});

test("a command that a scheduler cannot run is rejected", async () => {
  await expect(setSchedule("daily", createContext([]))).rejects.toThrow("There is no scheduler");
  await expect(setSchedule("daily", createContext(["crontab"], { name: "a\nb" }))).rejects.toThrow("control character");
  await expect(setSchedule("daily", createContext(["crontab"], { name: "%".repeat(200) }))).rejects.toThrow(
    "limit is 998",
  );
  const windows = createContext(["schtasks"], { name: "%TEMP%", platform: "win32" });
  await expect(setSchedule("daily", windows)).rejects.toThrow("would expand the variable");
});

test("the launchd property list has escaped arguments", async () => {
  const context = createContext(["launchctl"], { name: "a <&> b", platform: "darwin" });
  await setSchedule("weekly", context);
  const [plist] = listFiles(path.join(context.home, "Library/LaunchAgents"));
  expect(fs.readFileSync(plist, "utf8")).toContain(`<string>${context.home}/a &#60;&#38;&#62; b/data</string></array>`);
  expect(context.fakes.readCalls("launchctl").at(-1)).toBe(`bootstrap gui/${process.getuid()} ${plist}`);
  await setSchedule("off", context);
  expect([fs.existsSync(plist), context.fakes.readCalls("launchctl").at(-1)]).toEqual([
    false,
    expect.stringMatching(/^bootout/),
  ]);
});

test("the Task Scheduler task has quoted arguments", async () => {
  const context = { ...createContext(["schtasks"], { platform: "win32" }), launcher: ["C:\\A & 5%\\", 'a\\"b'] };
  await setSchedule("weekly", { ...context, dataDirectory: context.home });
  const task = context.fakes.getStatePath("schtasks");
  expect(fs.readFileSync(task, "utf16le")).toContain(String.raw`"C:\A &#38; 5%\\" "a\\\"b" "${context.home}"`);
  await setSchedule("off", { ...context, dataDirectory: context.home });
  expect(fs.existsSync(task)).toBe(false);
});

test("a run is due once the interval has passed since the last success", async () => {
  const context = createContext(["crontab"]);
  const { dataDirectory } = context;
  await setSchedule("daily", context);
  const startMs = new Date().setMinutes(60, 2, 0);
  const runAtHour = async hours => (await runIfDue(dataDirectory, { nowMs: startMs + hours * HOUR_MS }))?.status;
  expect([await runAtHour(0), await runAtHour(1), await runAtHour(23)]).toEqual(["completed", undefined, undefined]);
  expect(Date.parse((await getSchedule(dataDirectory, startMs)).nextRunAt)).toBe(startMs - 2_000 + 24 * HOUR_MS);
  expect(await runAtHour(23.999)).toBe("completed");

  expect((await getSchedule(dataDirectory, startMs + 100 * HOUR_MS)).problem).toContain("has not started");
  fs.writeFileSync(path.join(dataDirectory, "settings.json"), "{");
  expect([await runAtHour(100), await runAtHour(101)]).toEqual(["failed", "failed"]);
  fs.rmSync(path.join(dataDirectory, "settings.json"));
  expect([await runAtHour(102), await runAtHour(103)]).toEqual(["completed", undefined]);
  // The clock was set back.
  expect(await runAtHour(50)).toBe("completed");
  await setSchedule("weekly", context);
  expect([await runAtHour(50 + 167), await runAtHour(50 + 168)]).toEqual([undefined, "completed"]);
});

test("a run counts a session with its subagent once", async () => {
  const context = createContext(["crontab"]);
  const options = { sessions: 1, sessionBytes: [200_000, 200_000], varied: true };
  expect(writeSampleStore(path.join(context.home, ".omp/agent"), options)).toHaveLength(2);
  new SettingsStore(context.dataDirectory).update({ cleanStrips: true, archiveDays: 3_650 });
  await setSchedule("daily", context);
  const { changedCount, runId } = await runIfDue(context.dataDirectory);
  await using services = new Services(context.dataDirectory);
  expect([changedCount, (await services.runs.getRun(runId)).totals.done]).toEqual([1, 2]);
  expect((await getSchedule(context.dataDirectory)).lastRun.changedCount).toBe(1);
});

test("a removed entry or program is reported", async () => {
  const context = createContext(["crontab"]);
  await setSchedule("daily", context);
  fs.rmSync(context.fakes.getStatePath("crontab"));
  expect((await getSchedule(context.dataDirectory)).problem).toContain("missing from cron");
  fs.rmSync(context.launcher[0]);
  expect((await getSchedule(context.dataDirectory)).problem).toContain(`${context.launcher[0]} no longer exists`);
});

test("every variable by which an agent locates its directories is stored", () => {
  const names = new Set();
  const variables = new Proxy({}, { get: (_, name) => void names.add(name) });
  const environment = { homeDirectory: createScratchDirectory(), variables, procDirectory: undefined };
  for (const agent of Object.values(AGENTS)) {
    agent.getDirectories(environment);
    agent.getExtraDirectories?.(environment);
  }
  expect(names).toContain("CLAUDE_CONFIG_DIR");
  expect([...names.difference(new Set(LOCATION_VARIABLES))]).toEqual([]);
});
