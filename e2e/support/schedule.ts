import { expect, type Page } from "@playwright/test";
import { getCleanupButton, getRunBar } from "./locators.ts";

export async function freeUpSpace(page: Page): Promise<void> {
  await getCleanupButton(page).click();
  await page
    .getByRole("dialog")
    .getByRole("button", { name: /^Free up/ })
    .click();
  await expect(getRunBar(page)).toContainText(/Cleaned up|Freed/);
}

export const readScheduledCommand = (page: Page): Promise<string[]> =>
  page.evaluate(`ballast.call("schedule.get").then(reply => reply.value.command)`);
