import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { getFingerprint, listFiles } from "../electron/testing/cli.ts";
import { expect, expectAccessible, test } from "./support/fixtures.ts";
import { createEnvironment, getOmpDirectory } from "./support/launch.ts";
import { getButton, getRunBar, getStripButton } from "./support/locators.ts";
import { getFileSize, writeStore } from "./support/stores.ts";

/** Writes enough files that the run is still active when the test interrupts it. */
function writeLargeStore(home: string) {
  const files = writeStore(home, 1_000, { sessionBytes: [90_000, 100_000] });
  const sizes = files.map(getFileSize);
  const countStripped = () => files.filter((file, index) => getFileSize(file) < sizes[index]).length;
  const waitForFirstSwap = async () => {
    while (countStripped() === 0) await sleep(2);
  };
  return { files, countStripped, waitForFirstSwap };
}

test("Review first changes nothing, and persists across a restart", async ({ home, launch }) => {
  const files = writeStore(home, 4);
  const fingerprints = files.map(getFingerprint);
  const first = await launch();
  await getButton(first.page, "Review first").click();
  await expect(first.page.getByRole("listbox", { name: "Planned files" }).getByRole("option")).toHaveCount(4);
  await expectAccessible(first.page);
  await getButton(first.page, "Later").click();
  await first.app.close();
  expect(files.map(getFingerprint)).toEqual(fingerprints);

  const { page } = await launch();
  await getButton(page, "Review and resume").click();
  await page
    .getByRole("dialog")
    .getByRole("button", { name: /^Strip 4 sessions/ })
    .click();
  await expect(getRunBar(page)).toContainText("Stripped 4 sessions");
  expect(files.filter((file, index) => getFingerprint(file) === fingerprints[index])).toEqual([]);
});

test("a run that was killed resumes after a restart, and all of it can be undone", async ({ home, launch }) => {
  const { files, countStripped, waitForFirstSwap } = writeLargeStore(home);
  const fingerprints = files.map(getFingerprint);
  const first = await launch();
  const mainProcess = first.app.process();
  await expect(getStripButton(first.page)).toBeEnabled();
  const planned = Number((await getStripButton(first.page).innerText()).split(" ")[1].replace(",", ""));
  await getStripButton(first.page).click();
  await waitForFirstSwap();
  mainProcess.kill("SIGKILL");
  await once(mainProcess, "exit");
  expect(countStripped()).toBeLessThan(planned);

  const { page } = await launch();
  await expect(getRunBar(page)).toContainText("Strip stopped");
  await getButton(page, "Resume").click();
  await expect(getRunBar(page)).toContainText(`Stripped ${planned.toLocaleString("en-US")} sessions`);
  expect(countStripped()).toBe(planned);
  expect(listFiles(getOmpDirectory(home))).toEqual(files.toSorted());

  // The last row is outside the first page of outcomes.
  await getButton(page, "Details").click();
  await page.getByRole("listbox", { name: "Files" }).press("End");
  const lastRow = page.getByRole("option", { selected: true });
  await expect(lastRow).toHaveAttribute("aria-posinset", String(planned));
  await expect(lastRow).toContainText("Stripped");
  await getButton(page, "Close").click();

  await getButton(page, "Undo").click();
  await expect(getRunBar(page)).toContainText("Put back");
  expect(files.map(getFingerprint)).toEqual(fingerprints);
});

test("Cancel and Quit both stop a run where it can be resumed", async ({ home, launch }) => {
  const { countStripped } = writeLargeStore(home);
  const first = await launch();
  await getStripButton(first.page).click();
  // Dispatched, since `click()` first waits for the layout to be stable.
  await getButton(first.page, "Cancel").dispatchEvent("click");
  await expect(getRunBar(first.page)).toContainText("Strip stopped");

  await first.app.evaluate(({ app, BrowserWindow }) => {
    const [window] = BrowserWindow.getAllWindows();
    // Quits on the first taskbar progress update.
    window.setProgressBar = progress => progress > 0 && app.quit();
  });
  const quit = first.app.waitForEvent("close");
  await getButton(first.page, "Resume").dispatchEvent("click");
  await quit;
  const strippedBeforeResume = countStripped();

  const { page } = await launch();
  await getButton(page, "Resume").click();
  await expect(getRunBar(page)).toContainText(/Stripped [\d,]+ sessions/, { timeout: 60_000 });
  expect(countStripped()).toBeGreaterThan(strippedBeforeResume);
});

test("a run that has no free space for undo data can continue without undo", async ({ home, launch }) => {
  const [file] = writeStore(home, 1);
  const size = getFileSize(file);
  // The fault is injected into the command line, which shares its runs with the app.
  const before = `const open = fs.openSync;
    fs.openSync = (file, ...rest) => {
      if (String(file).includes(".undo.")) throw Object.assign(new Error(), { code: "ENOSPC" });
      return open(file, ...rest);
    };`;
  const env = { ...createEnvironment(home), FAULT: JSON.stringify({ call: "mkdirSync", on: "undo", before }) };
  spawnSync(process.execPath, ["-r", "./electron/testing/faults.cjs", "out/main/cli.cjs", "strip", "--apply"], {
    env,
  });
  expect(getFileSize(file)).toBe(size);

  const { page } = await launch();
  await expect(getRunBar(page)).toContainText(/Strip failed.*too full/);
  await expectAccessible(page);
  await getButton(page, "Go on without undo…").click();
  await getButton(page, "Strip without undo").click();
  await expect(getRunBar(page)).toContainText("Stripped 1 session");
  await expect(getButton(page, "Undo")).toBeHidden();
  expect(getFileSize(file)).toBeLessThan(size);
});
