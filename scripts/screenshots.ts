// Generates docs/images from the app on its sample data, and the app's icon from its logo.
import fs from "node:fs";
import path from "node:path";
import type { Page } from "@playwright/test";
import { createHome, launchBallast, PROJECT_ROOT, resizeWindow, setTheme, showScreen } from "../e2e/support/launch.ts";
import { getButton, getCleanupButton, getSessionRows } from "../e2e/support/locators.ts";

const SAMPLES_TIMEOUT_MS = 90_000;
const ANIMATION_DELAY_MS = 400;

async function captureScreenshot(page: Page, name: string): Promise<void> {
  await page.mouse.move(600, 0);
  await page.waitForTimeout(ANIMATION_DELAY_MS);
  await page.screenshot({ path: path.join(PROJECT_ROOT, "docs", "images", `${name}.png`) });
}

async function drawIcon(page: Page): Promise<void> {
  // With the margin that macOS expects around an icon.
  const png = await page.evaluate<string>(`{
    const canvas = Object.assign(document.createElement("canvas"), { width: 512, height: 512 });
    canvas.getContext("2d").drawImage(document.querySelector("header img"), 50, 50, 412, 412);
    canvas.toDataURL().split(",")[1];
  }`);
  fs.writeFileSync(path.join(PROJECT_ROOT, "renderer", "public", "icon.png"), png, "base64");
}

const home = createHome();
const ballast = await launchBallast(home, { args: ["--disable-lcd-text"] });
const { page } = ballast;
try {
  await resizeWindow(ballast, 1280, 800);
  await setTheme(page, "light");
  await page.getByRole("button", { name: "Try with sample data" }).click();
  await page.getByText("With Ballast's").waitFor({ timeout: SAMPLES_TIMEOUT_MS });
  await drawIcon(page);
  await getSessionRows(page)
    .filter({ has: page.getByText("omp", { exact: true }) })
    .first()
    .click();
  await captureScreenshot(page, "sessions");

  await setTheme(page, "dark");
  await getButton(page, "Open").click();
  await page.getByText("Bytes", { exact: true }).click();
  await page.getByRole("deletion").first().waitFor();
  await captureScreenshot(page, "transcript");

  await setTheme(page, "light");
  await showScreen(page, "Sessions");
  await page.keyboard.press("Escape");
  await getCleanupButton(page).click();
  await captureScreenshot(page, "plan");

  await page
    .getByRole("dialog")
    .getByRole("button", { name: /^Free up/ })
    .click();
  await setTheme(page, "dark");
  await getButton(page, "Nothing to free up").waitFor({ timeout: SAMPLES_TIMEOUT_MS });
  await getButton(page, "Undo clean-up").waitFor();
  await captureScreenshot(page, "result");
} finally {
  await ballast.app.close();
  fs.rmSync(home, { recursive: true, force: true });
}
