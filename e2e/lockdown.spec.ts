import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { writeSampleStore } from "../electron/core/app/samples/sample-store.ts";
import { hashText } from "../electron/core/sessions/session.ts";
import { getFingerprint } from "../electron/testing/cli.ts";
import { expect, test } from "./support/fixtures.ts";
import { PROJECT_ROOT, showScreen } from "./support/launch.ts";
import { getRunBar, getSessionRows, getStripButton } from "./support/locators.ts";
import { writeStore } from "./support/stores.ts";

const callMain = (page, name, request) =>
  page.evaluate(([name, request]) => ballast.call(name, request), [name, request]);

test("markup in a title is rendered as text", async ({ home, launch }) => {
  const markup = `Fix <img src=x onerror="document.title='ran'"><b>bold</b>`;
  const [file] = writeStore(home, 1);
  const content = fs.readFileSync(file, "utf8");
  // The title is also the first prompt.
  fs.writeFileSync(file, content.replaceAll(/"title":("[^"]+")/.exec(content)[1], JSON.stringify(markup)));
  const { page } = await launch();
  await expect(getSessionRows(page)).toContainText(markup);
  await getSessionRows(page).dblclick();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(markup);
  await expect(page.getByRole("region", { name: "Conversation" })).toContainText(markup);
  await expect(page.locator("main img, main b")).toHaveCount(0);
  await expect(page).toHaveTitle("Ballast");
});

test("the page has no Node, runs no inline script, and reaches no server", async ({ launch }) => {
  let connections = 0;
  const server = http.createServer((_request, response) => response.end()).listen(0, "127.0.0.1");
  server.on("connection", () => connections++).unref();
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}/`;
  const { app, page, pageErrors } = await launch();
  await expect(page.getByText("No sessions found")).toBeVisible();

  const observed = await page.evaluate(async url => {
    document.head.append(Object.assign(document.createElement("script"), { text: "window.inlineRan = true" }));
    return {
      node: ["require", "process", "Buffer", "module"].filter(name => name in window),
      bridge: Object.keys(ballast),
      inlineRan: "inlineRan" in window,
      fetched: await fetch(url, { mode: "no-cors" }).then(Boolean, () => false),
      popUp: window.open(url),
      notifications: await Notification.requestPermission(),
    };
  }, url);
  expect(observed).toEqual({
    node: [],
    bridge: ["call", "on"],
    inlineRan: false,
    fetched: false,
    popUp: null,
    notifications: "denied",
  });

  const afterNavigation = await app.evaluate(async ({ BrowserWindow, net }, url) => {
    const { webContents } = BrowserWindow.getAllWindows()[0];
    const navigation = new Promise(resolve => webContents.once("will-frame-navigate", resolve));
    await webContents.executeJavaScript(`location.href = ${JSON.stringify(url)}`);
    return {
      refused: (await navigation).defaultPrevented,
      url: webContents.getURL(),
      windows: BrowserWindow.getAllWindows().length,
      sandboxed: webContents.getLastWebPreferences().sandbox,
      chromiumFetched: await net.fetch(url).then(Boolean, () => false),
    };
  }, url);
  expect(afterNavigation).toEqual({
    refused: true,
    url: "ballast://app/index.html",
    windows: 1,
    sandboxed: true,
    chromiumFetched: false,
  });
  expect(connections).toBe(0);
  // Console messages arrive asynchronously and in order, so the marker is the last.
  await page.evaluate(() => console.error("marker"));
  await expect.poll(() => pageErrors.at(-1)).toBe("marker");
  expect(pageErrors.splice(0).join()).toContain("Content Security Policy");
  server.close();
});

test("the page's protocol serves no file outside its directory", async ({ home, launch }) => {
  const outsideFile = path.join(home, "outside.html");
  fs.writeFileSync(outsideFile, "<p>Private</p>");
  const { app } = await launch();
  // URL normalization preserves encoded separators, so only the handler's own check can reject the path.
  const getStatus = file =>
    app.evaluate(async ({ net }, url) => (await net.fetch(url)).status, `ballast://app/${encodeURIComponent(file)}`);
  const insideThePage = await getStatus("assets/../index.html");
  const outsideThePage = await getStatus(path.relative(path.join(PROJECT_ROOT, "out/renderer"), outsideFile));
  expect({ insideThePage, outsideThePage }).toEqual({ insideThePage: 200, outsideThePage: 404 });
});

test("Chromium makes no network request during a whole session", async ({ home, launch }) => {
  writeStore(home, 2);
  const netLog = path.join(home, "net-log.json");
  const { app, page } = await launch({ args: [`--log-net-log=${netLog}`] });
  await getStripButton(page).click();
  await expect(getRunBar(page)).toContainText("Stripped");
  await page.getByRole("searchbox").pressSequentially("mispeled wrods ");
  await showScreen(page, "Timeline");
  await showScreen(page, "Settings");
  await app.close();
  const log = fs.readFileSync(netLog, "utf8");
  expect(log).toContain('"events"');
  expect(log.slice(log.indexOf('"events"')).match(/"(url|host)":"[^"]*"/g)).toBeNull();
});

test("malformed calls are refused, and none reaches a file outside the configured directories", async ({
  home,
  launch,
}) => {
  writeStore(home, 1);
  const outsideDirectory = path.join(home, "elsewhere");
  const [outside] = writeSampleStore(outsideDirectory, { sessions: 1, sessionBytes: [150_000, 150_000] });
  const originalFingerprint = getFingerprint(outside);
  const { page } = await launch();
  await expect(getStripButton(page)).toBeEnabled();

  const malformed = [
    ["no.such.call", undefined],
    ["constructor", undefined],
    [{ name: "settings.get" }, undefined],
    ["ballast:drop", [outsideDirectory]],
    ["directories.pick", outsideDirectory],
    ["settings.update", { directories: [outsideDirectory] }],
    ["settings.update", { idleDays: -1 }],
    ["runs.start", null],
    ["runs.start", { kind: "strip", ids: [outside] }],
    ["runs.start", { kind: "strip", directories: [outsideDirectory] }],
    ["runs.get", { id: "../../elsewhere" }],
    ["transcript.outline", { id: outside }],
    ["transcript.openLink", { url: "file:///" }],
    ["sessions.reveal", { path: outside }],
  ];
  for (const [name, request] of malformed) {
    expect(await callMain(page, name, request), JSON.stringify([name, request])).toEqual({
      error: expect.stringMatching(/^Refused/),
    });
  }

  // The file's id is well formed, but matches no scanned session.
  const id = hashText(outside);
  const unlisted = [
    ...["strip", "archive", "restore", "undo"].map(kind => ["runs.start", { kind, ids: [id] }]),
    ["transcript.outline", { id }],
    ["transcript.preview", { id, line: 0 }],
    ["sessions.reveal", { id }],
  ];
  for (const [name, request] of unlisted) {
    expect(await callMain(page, name, request)).toEqual({ error: "That session is no longer in the list." });
  }

  await page.evaluate(directory => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(Object.assign(new File([], directory), { path: directory }));
    window.dispatchEvent(new DragEvent("drop", { dataTransfer }));
  }, outsideDirectory);
  await getStripButton(page).click();
  await expect(getRunBar(page)).toContainText("Stripped 1 session");
  expect((await callMain(page, "settings.get", undefined)).value.directories).toEqual([]);
  expect(getFingerprint(outside)).toBe(originalFingerprint);
});
