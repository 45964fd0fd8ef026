import fs from "node:fs";
import path from "node:path";
import {
  chainEntries,
  createPrompt,
  createResponse,
  createText,
  createThinking,
  createToolCall,
  createToolResult,
  HEADER,
  TITLE_SLOT,
  toJsonl,
  writeIdleFile,
} from "../electron/testing/transcripts.ts";
import { formatBytes } from "../shared/format.ts";
import { expect, expectAccessible, test } from "./support/fixtures.ts";
import { getOmpDirectory, PROJECT_ROOT } from "./support/launch.ts";
import { getButton, getRegion, getSessionRows } from "./support/locators.ts";
import { sumFileSizes } from "./support/stores.ts";

const ANSWER = `## Result

| File | Lines |
|---|---|
| a.ts | 12 |

\`\`\`ts
const answer = 42;
\`\`\`

- [x] done

<b>bold</b> ![remote](https://example.com/a.png) [docs](https://example.com/docs) [local](file:///tmp/a)`;

function writeSession(home, entries, name = "t_s1.jsonl", title = "A title") {
  const text = toJsonl([{ ...TITLE_SLOT, title }, { ...HEADER, id: name }, ...chainEntries(entries)]);
  return writeIdleFile(text, path.join(getOmpDirectory(home), "sessions", "-work", name));
}

const createTurns = (count, getAnswer = index => `Answer ${index + 1}.`) =>
  Array.from({ length: count }, (_, index) => [
    createPrompt(`Prompt ${index + 1}.`),
    createResponse([createText(getAnswer(index))]),
  ]).flat();

test("a conversation shows Markdown, folds, images and subagents, and can be exported", async ({ home, launch }) => {
  const data = fs.readFileSync(path.join(PROJECT_ROOT, "renderer/public/icon.png"), "base64");
  const taskResult = createToolResult("c2");
  Object.assign(taskResult.message, { toolName: "task", details: { results: [{ id: "Scout" }] } });
  const files = [
    writeSession(home, [
      createPrompt([createText("Count the lines"), { type: "image", mimeType: "image/png", data }]),
      createResponse([
        createThinking({ thinking: "First line\n\nSecond thought" }),
        createToolCall("c1", { name: "bash", arguments: { command: "wc -l a.ts" } }),
        createToolCall("c2", { name: "task" }),
      ]),
      createToolResult("c1", [createText("12 lines in all")]),
      taskResult,
      { type: "compaction", summary: "The story so far", firstKeptEntryId: "e0" },
      createResponse([createText(ANSWER)]),
    ]),
    writeSession(home, createTurns(1), "t_s1/Scout.jsonl", "Scouting"),
  ];
  const { app, page } = await launch();
  const target = path.join(home, "export.md");
  await app.evaluate(({ shell, dialog }, filePath) => {
    shell.openExternal = async url => void Object.assign(globalThis, { opened: url });
    Object.assign(dialog, { showSaveDialog: async () => ({ filePath }) });
  }, target);
  await expect(getSessionRows(page)).toContainText(formatBytes(sumFileSizes(files)));
  await getSessionRows(page).dblclick();
  const conversation = getRegion(page, "Conversation");
  await expect(page.getByText(`${formatBytes(sumFileSizes(files))} on disk: `)).toContainText("in 1 subagent");
  await expect(conversation.getByRole("img", { name: /^Image, \d+ by/ })).toBeVisible();
  await expect(conversation.getByRole("cell", { name: "a.ts" })).toBeVisible();
  await expect(conversation.locator("pre")).toHaveText("const answer = 42;");
  await expect(conversation).toContainText("<b>bold</b>");
  await expect(conversation.locator("img, b")).toHaveCount(0);
  await expect(conversation.getByRole("link")).toHaveText(["[Image: remote]", "docs"]);
  await conversation.getByRole("link", { name: "docs" }).click();
  await expect.poll(() => app.evaluate("globalThis.opened")).toBe("https://example.com/docs");

  const folds = { "First line": "Second thought", "wc -l a.ts": "12 lines in all", Compaction: "The story so far" };
  for (const [summary, body] of Object.entries(folds)) {
    await expect(conversation).not.toContainText(body);
    await conversation.locator("summary", { hasText: summary }).press("Enter");
    await expect(conversation).toContainText(body);
  }
  await expectAccessible(page);

  await getButton(page, "Export as Markdown").click();
  await expect(page.getByText("Exported to export.md.")).toBeVisible();
  expect(fs.readFileSync(target, "utf8")).toContain(ANSWER);
  if (process.platform !== "win32") expect(fs.statSync(target).mode & 0o777).toBe(0o600);

  await getButton(page, "Pin").click();
  await expect(getButton(page, "Unpin")).toBeVisible();

  await getButton(page, "Open the subagent").click();
  await expect(conversation).toContainText("Answer 1.");
  await getButton(page, "Parent session").click();
  await expect(conversation).toContainText("Count the lines");
});

test("a long session is read on demand, and its largest turn and record can be selected", async ({ home, launch }) => {
  writeSession(
    home,
    createTurns(1_417, index => (index === 658 ? "*a ".repeat(2_000_000) : `Answer ${index + 1}.`)),
  );
  const { page } = await launch();
  await getSessionRows(page).dblclick();
  const conversation = getRegion(page, "Conversation");
  await expect(conversation).toBeFocused();
  await expect(conversation.getByText("Prompt 1.")).toBeInViewport();
  await page.keyboard.press("End");
  await expect(conversation.getByText("Answer 1417.")).toBeInViewport();
  await expect(page.getByRole("slider")).toHaveAttribute("aria-valuenow", "1417");

  // Scrolling up prepends pages and drops others, and every turn passes through the viewport in order.
  for (let turn = 1_400; turn > 1_100; turn -= 5) {
    await conversation.getByText(`Prompt ${turn}.`).evaluate(element => element.scrollIntoView());
    await expect(page.getByRole("slider")).toHaveAttribute("aria-valuenow", String(turn));
  }
  expect(await conversation.locator("[data-turn]").count()).toBeLessThanOrEqual(400);

  await page.getByTitle("Turns 657–660: 6 MB. The largest is turn 659: 6 MB").click();
  await expect(conversation.getByText("Prompt 659.")).toBeInViewport();
  await getButton(page, "Show more of this long message").click();
  await expect(conversation).toContainText("Export as Markdown has all of it");
  await page.getByRole("slider").press("Home");
  await page.getByRole("slider").press("ArrowRight");
  await expect(conversation.getByText("Prompt 2.")).toBeInViewport();

  await page.getByRole("radio", { name: "Conversation" }).press("ArrowRight");
  await expect(page.getByRole("heading", { name: "Records of turn 2" })).toBeVisible();
  await page.getByRole("radio", { name: "Turns" }).press("ArrowRight");
  await page.getByRole("radio", { name: "In order" }).press("ArrowRight");
  await expect(page.getByRole("option", { selected: true })).toHaveText(/^Answer \*a.*6 MB$/);
  await expectAccessible(page);
});

test("an open session shows appended records, and reports a missing file", async ({ home, launch }) => {
  const file = writeSession(home, createTurns(1));
  const { page } = await launch();
  await getSessionRows(page).dblclick();
  await expect(getRegion(page, "Conversation")).toContainText("Answer 1.");
  fs.appendFileSync(file, toJsonl([createPrompt("Appended")]));
  await expect(getRegion(page, "Conversation")).toContainText("Appended");
  await expect(page.getByRole("heading", { name: "of 2" })).toBeVisible();

  fs.renameSync(file, path.join(home, "moved"));
  const banner = page.getByText("This session can no longer be read. It was moved or deleted.");
  await expect(banner).toBeVisible();
  fs.renameSync(path.join(home, "moved"), file);
  await getButton(page, "Try again").click();
  await expect(banner).toBeHidden();
  await expect(getRegion(page, "Conversation")).toContainText("Appended");
});
