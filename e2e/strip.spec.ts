import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { getFingerprint, listFiles, registerOmp } from "../electron/testing/cli.ts";
import { formatBytes } from "../shared/format.ts";
import { expect, expectAccessible, test } from "./support/fixtures.ts";
import { getBallastDirectory, showScreen } from "./support/launch.ts";
import { getButton, getRegion, getRunBar, getSessionRow, getSessionRows, getStripButton } from "./support/locators.ts";
import { getFileSize, setTitle, sumFileSizes, writeStore } from "./support/stores.ts";

const readRecordIds = (file: string) =>
  fs
    .readFileSync(file, "utf8")
    .trimEnd()
    .split("\n")
    .map(line => JSON.parse(line).id);

const getUndoBytes = (home: string) => sumFileSizes(listFiles(path.join(getBallastDirectory(home), "undo")));

test("one click frees the bytes on the button's label, and Undo reverts every byte", async ({ home, launch }) => {
  const files = writeStore(home, 6);
  const before = { size: sumFileSizes(files), fingerprints: files.map(getFingerprint), ids: files.map(readRecordIds) };
  const { page } = await launch();
  await expect(getStripButton(page)).toBeEnabled();
  const buttonLabel = await getStripButton(page).textContent();

  await getStripButton(page).click();
  await expect(getRunBar(page)).toContainText("Stripped 6 sessions");
  const shrunkBytes = before.size - sumFileSizes(files);
  const undoBytes = getUndoBytes(home);
  expect(buttonLabel).toBe(`Strip 6 sessions · ${formatBytes(shrunkBytes)}`);
  expect(files.map(readRecordIds)).toEqual(before.ids);
  await expect(getRunBar(page)).toContainText(`free now · ${formatBytes(undoBytes)} held for undo`);
  await expect(getRegion(page, "Undo holds")).toContainText(formatBytes(undoBytes));
  await expect(getSessionRow(page, "Stripped")).toHaveCount(6);
  await expectAccessible(page);

  await getButton(page, "Undo").click();
  await expect(getRunBar(page)).toContainText("Put back 6 sessions");
  expect(files.map(getFingerprint)).toEqual(before.fingerprints);
  // A session that was put back counts as active.
  await expect(getSessionRow(page, "Recently used")).toHaveCount(6);
});

test("a selection is stripped alone, one transcript is undone alone, and Free now ends undo", async ({
  home,
  launch,
}) => {
  const files = writeStore(home, 3);
  for (const [index, title] of ["Alpha", "Beta", "Gamma"].entries()) setTitle(files[index], title);
  const fingerprints = files.map(getFingerprint);
  const getChangedFlags = () => files.map((file, index) => getFingerprint(file) !== fingerprints[index]);
  const { page } = await launch();
  await getSessionRow(page, "Alpha").click();
  await getSessionRow(page, "Beta").click({ modifiers: ["ControlOrMeta"] });
  await getButton(page, /^Strip 2 · /).click();
  await expect(getRunBar(page)).toContainText("Stripped 2 sessions");
  expect(getChangedFlags()).toEqual([true, true, false]);

  await getButton(page, "Details").click();
  await page.getByRole("option", { name: "Beta" }).click();
  await expectAccessible(page);
  await getButton(page, "Undo this one").click();
  await expect(page.getByRole("dialog")).toContainText("Put back 1 session");
  await expect(getButton(page, "Undo this one")).toBeHidden();
  await expect(page.getByRole("listbox", { name: "Files" })).toBeFocused();
  await page.keyboard.press("Escape");
  await expect(getRunBar(page)).toContainText(/Stripped \d session/);
  expect(getChangedFlags()).toEqual([true, false, false]);

  await getButton(page, "Free now…").click();
  await getButton(page, /^Free \d/).click();
  await expect(getRegion(page, "Undo holds")).toContainText("0 B");
  expect(getUndoBytes(home)).toBe(0);
  await expect(getSessionRow(page, "Alpha")).not.toContainText("Stripped");
  await expect(getButton(page, "Undo strip")).toBeHidden();
});

test("with undo off a strip needs confirmation, and Enter cancels", async ({ home, launch }) => {
  const [file] = writeStore(home, 1);
  const size = getFileSize(file);
  const { page } = await launch();
  await showScreen(page, "Settings");
  await page.getByText("Keep undo data").click();
  await showScreen(page, "Sessions");
  await expect(getRegion(page, "Undo holds")).toContainText("Undo is off");

  await getStripButton(page).click();
  await expect(page.getByRole("dialog")).toContainText("hidden reasoning");
  await expectAccessible(page);
  await expect(getButton(page, "Cancel")).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog")).toBeHidden();
  expect(getFileSize(file)).toBe(size);

  await getStripButton(page).click();
  await getButton(page, /^Strip and free/).click();
  await expect(getRunBar(page)).toContainText("Stripped 1 session");
  await expect(getRunBar(page)).toContainText(/ kB freed/);
  expect(getFileSize(file)).toBeLessThan(size);
  await expect(getButton(page, "Undo")).toBeHidden();
});

test("with undo off, the confirmation covers only the sessions that it showed", async ({ home, launch }) => {
  const files = writeStore(home, 2);
  const size = sumFileSizes(files);
  const { page } = await launch();
  await page.evaluate(`ballast.call("settings.update", { undo: false })`);
  await expect(getRegion(page, "Undo holds")).toContainText("Undo is off");
  await expect(getStripButton(page)).toBeEnabled();
  const copied = writeStore(home, 3, { seed: 2 });
  const fingerprints = copied.map(getFingerprint);
  await getStripButton(page).click();
  await expect(page.getByRole("dialog")).toContainText("Strip 2 sessions for good?");
  await getButton(page, /^Strip and free/).click();
  await expect(getRunBar(page)).toContainText("Stripped 2 sessions");
  expect(sumFileSizes(files)).toBeLessThan(size);
  expect(copied.map(getFingerprint)).toEqual(fingerprints);
});

test("a running omp blocks stripping until it exits", async ({ home, launch }) => {
  writeStore(home, 2);
  const omp = spawn(process.execPath, ["-e", "process.stdin.resume()"]);
  try {
    registerOmp(home, omp.pid);
    const { page } = await launch();
    const banner = page.getByRole("status").filter({ hasText: `omp is running (pid ${omp.pid})` });
    await expect(banner).toContainText(/Quit it to free about [\d.]+ kB in \d sessions?/);
    await expect(getButton(page, "Nothing to free up")).toBeVisible();
    await expect(getStripButton(page)).toBeHidden();
    await getSessionRows(page).first().click();
    await expect(getRegion(page, "Selection")).toContainText(String(omp.pid));
    await expectAccessible(page);

    omp.kill();
    await expect(banner).toBeHidden();
    await expect(getStripButton(page)).toBeEnabled();
  } finally {
    omp.kill();
  }
});

test("a locked transcript is skipped with its reason, and the rest are stripped", async ({ home, launch }) => {
  const [locked] = writeStore(home, 3);
  const originalFingerprint = getFingerprint(locked);
  fs.writeFileSync(path.join(path.dirname(locked), `.${path.basename(locked)}.lock`), `${process.pid}:${Date.now()}\n`);
  const { page } = await launch();
  await getStripButton(page).click();
  await expect(getRunBar(page)).toContainText(/Stripped 2 sessions.*1 skipped/);
  await getButton(page, "Details").click();
  await expect(page.getByRole("option").first()).toContainText("Locked");
  await expect(page.getByRole("dialog")).toContainText(String(process.pid));
  expect(getFingerprint(locked)).toBe(originalFingerprint);
});

test("a run's timeline is navigated step by step, down to its files and their Undo", async ({ home, launch }) => {
  const files = writeStore(home, 3);
  const fingerprints = files.map(getFingerprint);
  const { page } = await launch();
  await getStripButton(page).click();
  await getButton(page, "Show in Timeline").click();
  const steps = page.getByRole("listbox", { name: "Steps" });
  const step = steps.getByRole("option", { selected: true });
  await expect(step).toHaveAccessibleName(/Completed/);

  await steps.press("Home");
  for (const node of ["scan", "plan", "strip"]) {
    await steps.press("ArrowRight");
    await expect(step).toHaveAccessibleName(new RegExp(`^Step \\d, ${node}`));
  }
  const panel = getRegion(page, "Files of the run");
  await expect(panel.getByRole("option").first()).toContainText("Stripped");
  await expectAccessible(page);
  await panel.getByRole("button", { name: "Undo", exact: true }).click();
  await expect(getRunBar(page)).toContainText("Put back 3 sessions");
  expect(files.map(getFingerprint)).toEqual(fingerprints);
  await expect(panel.getByRole("button", { name: "Undo", exact: true })).toBeHidden();
});
