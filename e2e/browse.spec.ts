import fs from "node:fs";
import path from "node:path";
import type { Locator } from "@playwright/test";
import { listFiles } from "../electron/testing/cli.ts";
import { formatBytes } from "../shared/format.ts";
import { expect, expectAccessible, test } from "./support/fixtures.ts";
import { getBallastDirectory, getOmpDirectory, resizeWindow, showScreen } from "./support/launch.ts";
import { getButton, getRegion, getRunBar, getSessionRow, getSessionRows, getStripButton } from "./support/locators.ts";
import { getFileSize, setTitle, sumFileSizes, writeStore } from "./support/stores.ts";

const MAX_TAB_STOPS = 100;

test("an empty scan lists its directories, and samples can be stripped", async ({ home, launch }) => {
  const ballast = await launch();
  const { page } = ballast;
  await resizeWindow(ballast, 900, 600);
  await expect(page.getByRole("listitem").filter({ hasText: getOmpDirectory(home) })).toBeVisible();
  await expectAccessible(page);

  await getButton(page, "Try with sample data").click();
  await expect(page.getByRole("banner")).toContainText("Sample data");
  await expect(getStripButton(page)).toBeEnabled();
  await expect(getStripButton(page)).toBeInViewport({ ratio: 1 });
  await expect(page.getByRole("columnheader", { name: "Status" })).toBeInViewport({ ratio: 1 });
  await expectAccessible(page);
  const samples = path.join(getBallastDirectory(home), "samples");
  const files = listFiles(path.join(samples, ".omp"));
  const size = sumFileSizes(files);
  await getStripButton(page).click();
  await expect(getRunBar(page)).toContainText("Stripped");
  expect(sumFileSizes(files)).toBeLessThan(size);

  await getButton(page, "Leave samples").click();
  await expect(page.getByText("No sessions found")).toBeVisible();
  await expect(getRunBar(page)).toBeHidden();
  await expect.poll(() => fs.existsSync(samples)).toBe(false);
});

test("the chart, search and filters narrow the table, and hidden rows are not acted on", async ({ home, launch }) => {
  const files = writeStore(home, 8);
  const archives = writeStore(home, 2, { gzip: true, seed: 2 });
  setTitle(files[0], "Needle (a+b)");
  fs.utimesSync(files[1], new Date(), new Date());
  const { page } = await launch();
  await expect(getButton(page, `omp ${formatBytes(sumFileSizes([...files, ...archives]))}`)).toBeVisible();
  const splitChartBy = (name: string) => page.getByRole("radiogroup", { name: "Split by" }).getByText(name).click();
  await splitChartBy("Kind");

  const archived = getButton(page, `Archived ${formatBytes(sumFileSizes(archives))}`);
  await archived.click();
  await expect(getSessionRows(page)).toHaveText([/Archived/, /Archived/]);
  await archived.click();
  await expect(getSessionRows(page)).toHaveCount(10);

  await splitChartBy("Project");
  const project = page.getByRole("figure", { name: "By project" }).getByRole("button").first();
  const [name] = (await project.innerText()).split(/\s/);
  await project.click();
  await expect(getSessionRows(page)).toHaveCount([...files, ...archives].filter(file => file.includes(name)).length);
  await getButton(page, "Clear").click();

  await page.getByRole("button", { name: "Any status" }).click();
  await page.getByRole("option", { name: "Held back" }).click();
  await getSessionRow(page, "Recently used").click();
  await expect(getRegion(page, "Selection")).toContainText("It was active");
  await getButton(page, "Clear").click();

  await page.getByRole("checkbox", { name: "Select all" }).click();
  await expect(getRegion(page, "Selection")).toContainText("10 selected");
  await page.getByRole("searchbox").fill("nothing like it");
  await expect(page.getByText("No session matches")).toBeVisible();
  await expectAccessible(page);
  await page.getByRole("searchbox").fill("(A+B");
  await getButton(page, /^Strip · /).click();
  await expect(getRunBar(page)).toContainText("Stripped 1 session");
});

test("sorting, expanding, selecting, opening and stripping need only the keyboard", async ({ home, launch }) => {
  const [parent, subagent, ...others] = writeStore(home, 3, { varied: true, sessionBytes: [400_000, 500_000] });
  for (const [index, file] of [parent, ...others].entries()) setTitle(file, `Task ${index + 1}`);
  const sizes = [parent, subagent].map(getFileSize);
  const { page } = await launch();
  const headings = ["Select all", "Session", "Project", "Agent", "Last active", "Size", "Saving", "Status"];
  await expect(page.getByRole("columnheader")).toHaveText(headings);
  const pressKeys = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  async function focusByKey(target: Locator, key = "Tab") {
    await expect(target).toBeEnabled();
    const hasFocus = () => target.evaluate(element => element === document.activeElement);
    for (let count = 0; count < MAX_TAB_STOPS && !(await hasFocus()); count++) await pressKeys(key);
    await expect(target).toBeFocused();
  }
  await expect(getStripButton(page)).toBeEnabled();

  await focusByKey(getButton(page, "Session"));
  await pressKeys("Enter");
  await expect(getSessionRows(page)).toHaveText([/Task 1/, /Task 2/, /Task 3/]);
  await focusByKey(page.getByRole("treegrid"), "Shift+Tab");
  await pressKeys("ArrowDown", "ArrowRight");
  await expect(getSessionRows(page)).toHaveText([/Task 1/, /Map the code/, /Task 2/, /Task 3/]);
  await pressKeys("Shift+ArrowDown", "Shift+ArrowDown");
  await expect(getRegion(page, "Selection")).toContainText("3 selected");
  await expectAccessible(page);
  await pressKeys("ControlOrMeta+a");
  await expect(getRegion(page, "Selection")).toContainText("4 selected");

  await pressKeys("Home", "ArrowLeft", "Enter");
  await expect(page.getByRole("heading", { name: "Task 1" })).toBeVisible();
  await expect(getRegion(page, "Conversation")).toBeFocused();
  await focusByKey(page.getByRole("radio", { name: "Conversation" }), "Shift+Tab");
  await pressKeys("ArrowRight");
  await focusByKey(page.getByRole("listbox", { name: "Turns" }));
  await pressKeys("Home", "ArrowDown", "ArrowDown");
  await expect(page.getByRole("heading", { name: "Records of turn 3" })).toBeVisible();
  await pressKeys("Escape");
  await expect(page.getByRole("treegrid")).toBeFocused();

  await focusByKey(getButton(page, /^Strip · /));
  await pressKeys("Enter");
  await expect(getRunBar(page)).toContainText("Stripped 1 session");
  expect([parent, subagent].map((file, index) => getFileSize(file) < sizes[index])).toEqual([true, true]);
  await expect(page.getByRole("treegrid")).toBeFocused();
  await expect(page.getByRole("row", { selected: true })).toHaveText([/Task 1.*Stripped/]);

  await pressKeys("ArrowDown");
  await focusByKey(getButton(page, /^Archive · /));
  await pressKeys("Enter");
  await expect(getRunBar(page)).toContainText("Archived 1 session");
  await expect(page.getByRole("treegrid")).toBeFocused();
  await expect(page.getByRole("row", { selected: true })).toHaveText([/Task 2.*Archived/]);
  await expect(getRegion(page, "Selection")).toBeHidden();
});

test("a transcript shows what a strip removes from a record, and what it keeps", async ({ home, launch }) => {
  const [file] = writeStore(home, 1);
  const { app, page } = await launch();
  await getSessionRows(page).dblclick();
  await page.getByText("Bytes", { exact: true }).click();
  await expect(page.getByRole("heading", { name: /^A strip removes \d/ })).toBeVisible();
  const removed = /"(thinkingSignature|providerPayload)"/;
  await expect(page.getByRole("deletion").filter({ hasText: removed }).first()).toBeVisible();
  await expectAccessible(page);
  await page.getByText("After", { exact: true }).click();
  await expect(getRegion(page, "The record after a strip")).toContainText('"role": "assistant"');
  await expect(getRegion(page, "The record after a strip")).not.toContainText(removed);

  await getButton(page, "Go to the kept turn").click();
  await page.getByRole("listbox", { name: "Records" }).getByRole("option", { name: "Kept" }).last().click();
  await expect(page.getByRole("heading", { name: /^Kept whole/ })).toBeVisible();

  await app.evaluate(({ shell }) => {
    shell.showItemInFolder = file => Object.assign(globalThis, { revealed: file });
  });
  await getButton(page, "Show in file manager").click();
  await expect.poll(() => app.evaluate("globalThis.revealed")).toBe(file);

  await showScreen(page, "Sessions");
  fs.rmSync(file);
  await getSessionRows(page).dblclick();
  await expect(page.getByText("This session cannot be read")).toBeVisible();
  await expectAccessible(page);
});

test("damaged settings stop changes until they are replaced, and a damaged transcript is explained", async ({
  home,
  launch,
}) => {
  const [archive] = writeStore(home, 1, { gzip: true });
  fs.truncateSync(archive, 2_000);
  writeStore(home, 2, { seed: 2 });
  fs.mkdirSync(getBallastDirectory(home));
  fs.writeFileSync(path.join(getBallastDirectory(home), "settings.json"), "{ torn");
  const { page } = await launch();
  const banner = page.getByText("The settings file cannot be read").first();
  await expect(banner).toBeVisible();
  await expect(getStripButton(page)).toBeHidden();
  fs.writeFileSync(path.join(getBallastDirectory(home), "settings.json"), '{"version":1,"settings":{}}');
  await expect(banner).toBeHidden();
  await expect(getStripButton(page)).toHaveText(/Strip 2 sessions/);
  await getSessionRow(page, "Unreadable").click();
  await expect(getRegion(page, "Selection")).toContainText(/gzip|archive/i);
  await expectAccessible(page);
});
