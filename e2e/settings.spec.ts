import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { listFiles } from "../electron/testing/cli.ts";
import { expect, expectAccessible, test } from "./support/fixtures.ts";
import { clickMenuItem, getBallastDirectory, showScreen } from "./support/launch.ts";
import { getButton, getRegion, getRunBar, getStripButton } from "./support/locators.ts";
import { writeStore } from "./support/stores.ts";

test("settings take effect at once and persist across a restart", async ({ launch }) => {
  const first = await launch();
  await showScreen(first.page, "Settings");
  await expectAccessible(first.page);
  await first.page.getByLabel("Strip sessions idle for").fill("12");
  await first.page.keyboard.press("Enter");
  await first.page.getByText("Light", { exact: true }).click();
  await expect(first.page.getByRole("radio", { name: "Light" })).toBeChecked();
  await expect(first.page.locator("body")).toHaveCSS("background-color", "rgb(255, 255, 255)");
  await first.app.close();

  const { page } = await launch();
  await showScreen(page, "Settings");
  await expect(page.getByLabel("Strip sessions idle for")).toHaveValue("12");
  await expect(page.getByRole("radio", { name: "Light" })).toBeChecked();
});

test("a typed number is saved on a screen change, a window close and a quit", async ({ launch }) => {
  let { app, page } = await launch();
  const getField = () => page.getByLabel("Strip sessions idle for");
  await showScreen(page, "Settings");
  await getField().fill("90");
  await clickMenuItem(app, "sessions");
  await expect(getField()).toBeHidden();
  await showScreen(page, "Settings");
  await expect(getField()).toHaveValue("90");

  const exits = { 91: ({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].close(), 92: ({ app }) => app.quit() };
  for (const [days, exit] of Object.entries(exits)) {
    await getField().fill(days);
    await Promise.all([app.waitForEvent("close"), app.evaluate(exit)]);
    ({ app, page } = await launch());
    await showScreen(page, "Settings");
    await expect(getField()).toHaveValue(days);
  }
});

test("a double-click on a directory's remove button removes one directory", async ({ home, launch }) => {
  const directories = ["a", "b", "c", "d"].map(name => path.join(home, name));
  for (const directory of directories) fs.mkdirSync(directory);
  const { app, page } = await launch();
  await app.evaluate(({ dialog }, filePaths) => {
    dialog.showOpenDialog = async () => ({ canceled: false, filePaths });
  }, directories);
  await showScreen(page, "Settings");
  await getButton(page, "Add a directory").click();
  await expect(getButton(page, /^Remove /)).toHaveCount(4);
  // The second click arrives before the list has changed, then after.
  for (const [index, delay] of [0, 150].entries()) {
    await getButton(page, `Remove ${directories[index]}`).dblclick({ delay });
    // Longer than React Aria's 80 ms timeout for a press without a click.
    await page.waitForTimeout(300);
    await expect(getButton(page, /^Remove /)).toHaveCount(3 - index);
  }
});

test("settings changed in the samples do not persist, and stale samples are removed at the next start", async ({
  home,
  launch,
}) => {
  const first = await launch();
  const undoSwitch = first.page.getByRole("switch", { name: "Keep undo data" });
  const samples = path.join(getBallastDirectory(home), "samples");
  async function enterSamples() {
    await getButton(first.page, "Try with sample data").click();
    await expect(getButton(first.page, "Leave samples")).toBeVisible({ timeout: 40_000 });
  }
  await enterSamples();
  await showScreen(first.page, "Settings");
  await first.page.getByText("Keep undo data").click();
  await expect(undoSwitch).not.toBeChecked();
  await getButton(first.page, "Leave samples").click();
  await expect(undoSwitch).toBeChecked();

  await enterSamples();
  const mainProcess = first.app.process();
  mainProcess.kill("SIGKILL");
  await once(mainProcess, "exit");
  expect(fs.existsSync(samples)).toBe(true);
  await launch();
  await expect.poll(() => fs.existsSync(samples)).toBe(false);
});

test("lowering the undo days removes older undo data at once", async ({ home, launch }) => {
  writeStore(home, 2);
  const { page } = await launch();
  await getStripButton(page).click();
  await expect(getRunBar(page)).toContainText("held for undo");
  // The figure is "0 B" until the scan that follows the run ends.
  await expect(getButton(page, "Free now…")).toBeVisible();
  const undoDirectory = path.join(getBallastDirectory(home), "undo");
  const threeDaysAgo = new Date(Date.now() - 3 * 86_400_000);
  for (const file of listFiles(undoDirectory)) fs.utimesSync(file, threeDaysAgo, threeDaysAgo);
  await showScreen(page, "Settings");
  await page.getByLabel("Keep it for").fill("2");
  await showScreen(page, "Sessions");
  await expect(getRegion(page, "Undo holds")).toContainText("0 B");
  expect(listFiles(undoDirectory)).toEqual([]);
  await expect(getButton(page, /^Undo/)).toHaveCount(0);
});
