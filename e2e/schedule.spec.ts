import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { installFakeSchedulers } from "../electron/testing/fake-schedulers.ts";
import { expect, expectAccessible, test } from "./support/fixtures.ts";
import { getBallastDirectory, showScreen } from "./support/launch.ts";
import { getButton } from "./support/locators.ts";
import { freeUpSpace, readScheduledCommand } from "./support/schedule.ts";
import { writeStore } from "./support/stores.ts";

const getSection = page => page.getByRole("region", { name: "Schedule" });

async function toggleSchedule(page) {
  await expect(getSection(page).getByRole("switch")).toBeEnabled();
  await getSection(page).getByText("Free up space on a schedule").click();
}

test("the schedule is offered once, after the first clean-up", async ({ home, launch }) => {
  const fakes = installFakeSchedulers(home, ["crontab"]);
  const options = { variables: { PATH: fakes.directory } };
  writeStore(home, 6);
  const first = await launch(options);
  await expect(first.page.getByRole("row").first()).toBeVisible();
  await expect(getButton(first.page, "Clean up weekly")).toBeHidden();
  await freeUpSpace(first.page);
  await expect(getButton(first.page, "Clean up weekly")).toBeVisible();
  await expectAccessible(first.page);
  await getButton(first.page, "Clean up weekly").click();
  await expect(getButton(first.page, "Clean up weekly")).toBeHidden();
  expect(fs.readFileSync(fakes.getStatePath("crontab"), "utf8")).toContain("--run-schedule");
  await showScreen(first.page, "Settings");
  await toggleSchedule(first.page);
  await expect.poll(() => fs.readFileSync(fakes.getStatePath("crontab"), "utf8")).toBe("");
  await first.app.close();

  writeStore(home, 6, { seed: 2 });
  const { page } = await launch(options);
  await freeUpSpace(page);
  await expect(getButton(page, "Clean up weekly")).toBeHidden();
});

test("the window shows a scheduled run's failure, then its result", async ({ home, launch }) => {
  const fakes = installFakeSchedulers(home, ["crontab"]);
  writeStore(home, 12, { varied: true });
  const { page } = await launch({ variables: { PATH: fakes.directory } });
  const section = getSection(page);
  await showScreen(page, "Settings");
  fakes.failCalls("crontab", "-", "You are not allowed to use this program");
  await toggleSchedule(page);
  await expect(section.getByRole("alert")).toContainText("You are not allowed");
  await expect(section.getByRole("switch")).not.toBeChecked();
  installFakeSchedulers(home, ["crontab"]);
  await toggleSchedule(page);
  await section.getByText("Daily").click();
  await expect(section).toContainText("Next run");
  await expect
    .poll(() => page.evaluate(`ballast.call("schedule.get")`))
    .toMatchObject({ value: { interval: "daily" } });

  const [program, ...args] = await readScheduledCommand(page);
  const settingsFile = path.join(getBallastDirectory(home), "settings.json");
  fs.writeFileSync(settingsFile, "{");
  expect(spawnSync(program, args, { env: {} }).status).toBe(1);
  fs.rmSync(settingsFile);
  await showScreen(page, "Sessions");
  await expect(page.getByText(/The scheduled run of .* failed/)).toContainText("settings file cannot be read");
  await expectAccessible(page);

  expect(spawnSync(program, args, { env: {} }).status).toBe(0);
  await showScreen(page, "Settings");
  await expect(section).toContainText(/Freed .* from \d+ sessions/);
  await expect(section.getByRole("list", { name: "Skipped sessions" })).toContainText("active in the last 30 days");

  fs.rmSync(fakes.getStatePath("crontab"));
  await showScreen(page, "Sessions");
  await expect(page.getByRole("row", { name: /Archived/ }).first()).toBeVisible();
  await getButton(page, "Show in Settings").click();
  await expect(section).toContainText("missing from cron");
  await expectAccessible(page);
  await getButton(page, "Repair").click();
  await expect(section).not.toContainText("missing from cron");
  await section.getByRole("button", { name: "Show in Timeline" }).click();
  await expect(page.getByRole("heading", { name: "Clean-up" })).toBeVisible();
});

test("an AppImage schedules its image, not its temporary mount", async ({ home, launch }) => {
  const image = path.join(home, "Ballast.AppImage");
  const variables = { PATH: installFakeSchedulers(home, ["crontab"]).directory, APPIMAGE: image, APPDIR: "/" };
  const { page } = await launch({ variables });
  await showScreen(page, "Settings");
  await toggleSchedule(page);
  await expect(getSection(page)).toContainText(`${image} no longer exists`);
});
