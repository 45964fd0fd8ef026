import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { getFingerprint } from "../electron/testing/cli.ts";
import { expect, expectAccessible, test } from "./support/fixtures.ts";
import { getOmpDirectory } from "./support/launch.ts";
import { getButton, getCleanupButton, getRunBar, getSessionRow, getSessionRows } from "./support/locators.ts";
import { setTitle, writeStore } from "./support/stores.ts";

test("a selected session is archived with its artifacts, inspected and restored exactly", async ({ home, launch }) => {
  const [file] = writeStore(home, 3);
  setTitle(file, "Selected manually");
  const artifact = path.join(file.replace(/\.jsonl$/, ""), "build.log");
  fs.mkdirSync(path.dirname(artifact));
  fs.writeFileSync(artifact, "ok\n");
  const content = fs.readFileSync(file);
  const fingerprints = [file, artifact].map(getFingerprint);
  const { page } = await launch();

  await getSessionRow(page, "Selected manually").click();
  await getButton(page, /^Archive · ~\d/).click();
  await expect(getRunBar(page)).toContainText("Archived 1 session");
  const member = path.relative(getOmpDirectory(home), file);
  const archive = path.join(getOmpDirectory(home), "archive", member).replace(/jsonl$/, "tar.zst");
  expect(execFileSync("tar", ["--zstd", "-xOf", archive, member]).equals(content)).toBe(true);
  expect([file, artifact].filter(fs.existsSync)).toEqual([]);

  await getButton(page, "Details").click();
  await expect(page.getByRole("option")).toHaveText([/^Selected manually\s*Archived/]);
  await getButton(page, "Close").click();

  await page.getByRole("searchbox").fill("selected manually");
  await getSessionRow(page, "Archived").dblclick();
  await expect(page.getByRole("heading", { name: "Selected manually" })).toBeVisible();
  await page.getByText("Bytes", { exact: true }).click();
  await expect(page.getByRole("deletion").first()).toBeVisible();

  await getButton(page, "Restore").click();
  await expect(getRunBar(page)).toContainText("Restored 1 session");
  expect([file, artifact].map(getFingerprint)).toEqual(fingerprints);
  expect(fs.existsSync(archive)).toBe(false);
  await getButton(page, "Dismiss").click();
  await expect(getButton(page, /^Archive · /)).toBeVisible();
  await expect(page.getByRole("heading", { name: "Selected manually" })).toBeVisible();
  await getButton(page, "Back to sessions").click();
  await expect(getSessionRows(page)).toHaveText([/Selected manually.*Recently used/]);
});

test("the context menu pins and deletes, by pointer and by keyboard", async ({ home, launch }) => {
  const [file] = writeStore(home, 3);
  setTitle(file, "Target");
  const originalFingerprint = getFingerprint(file);
  const { page } = await launch();
  const row = getSessionRow(page, "Target");
  const getMenuItem = (name: string | RegExp) => page.getByRole("menuitem", { name });
  await expect(getCleanupButton(page)).toBeEnabled();

  await row.click({ button: "right" });
  await expectAccessible(page);
  await getMenuItem(/^Pin/).click();
  await expect(row.getByRole("img", { name: "Pinned" })).toBeVisible();
  await expect(page.getByRole("treegrid")).toBeFocused();
  await page.keyboard.press("Shift+F10");
  await expect(getMenuItem("Archive Pinned")).toBeDisabled();
  await expect(getMenuItem("Open")).toBeFocused();
  await page.keyboard.press("ArrowDown");
  await expect(getMenuItem("Unpin")).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(row).not.toContainText("Pinned");

  await row.click({ button: "right" });
  await getMenuItem("Delete").click();
  await expect(getRunBar(page)).toContainText("Deleted 1 session");
  await expect(row).toBeHidden();
  expect(fs.existsSync(file)).toBe(false);
  await getButton(page, "Undo delete").click();
  await expect(getRunBar(page)).toContainText("Put back 1 session");
  expect(getFingerprint(file)).toBe(originalFingerprint);
});

test("a double-click opens or closes a dialog once, and does not reach the table behind it", async ({
  home,
  launch,
}) => {
  writeStore(home, 20);
  const { page } = await launch();
  await getSessionRows(page).first().click();
  await getCleanupButton(page).dblclick({ delay: 50 });
  await getButton(page, "Close").dblclick({ delay: 50 });
  await expect(page.getByRole("dialog")).toBeHidden();
  await expect(getSessionRows(page).first()).toHaveAttribute("aria-selected", "true");
  await expect(getButton(page, "Back to sessions")).toBeHidden();
});
