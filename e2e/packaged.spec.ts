import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { chromium } from "@playwright/test";
import { build } from "electron-builder";
import { installFakeSchedulers } from "../electron/testing/fake-schedulers.ts";
import { countZstdFiles, writeFourAgentHome } from "../electron/testing/four-agents.ts";
import config from "../electron-builder.config.mjs";
import { expect, test } from "./support/fixtures.ts";
import { createEnvironment, PROJECT_ROOT, showScreen } from "./support/launch.ts";
import { getButton } from "./support/locators.ts";
import { freeUpSpace } from "./support/schedule.ts";

const PROGRAMS = { linux: "ballast", darwin: "Ballast.app/Contents/MacOS/Ballast", win32: "Ballast.exe" };

/** Outside the checkout, so that nothing missing from the package can be found in `node_modules`. */
async function packageApp(output: string) {
  await build({ projectDir: PROJECT_ROOT, dir: true, config: { ...config, directories: { output } } });
  return fs
    .readdirSync(output)
    .map(directory => path.join(output, directory, PROGRAMS[process.platform]))
    .find(fs.existsSync);
}

test("the packaged app, with its fuses set, cleans a four-agent home from its window and on a schedule", async ({
  home,
}) => {
  test.slow();
  writeFourAgentHome(home);
  const fakes = installFakeSchedulers(home, ["crontab"]);
  const program = await packageApp(path.join(home, "my apps"));

  // The fuses disable the inspector that Playwright's launcher needs, so the test attaches to the page only.
  // Were they not set, this variable would start plain Node and no window.
  const env = { ...createEnvironment(home), PATH: fakes.directory, ELECTRON_RUN_AS_NODE: "1" };
  const app = spawn(program, ["--remote-debugging-port=0", "--no-sandbox"], { env });
  const exited = once(app, "exit");
  try {
    let stderr = "";
    app.stderr.on("data", text => {
      stderr += text;
    });
    await expect.poll(() => stderr).toMatch(/ws:\/\/\S+\s/);
    const [context] = (await chromium.connectOverCDP(/ws:\/\/\S+/.exec(stderr)[0])).contexts();
    const page = context.pages()[0] ?? (await context.waitForEvent("page"));

    await freeUpSpace(page);
    expect(countZstdFiles(home)).not.toContain(0);
    await getButton(page, "Clean up weekly").click();
    await expect(getButton(page, "Clean up weekly")).toBeHidden();

    // With no display and no variables, while the window is open.
    const counts = countZstdFiles(home);
    writeFourAgentHome(home, { seed: 3 });
    const cronCommand = fs.readFileSync(fakes.getStatePath("crontab"), "utf8").replace("0 * * * * ", "");
    expect(cronCommand).toContain(program);
    execFileSync("/bin/sh", ["-c", cronCommand], { env: {}, cwd: "/" });
    expect(countZstdFiles(home).map((count, index) => count > counts[index])).toEqual([true, true, true, true]);
    await showScreen(page, "Settings");
    await expect(page.getByRole("region", { name: "Schedule" })).toContainText(/Freed .* from \d+ sessions/);
    await page.getByRole("region", { name: "Schedule" }).getByRole("button", { name: "Show in Timeline" }).click();
    await expect(page.getByRole("heading", { name: "Clean-up" })).toBeVisible();
    expect(stderr).not.toContain("ExperimentalWarning");
  } finally {
    app.kill();
    await exited;
  }
});
