import fs from "node:fs";
import path from "node:path";
import type { Locator, Page } from "@playwright/test";
import {
  createCheckpoint,
  createRange,
  createRawRecord,
  createRawThread,
} from "../electron/core/checkpoints/testing/fixtures.ts";
import { RECORDS_KEY, RedisServer } from "../electron/core/checkpoints/testing/redis-server.ts";
import { test as base, expect, expectAccessible } from "./support/fixtures.ts";
import { getBallastDirectory, resizeWindow, showScreen } from "./support/launch.ts";
import { getButton, getThreadRows } from "./support/locators.ts";

const PASSWORD = "open-sesame";

const test = base.extend<{ redis: RedisServer }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's dependencies from this pattern.
  redis: async ({}, provide) => {
    const redis = await RedisServer.start({ password: PASSWORD });
    await provide(redis);
    await redis.dispose();
  },
});

const interrupt = { reason: "Ship <b>3</b> crates?", node: "confirm", step: 3, index: 0, requestedAt: "" };
const order = [
  createCheckpoint("order-9", 0, { state: { crates: 1, notes: [] }, next: ["price"] }),
  createCheckpoint("order-9", 1, {
    state: { crates: 3, notes: [] },
    next: ["check"],
    version: 2,
    id: "order-9:1",
    extra: "kept",
  }),
  createCheckpoint("order-9", 2, {
    state: { crates: 3, notes: ["heavy"] },
    next: ["confirm"],
    status: "awaiting_input",
    interrupt,
  }),
];

const getThreadRow = (page: Page, name: string): Locator =>
  getThreadRows(page).filter({ has: page.getByText(name, { exact: true }) });
const getSteps = (page: Page): Locator => page.getByRole("listbox", { name: "Steps" }).getByRole("option");
const getValueRows = (page: Page, name: string): Locator => page.getByRole("tree", { name }).getByRole("treeitem");

async function connectRedis(page: Page, redis: RedisServer): Promise<void> {
  await showScreen(page, "Timeline");
  await getButton(page, "Connect to Redis…").click();
  await page.getByLabel("Address").fill(redis.url.replace("//", `//:${PASSWORD}@`));
  await getButton(page, "Connect").click();
  await expect(page.getByRole("dialog")).toBeHidden();
}

test("opens, diffs and forks a thread written into Redis as raw records", async ({ launch, redis }) => {
  const others = { invalid: "{not json", mail: createRawRecord("mail", { sent: true }) };
  await redis.client.hset(RECORDS_KEY, { ...createRawThread(order), ...others });
  const { page } = await launch();
  await connectRedis(page, redis);
  await expect(getThreadRows(page)).toHaveText([/order-9/, /invalid/]);
  await expect(page.getByText("confirm asks: Ship <b>3</b> crates?")).toBeVisible();
  await expectAccessible(page);

  await page.getByRole("listbox", { name: "Steps" }).focus();
  await page.keyboard.press("Home");
  await expect(getValueRows(page, "State").first()).toContainText("crates1");
  await page.keyboard.press("Shift+End");
  await expect(getValueRows(page, "Changes")).toHaveText(["~crates1→3", "~notes", '+0"heavy"']);
  await expectAccessible(page);

  await getButton(page, "Fork…").click();
  const dialog = page.getByRole("dialog");
  await expect(getButton(dialog, "Fork")).toBeDisabled();
  await expectAccessible(page);
  await getButton(dialog, "Allow changes").click();
  await dialog.getByLabel("New thread").fill("mail");
  await getButton(dialog, "Fork").click();
  await expect(dialog.getByRole("alert")).toContainText("a job that shares the store");
  await dialog.getByLabel("New thread").fill("retry");
  await page.keyboard.press("Enter");
  await expect(page.getByText("forked from order-9 at step 2")).toBeVisible();

  const stored = await redis.client.hgetall(RECORDS_KEY);
  const renamed = { threadId: "retry", metadata: { forkedFrom: { threadId: "order-9", step: 2 } } };
  expect(JSON.parse(stored["retry#1"]).result).toEqual({ ...order[1], ...renamed, id: "retry:1" });
  expect(JSON.parse(stored["retry#2"]).result).toEqual({ ...order[2], ...renamed });
  expect(stored).toMatchObject({ ...createRawThread(order), ...others });

  // The fork is inserted above the other rows.
  await expect(getThreadRow(page, "retry")).toBeVisible();
  await getThreadRow(page, "invalid").click();
  await expect(page.getByText("{not json")).toBeVisible();
  await getButton(page, "Delete…").click();
  await getButton(dialog, "Delete").click();
  await expect.poll(() => redis.client.hexists(RECORDS_KEY, "invalid")).toBe(0);
});

test("polls a live thread across a restart of Redis", async ({ launch, redis }) => {
  await redis.client.hset(RECORDS_KEY, createRawThread(order.slice(0, 2)));
  const { page } = await launch();
  await connectRedis(page, redis);
  await expect(getSteps(page)).toHaveCount(2);
  await redis.client.hset(RECORDS_KEY, createRawThread(order));
  await expect(page.getByRole("heading", { name: "Step 2" })).toBeVisible();

  await redis.stop();
  await expect(page.getByRole("alert").first()).toContainText("refused the connection");
  await expect(getSteps(page)).toHaveCount(3);
  // A step that cannot be fetched must not be shown with the state of another.
  await page.getByRole("listbox", { name: "Steps" }).press("Home");
  await expect(page.getByText("This step cannot be read")).toBeVisible();
  await redis.start();
  await expect(getValueRows(page, "State").first()).toContainText("crates1");
  await getButton(page, "Latest").click();
  await expect(page.getByText("confirm asks:")).toBeVisible();
  await expect(page.getByRole("alert")).toHaveCount(0);

  await page.getByRole("radiogroup", { name: "Show" }).getByText("Changes").click();
  await expect(getValueRows(page, "Changes")).toHaveText(["~notes", '+0"heavy"']);
  await getButton(page, "Fork…").click();
  await getButton(page, "Allow changes").click();
  await getButton(page, "Fork").click();
  await expect(getThreadRow(page, "order-9-fork")).toBeVisible();
});

test("tests a connection, and keeps its password out of the page and the files", async ({ launch, redis, home }) => {
  const { app, page } = await launch();
  await showScreen(page, "Settings");
  await page.getByRole("radiogroup", { name: "Checkpointer" }).getByText("Redis").click();
  await page.getByLabel("Address").fill(redis.url);
  await page.getByLabel("Password").fill("wrong");
  await getButton(page, "Test connection").click();
  await expect(page.getByRole("alert")).toContainText("refused the user name or password");
  await page.getByLabel("Address").fill(redis.url.replace("//", `//:${PASSWORD}@`));
  await getButton(page, "Use this Redis").click();
  await expect(page.getByText("Saved. Connected")).toBeVisible();
  await expect(page.getByLabel("Address")).toHaveValue(redis.url);
  await expect(page.getByText("held only until Ballast quits")).toBeVisible();
  await expectAccessible(page);
  await app.close();

  for (const name of fs.readdirSync(getBallastDirectory(home), { recursive: true, encoding: "utf8" })) {
    const file = path.join(getBallastDirectory(home), name);
    if (fs.lstatSync(file).isFile()) expect(fs.readFileSync(file).includes(PASSWORD), name).toBe(false);
  }
  const restarted = await launch();
  await showScreen(restarted.page, "Timeline");
  await expect(restarted.page.getByRole("alert")).toContainText("needs a password");
  await expectAccessible(restarted.page);
  await getButton(restarted.page, "Enter the password…").click();
  await restarted.page.getByLabel("Password").fill(PASSWORD);
  await getButton(restarted.page, "Use this Redis").click();
  await expect(restarted.page.getByText("Saved. Connected")).toBeVisible();
});

test("rewinds, trims, exports, deletes and imports", async ({ launch, redis, home }) => {
  for (const id of ["a", "b"])
    await redis.client.hset(RECORDS_KEY, createRawThread(createRange(14).map(step => createCheckpoint(id, step))));
  const readSteps = async (id: string) => JSON.parse((await redis.client.hget(RECORDS_KEY, id)) ?? "").result.steps;
  const { app, page } = await launch();
  await app.evaluate(
    ({ dialog }, filePath) => {
      Object.assign(dialog, {
        showSaveDialog: async () => ({ filePath }),
        showOpenDialog: async () => ({ filePaths: [filePath] }),
      });
    },
    path.join(home, "threads.json"),
  );
  await connectRedis(page, redis);
  const dialog = page.getByRole("dialog");

  await page.getByRole("option", { name: /^Step 11,/ }).click();
  await getButton(page, "Rewind…").click();
  await expect(dialog).toContainText("Skipped as read-only: 1 thread");
  await getButton(dialog, "Allow changes").click();
  await expect(dialog).toContainText(/This removes 2 steps \(\d+ B\)/);
  await expectAccessible(page);
  await getButton(dialog, "Rewind").click();
  await expect.poll(() => readSteps("a")).toEqual(createRange(12));
  await expect(dialog).toBeHidden();

  await page.getByRole("tree", { name: "Threads" }).press("ControlOrMeta+a");
  await getButton(page, "Keep the last steps…").click();
  await dialog.getByLabel("Keep the last").fill("2");
  await expect(dialog).toContainText("This removes 22 steps");
  await getButton(dialog, "Trim").click();
  await expect(page.getByText("Trimmed 2 threads.")).toBeVisible();

  await getButton(page, "Export…").click();
  await expect(page.getByText("Exported 2 threads.")).toBeVisible();
  await redis.stop();
  await page.getByRole("tree", { name: "Threads" }).press("Delete");
  await expect(dialog.getByRole("alert")).toContainText("the connection");
  await redis.start();
  await getButton(dialog, "Delete").click();
  await expect(page.getByText("No threads yet")).toBeVisible();
  expect(await redis.client.hlen(RECORDS_KEY)).toBe(0);

  await getButton(page, "Make read-only").click();
  await expect(getButton(page, "Make writable")).toBeVisible();
  await getButton(page, "Import…").click();
  await getButton(dialog, "Allow changes").click();
  await getButton(dialog, "Choose a file…").click();
  await expect(getThreadRow(page, "b")).toBeVisible();
  expect([await readSteps("a"), await readSteps("b")]).toEqual([
    [10, 11],
    [12, 13],
  ]);
});

test("sample threads show a fan-out, subgraphs, a failure and a run in a narrow window", async ({ launch }) => {
  const ballast = await launch();
  const { page } = ballast;
  await resizeWindow(ballast, 900, 640);
  await showScreen(page, "Timeline");
  await expect(page.getByText("No runs yet")).toBeVisible();
  await expectAccessible(page);
  await getButton(page, "Try with sample data").click();

  // The rows move while the samples are written.
  await expect(page.getByText(/^5 threads · \d/)).toBeVisible();
  await getThreadRow(page, "tidal-power-brief").click();
  await page.getByRole("listbox", { name: "Steps" }).press("Home");
  await expect(page.getByRole("option", { name: /^Step 2, search ×3/ })).toBeVisible();
  await page.keyboard.press("ArrowRight");
  await getButton(page, "search#2.1").click();
  await expect(getThreadRow(page, "search#2.1")).toHaveAttribute("aria-selected", "true");
  await expect(getThreadRow(page, "search#2.1")).toHaveAttribute("aria-level", "2");

  await page.getByRole("searchbox").fill("not a date");
  await expect(getThreadRows(page)).toHaveText([/invoice-import/]);
  await page.getByRole("searchbox").clear();
  await page.getByRole("button", { name: "Status" }).click();
  await page.getByRole("option", { name: "Failed" }).click();
  await expect(getThreadRows(page)).toHaveCount(1);
  await getThreadRow(page, "invoice-import").click();
  await expect(page.getByRole("alert")).toContainText("SchemaError");
  await expectAccessible(page);

  await showScreen(page, "Sessions");
  await page.getByRole("button", { name: /^Strip \d+ sessions/ }).click();
  await getButton(page, "Show in Timeline").click();
  await expect(page.getByRole("option", { name: /^Step \d+, done, Completed/ })).toHaveAttribute(
    "aria-selected",
    "true",
  );
  await page.getByRole("listbox", { name: "Steps" }).press("ArrowLeft");
  await expect(page.getByRole("listbox", { name: "Files" }).getByRole("option").first()).toContainText("Stripped");
  await expectAccessible(page);
});
