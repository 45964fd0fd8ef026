import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { SettingsStore } from "../core/app/settings-store.ts";
import { createHome, KILL, listFiles, registerOmp, snapshotFiles } from "../testing/cli.ts";
import { installFakeSchedulers } from "../testing/fake-schedulers.ts";

function createScheduledHome() {
  const home = createHome();
  const { directory, getStatePath } = installFakeSchedulers(home.home, ["crontab"]);
  const runSchedule = (args, env = {}) => home.runCli(["schedule", ...args], { env: { PATH: directory, ...env } });
  const enableSchedule = async env => (await runSchedule(["weekly", "--apply", "--json"], env)).json.command;
  const getLastRun = async () => (await runSchedule(["--json"])).json.lastRun;
  return { ...home, runSchedule, enableSchedule, getLastRun, crontab: getStatePath("crontab") };
}

const runInEmptyEnvironment = ([program, ...args]) => spawnSync(program, args, { env: {}, cwd: "/", encoding: "utf8" });
const countArchives = directory => listFiles(path.join(directory, "archive")).length;

test("without --apply it prints the command and changes nothing", async () => {
  const { runSchedule, crontab, data } = createScheduledHome();
  expect((await runSchedule(["--json"])).json).toMatchObject({ interval: "off", command: [], lastRun: null });
  const { json } = await runSchedule(["daily", "--json"]);
  expect(json).toMatchObject({ apply: false, interval: "daily", command: expect.arrayContaining([data]) });
  expect([fs.existsSync(crontab), fs.existsSync(data), (await runSchedule(["hourly"])).code]).toEqual([
    false,
    false,
    2,
  ]);
});

test("the command cleans a relocated agent directory in an empty environment, once", async () => {
  const { home, store, data, runSchedule, enableSchedule, getLastRun } = createScheduledHome();
  const relocated = path.join(home, "my agent");
  fs.renameSync(store, relocated);
  const recent = listFiles(relocated)[0];
  fs.utimesSync(recent, new Date(), new Date());
  const command = await enableSchedule({
    PI_CODING_AGENT_DIR: path.relative(".", relocated),
    BALLAST_REDIS_PASSWORD: "secret",
  });
  expect(fs.readFileSync(path.join(data, "schedule.json"), "utf8")).not.toContain("secret");
  expect(runInEmptyEnvironment(command)).toMatchObject({ status: 0, stdout: "", stderr: "" });
  const lastRun = await getLastRun();
  expect(lastRun).toMatchObject({ status: "completed", changed: countArchives(relocated), errors: [] });
  expect(lastRun.freedBytes).toBeGreaterThan(50_000);
  expect(lastRun.skipped).toContainEqual({
    label: "Recently used",
    count: 1,
    reason: expect.stringContaining("30 days"),
  });
  expect((await runSchedule([])).stdout).toMatch(/weekly, by cron\nNext run .*\nLast run .*Freed .*\nSkipped/);
  expect([runInEmptyEnvironment(command).status, await getLastRun()]).toEqual([0, lastRun]);
});

test("a scheduled strip keeps undo data although undo is off", async () => {
  const { store, data, enableSchedule, getLastRun, runCli } = createScheduledHome();
  new SettingsStore(data).update({ undo: false, cleanStrips: true, archiveDays: 3_650 });
  const before = snapshotFiles(store);
  runInEmptyEnvironment(await enableSchedule());
  expect((await getLastRun()).changed).toBe(6);
  await runCli(["undo", "--apply"]);
  expect(snapshotFiles(store)).toEqual(before);
  expect((await getLastRun()).changed).toBe(0);
});

test("unreadable settings stop it, and a running agent is the reason for a skip", async () => {
  const { home, store, data, enableSchedule, getLastRun } = createScheduledHome();
  const command = await enableSchedule();
  fs.writeFileSync(path.join(data, "settings.json"), "{");
  expect(runInEmptyEnvironment(command).status).toBe(1);
  expect(await getLastRun()).toMatchObject({ status: "failed", errors: [expect.stringContaining("settings file")] });
  fs.rmSync(path.join(data, "settings.json"));
  registerOmp(home);
  expect(runInEmptyEnvironment(command).status).toBe(0);
  expect((await getLastRun()).skipped.map(({ label }) => label)).toContain("Agent running");
  expect(countArchives(store)).toBe(0);
});

test("a killed run is shown as interrupted, and the next call completes it", async () => {
  const { store, data, runCli, enableSchedule, getLastRun } = createScheduledHome();
  const command = await enableSchedule();
  const fault = { call: "openSync", on: "ballast.tmp$", after: KILL };
  expect((await runCli(["run-schedule", data], { fault })).signal).toBe("SIGKILL");
  expect((await getLastRun()).status).toBe("interrupted");
  runInEmptyEnvironment(command);
  expect([(await getLastRun()).status, countArchives(store) > 0]).toEqual(["completed", true]);
});
