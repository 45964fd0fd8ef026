import fs from "node:fs";
import path from "node:path";
import type { Locator, Page } from "@playwright/test";
import { ChatWriter, copyFixtureStore, dumpRows } from "../electron/core/checkpoints/testing/langgraph-stores.ts";
import { expect, expectAccessible, test } from "./support/fixtures.ts";
import { getBallastDirectory, showScreen } from "./support/launch.ts";
import { getButton, getRegion, getRunBar, getThreadRows } from "./support/locators.ts";

const openThread = (page: Page, name: string): Promise<void> =>
  getThreadRows(page).getByText(name, { exact: true }).click();
const getSteps = (page: Page): Locator => page.getByRole("listbox", { name: "Steps" });

test("opens a LangGraph store by dialog, shows its threads, and polls for new steps", async ({ home, launch }) => {
  const store = copyFixtureStore("javascript", home);
  const { app, page } = await launch();
  await app.evaluate(
    ({ dialog }, file) => Object.assign(dialog, { showOpenDialog: async () => ({ filePaths: [file] }) }) && 0,
    store,
  );
  await showScreen(page, "Timeline");
  await getButton(page, "Open a store…").click();
  await expect(getThreadRows(page)).toHaveCount(8);

  await openThread(page, "forecast-delta");
  await expect(getRegion(page, "Conversation")).toContainText(/Bergen.*get_forecast.*Riga.*is a guess/s);
  await expectAccessible(page);

  await openThread(page, "recipe");
  await expect(getSteps(page).getByRole("option", { name: /earlier branch/ })).toHaveCount(2);
  await getSteps(page)
    .getByRole("option", { name: /^Step 3, edit/ })
    .click();
  await page.getByRole("radiogroup", { name: "Show" }).getByText("Changes").click();
  await expect(page.getByRole("tree", { name: "Changes" }).getByRole("treeitem")).toHaveText(["~trail", '+2"season"']);
  await getSteps(page).press("ArrowRight");
  await expect(getRegion(page, "Step")).toContainText("ran: cook · next: serve");
  await expect(getButton(page, "Fork…")).toBeHidden();

  await openThread(page, "move");
  await getButton(page, "drive").click();
  await expect(getRegion(page, "Notes")).toContainText("toll asks: Take the toll road?");
  await page.getByRole("searchbox").fill("bucket is");
  await expect(getThreadRows(page)).toHaveText([/backup/]);

  using writer = new ChatWriter(store);
  writer.appendSteps("live", 2, 16);
  await page.getByRole("searchbox").fill("live");
  await openThread(page, "live");
  writer.appendSteps("live", 1, 16);
  await expect(getSteps(page).getByRole("option")).toHaveCount(3);
});

test("prunes a store that --store opened, undoes it from the run's history, and frees undo data", async ({
  home,
  launch,
}) => {
  const store = copyFixtureStore("python", home);
  {
    using writer = new ChatWriter(store);
    writer.appendSteps("chat", 40, 4_096);
  }
  const [rows, { size }] = [dumpRows(store), fs.statSync(store)];
  const { page } = await launch({ args: [`--store=${store}`] });
  await openThread(page, "chat");
  await expect(getRegion(page, "Thread")).toContainText("40 steps");

  async function pruneToOneStep(): Promise<void> {
    await getButton(page, "Prune…").click();
    await page.getByLabel("keep the last").fill("1");
    await expect(page.getByRole("dialog")).toContainText("Removes 49 of 54 steps from 5 threads.");
    await expectAccessible(page);
    await getButton(page, "Prune").click();
    await expect(getRunBar(page)).toContainText(/Pruned 1 store.*free now.*held for undo/);
  }

  await pruneToOneStep();
  expect(fs.statSync(store).size).toBeLessThan(size / 5);
  await expect(getSteps(page).getByRole("option")).toHaveCount(1);
  await getButton(page, "Show in Timeline").click();
  await expect(getThreadRows(page)).toHaveText([/Pruned 1 store/]);
  await expectAccessible(page);
  await getRegion(page, "Files of the run").getByRole("button", { name: "Undo", exact: true }).click();
  await expect(getThreadRows(page)).toHaveText([/Put back 1 store/, /Pruned 1 store/]);
  await expect(getRunBar(page)).toContainText("Put back 1 store");
  expect(dumpRows(store)).toEqual(rows);

  await getButton(page, /^python\.db/).click();
  await pruneToOneStep();
  await page.evaluate('ballast.call("undo.free")');
  expect(fs.readdirSync(path.join(getBallastDirectory(home), "undo"))).toEqual([]);
});
