import fs from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import type { Page } from "@playwright/test";
import {
  chainEntries,
  createPrompt,
  createResponse,
  createText,
  HEADER,
  toJsonl,
  writeIdleFile,
} from "../electron/testing/transcripts.ts";
import { expect, expectAccessible, test } from "./support/fixtures.ts";
import { getBallastDirectory, getOmpDirectory } from "./support/launch.ts";
import { getButton, getRegion } from "./support/locators.ts";

const getHits = (page: Page) => getRegion(page, "In conversations").getByRole("option");

/** 60 turns. The answer of turn 40 is `answer`. */
function writeSession(home: string, name: string, title: string, answer: string, cwd = home) {
  const entries = Array.from({ length: 60 }, (_, index) => [
    createPrompt(`Question ${index + 1}`),
    createResponse([createText(index === 39 ? answer : `Answer ${index + 1}`)]),
  ]);
  const content = toJsonl([{ ...HEADER, id: title, title, cwd }, ...chainEntries(entries.flat())]);
  return writeIdleFile(name.endsWith(".gz") ? gzipSync(content) : content, path.join(getOmpDirectory(home), name));
}

test("words find live and archived sessions, and the index is updated with the files", async ({ home, launch }) => {
  const live = writeSession(home, "sessions/p/a.jsonl", "Live", "The <b>flux_capacitor</b> overheats.");
  writeSession(home, "archive/sessions/p/b.jsonl.gz", "Old", "## Replace the **flux** `valve`.");
  writeIdleFile("not gzip", path.join(getOmpDirectory(home), "archive/sessions/p/c.jsonl.gz"));
  const { page } = await launch();
  const searchField = page.getByRole("searchbox");
  await searchField.fill("flux");
  await expect(getHits(page).locator("mark")).toHaveText(["flux", "flux"]);
  await expect(getHits(page).filter({ hasText: "Old" })).toHaveText(/Archived[^#]*Replace the flux valve\.Turn 40/);
  await expect(getRegion(page, "In conversations")).toContainText("1 session could not be read");
  await expectAccessible(page);

  fs.rmSync(path.join(getBallastDirectory(home), "search"), { recursive: true });
  await searchField.fill("-flux_cap");
  await expect(getHits(page)).toHaveText([/Live.*The <b>flux_capacitor<\/b> overheats/]);

  fs.rmSync(live);
  await getButton(page, "Scan again").click();
  await expect(page.getByText("No session matches")).toBeVisible();
});

test("a hit opens at its turn, where the session can be restored and its command copied", async ({ home, launch }) => {
  const project = path.join(home, "it's here");
  fs.mkdirSync(project);
  writeSession(home, "archive/sessions/p/b.jsonl.gz", "Old", "Replace the flux valve.", project);
  const { app, page } = await launch();
  await page.getByRole("searchbox").fill("valve");
  await expect(getHits(page)).toHaveCount(1);
  await page.keyboard.press("ArrowDown");
  await expect(page.getByRole("listbox", { name: "Hits" })).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(getRegion(page, "Conversation").getByText("Replace the flux valve.")).toBeInViewport();

  await getButton(page, "Restore and copy command").click();
  await expect(page.getByText("Command copied.")).toBeVisible();
  const restored = path.join(getOmpDirectory(home), "sessions/p/b.jsonl");
  expect(fs.existsSync(restored)).toBe(true);
  expect(await app.evaluate(({ clipboard }) => clipboard.readText())).toBe(
    `cd '${home}/it'\\''s here' && omp --resume ${restored}`,
  );

  fs.rmdirSync(project);
  await getButton(page, "Copy command").click();
  await expect(page.getByText(`The project directory ${project} does not exist.`)).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(page.getByRole("listbox", { name: "Hits" })).toBeFocused();
  await expect(getHits(page)).toHaveText([/Replace the flux valve/]);
});
