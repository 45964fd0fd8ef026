import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { writeSampleStore } from "../electron/core/app/samples/sample-store.ts";
import { copyFixtureStore } from "../electron/core/checkpoints/testing/langgraph-stores.ts";
import { expect, test } from "./support/fixtures.ts";
import { clickMenuItem, createEnvironment, PROJECT_ROOT, showScreen } from "./support/launch.ts";
import { getButton, getRunBar, getSessionRow, getSessionRows, getStripButton } from "./support/locators.ts";
import { setTitle, writeStore } from "./support/stores.ts";

function writeCustomStore(home, sessions) {
  const directory = path.join(home, "my transcripts");
  return { directory, files: writeSampleStore(directory, { agent: "pi", sessions, sessionBytes: [50_000, 60_000] }) };
}

test("the menu adds a directory, scans again, finds and changes screens", async ({ home, launch }) => {
  const { directory } = writeCustomStore(home, 2);
  const { app, page } = await launch();
  await expect(page.getByText("No sessions found")).toBeVisible();
  // Playwright cannot control the system dialog.
  await app.evaluate(({ dialog }, directory) => {
    dialog.showOpenDialog = async (_window, { defaultPath }) => {
      Object.assign(globalThis, { defaultPath });
      return { canceled: false, filePaths: [directory] };
    };
  }, directory);
  await clickMenuItem(app, "add-directory");
  await expect(getSessionRows(page)).toHaveCount(2);
  expect(await app.evaluate("globalThis.defaultPath")).toBe(home);

  writeStore(home, 1);
  await clickMenuItem(app, "rescan");
  await expect(getSessionRows(page)).toHaveCount(3);
  await clickMenuItem(app, "find");
  await expect(page.getByRole("searchbox")).toBeFocused();

  await clickMenuItem(app, "settings");
  await getButton(page, `Remove ${directory}`).click();
  await clickMenuItem(app, "sessions");
  await expect(getSessionRows(page)).toHaveCount(1);
});

test("a dropped directory is added, a store is opened, and another file is rejected", async ({ home, launch }) => {
  const { directory, files } = writeCustomStore(home, 2);
  const { page } = await launch();
  await expect(page.getByText("No sessions found")).toBeVisible();
  const devTools = await page.context().newCDPSession(page);
  async function dropFile(file) {
    const drag = { x: 300, y: 300, data: { items: [], files: [file], dragOperationsMask: 1 } };
    for (const type of ["dragEnter", "dragOver"]) await devTools.send("Input.dispatchDragEvent", { type, ...drag });
    await expect(page.getByText("Drop a directory to add it")).toBeVisible();
    await devTools.send("Input.dispatchDragEvent", { type: "drop", ...drag });
  }

  await dropFile(files[0]);
  await expect(page.getByRole("alert")).toContainText("is not a");
  await showScreen(page, "Settings");
  await expect(page.getByRole("alert")).toBeHidden();
  await showScreen(page, "Sessions");
  await dropFile(directory);
  await expect(getSessionRows(page)).toHaveCount(2);
  await showScreen(page, "Settings");
  await expect(page.getByText(directory, { exact: true })).toBeVisible();
  await dropFile(copyFixtureStore("python", home));
  await expect(page.getByRole("tree", { name: "Threads" })).toContainText("greeting");
});

test("a second `ballast` shows the open window, whose bounds persist", async ({ home, launch }) => {
  const bounds = { x: 40, y: 60, width: 1_010, height: 690 };
  const first = await launch();
  await expect(first.page.getByText("No sessions found")).toBeVisible();
  const callWindowMethod = async ({ app }, method, ...args) =>
    app.evaluate(
      ({ BrowserWindow }, [method, args]) => BrowserWindow.getAllWindows()[0][method](...args),
      [method, args],
    );
  await callWindowMethod(first, "hide");

  const second = spawn(process.execPath, [path.join(PROJECT_ROOT, "out/main/cli.cjs")], {
    env: createEnvironment(home),
  });
  expect(await once(second, "exit")).toEqual([0, null]);
  await expect.poll(() => callWindowMethod(first, "isVisible")).toBe(true);

  await callWindowMethod(first, "setBounds", bounds);
  await expect.poll(() => callWindowMethod(first, "getBounds")).toEqual(bounds);
  await first.app.close();
  const restarted = await launch();
  await expect.poll(() => callWindowMethod(restarted, "getBounds")).toEqual(bounds);
});

test("a run shows in the taskbar and in the log, which contains no transcript text", async ({ home, launch }) => {
  const files = writeStore(home, 3);
  for (const file of files) setTitle(file, "A private matter");
  const { app, page } = await launch();
  await app.evaluate(({ BrowserWindow, shell }) => {
    const observed = Object.assign(globalThis, { progressValues: [], opened: "" });
    BrowserWindow.getAllWindows()[0].setProgressBar = progress => observed.progressValues.push(progress);
    shell.openPath = async file => {
      observed.opened = file;
    };
  });
  await getStripButton(page).click();
  await expect(getRunBar(page)).toContainText("Stripped 3 sessions");
  const progressValues = await app.evaluate("globalThis.progressValues");
  expect(progressValues[0]).toBeGreaterThanOrEqual(0);
  expect(progressValues.at(-1)).toBe(-1);

  // The scan that follows the run must end before the files are removed.
  await expect(getSessionRow(page, "Stripped")).toHaveCount(3);
  for (const file of files) fs.rmSync(file);
  await getSessionRows(page).first().dblclick();
  await expect(page.getByText("This session cannot be read")).toBeVisible();

  await clickMenuItem(app, "log");
  const log = fs.readFileSync(await app.evaluate("globalThis.opened"), "utf8");
  expect(log).toMatch(/strip-\S+ completed .*"done":3/);
  expect(log).toContain("transcript.outline failed");
  expect(log).not.toMatch(/private matter|\.jsonl/);
});
