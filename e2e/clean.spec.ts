import fs from "node:fs";
import path from "node:path";
import { writeClaudeSampleStore } from "../electron/core/app/samples/claude-sample-store.ts";
import { getSampleDirectories } from "../electron/core/app/samples/sample-store.ts";
import { listFiles, snapshotFiles } from "../electron/testing/cli.ts";
import { writeFourAgentHome } from "../electron/testing/four-agents.ts";
import { sumBy } from "../shared/collections.ts";
import { expect, expectAccessible, test } from "./support/fixtures.ts";
import { getBallastDirectory, showScreen } from "./support/launch.ts";
import { getButton, getCleanupButton, getRegion, getRunBar, getSessionRows } from "./support/locators.ts";
import { writeStore } from "./support/stores.ts";

const getAllocatedBytes = (directories: string[]) =>
  sumBy(directories.flatMap(listFiles), file => fs.statSync(file).blocks * 512);

const omitFiles = (files: Record<string, string>, pattern: RegExp) =>
  Object.fromEntries(Object.entries(files).filter(([name]) => !pattern.test(name)));

const omitMtimes = (files: Record<string, string>) =>
  Object.entries(files).map(([name, fingerprint]) => [name, fingerprint.replace(/ \d+$/, "")]);

function setIdleDays(file: string, days: number) {
  const time = new Date(Date.now() - days * 86_400_000);
  fs.utimesSync(file, time, time);
}

test("Free up frees the bytes on its button for four agents, and one Undo reverts it after a restart", async ({
  home,
  launch,
}) => {
  writeFourAgentHome(home, { sessions: 8, sessionBytes: [300_000, 900_000], varied: true });
  const directories = getSampleDirectories(home);
  const measured = [...directories, ...["undo", "runs"].map(name => path.join(getBallastDirectory(home), name))];
  const before = { snapshots: directories.map(snapshotFiles), allocatedBytes: getAllocatedBytes(measured) };
  const first = await launch();
  await expect(getCleanupButton(first.page)).toBeEnabled();
  await expect(first.page.getByRole("figure", { name: "By agent" })).toContainText(/omp.*pi.*Codex.*Claude Code/);
  const label = await getCleanupButton(first.page).innerText();
  const expectedBytes = Number(/([\d.]+) MB$/.exec(label)[1]) * 1e6;

  await getCleanupButton(first.page).click();
  const dialog = first.page.getByRole("dialog");
  await expect(dialog).toContainText(/Compress.*\d sessions.*Archive.*\d sessions.*Held back.*Recently used/);
  await expectAccessible(first.page);
  await dialog.getByRole("button", { name: label }).click();
  await expect(getRunBar(first.page)).toContainText(/Cleaned up \d+ sessions.* MB freed/);
  const freedBytes = before.allocatedBytes - getAllocatedBytes(measured);
  expect(Math.abs(freedBytes / expectedBytes - 1)).toBeLessThan(0.1);
  for (const directory of directories) expect(listFiles(directory).some(file => file.endsWith(".zst"))).toBe(true);
  await expect(getButton(first.page, "Nothing to free up")).toBeEnabled();
  await expect(getRegion(first.page, "Selection")).toBeHidden();
  await expectAccessible(first.page);
  await first.app.close();

  const { page } = await launch();
  await getButton(page, "Undo clean-up").click();
  await expect(getRunBar(page)).toContainText(/Put back \d+ sessions/);
  const [omp, pi, codex, claude] = directories.map(snapshotFiles);
  expect([omp, pi, omitFiles(codex, /\.lock$/)]).toEqual(before.snapshots.slice(0, 3));
  // Claude Code deletes by mtime, so a restored session receives a new one and keeps its archive.
  expect(omitMtimes(omitFiles(claude, /^archive/))).toEqual(omitMtimes(before.snapshots[3]));
  await expect(getButton(page, "Undo clean-up")).toBeHidden();
});

test("the plan reflects its switches and its suggestion, and only an irreversible run needs confirmation", async ({
  home,
  launch,
}) => {
  for (const file of writeStore(home, 12)) setIdleDays(file, 10);
  const { page } = await launch();
  await page.evaluate(`ballast.call("settings.update", { undo: false, idleDays: 5 })`);
  await getButton(page, "Nothing to free up").click();
  const getLine = (text: string) =>
    page.getByRole("list", { name: "Lines of the plan" }).getByRole("listitem").filter({ hasText: text });
  await expect(page.getByRole("list", { name: "Held back" })).toContainText(/Recently used.*12 sessions/);
  await getButton(page, "Use these days").click();
  await expect(getLine("Archive omp")).toContainText(/idle for 7 days.*\d sessions/);
  await getLine("Strip idle").getByRole("switch").press("Space");
  await expect(getLine("Strip idle")).toContainText(/\d sessions?/);
  await page
    .getByRole("dialog")
    .getByRole("button", { name: /^Free up/ })
    .click();
  await expect(page.getByRole("dialog")).toContainText(/Clean up 12 sessions for good.*hidden reasoning/);
  await getButton(page, /^Clean up and free/).click();
  await expect(getRunBar(page)).toContainText("Cleaned up 12 sessions");
  await showScreen(page, "Settings");
  await expect(page.getByRole("switch", { name: "Strip idle sessions" })).toBeChecked();
});

test("sessions that Claude Code is about to delete are reported, and the backup question is asked once", async ({
  home,
  launch,
}) => {
  const files = writeClaudeSampleStore(path.join(home, ".claude"), { sessions: 2, sessionBytes: [50_000, 60_000] });
  for (const file of files) setIdleDays(file, 26);
  const { page } = await launch();
  const notice = page.getByText("Claude Code deletes sessions after 30 idle days: it may delete 2 sessions");
  await expect(notice).toBeVisible();
  await getButton(page, "Don't back up").click();
  await expect(notice).toBeHidden();
  await getButton(page, "Nothing to free up").click();
  await expect(notice).toBeVisible();
  await page.getByRole("switch", { name: "Back up" }).press("Space");
  await page
    .getByRole("dialog")
    .getByRole("button", { name: /^Clean up · costs ~\d/ })
    .click();
  await expect(getRunBar(page)).toContainText(/2 sessions.*more on disk/);
  expect(files.filter(fs.existsSync)).toEqual(files);
  expect(listFiles(path.join(home, ".claude/archive"))).toHaveLength(2);
  await expect(getSessionRows(page).getByRole("gridcell", { name: "Backup", exact: true })).toHaveCount(2);
});

test("other files are listed largest first, and an orphan is deleted with undo", async ({ home, launch }) => {
  const [file] = writeStore(home, 2);
  const orphan = file.replace(/\.jsonl$/, "/build.log");
  const log = path.join(home, ".codex/log/codex-tui.log");
  fs.rmSync(file);
  for (const [target, size] of [
    [orphan, 90_000],
    [log, 500_000],
  ] as const) {
    fs.mkdirSync(path.dirname(target), { recursive: true });
    fs.writeFileSync(target, "x".repeat(size));
    for (const entry of [target, path.dirname(target)]) setIdleDays(entry, 60);
  }
  const { page } = await launch();
  await expect(getSessionRows(page)).toHaveCount(1);
  await page.getByText("Other files", { exact: true }).click();
  const options = page.getByRole("listbox", { name: "Other files" }).getByRole("option");
  await expect(options).toHaveText([/Log.*Codex\s*500 kB/, /deleted session.*omp\s*90 kB/]);
  await options.first().click();
  await expect(getButton(page, "Delete")).toBeHidden();
  await options.last().click();
  await expectAccessible(page);
  await getButton(page, "Delete").click();
  await expect(getRunBar(page)).toContainText("Deleted 1 file");
  await expect(options).toHaveCount(1);
  await getButton(page, "Undo").click();
  await expect(options).toHaveCount(2);
  expect(fs.readFileSync(orphan, "utf8")).toHaveLength(90_000);
});
