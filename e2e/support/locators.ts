import type { Locator, Page } from "@playwright/test";

export const getButton = (scope: Page | Locator, name: string | RegExp) =>
  scope.getByRole("button", { name, exact: true });
export const getRegion = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
export const getStripButton = (page: Page) => getButton(page, /^Strip [\d,]+ sessions? · /);
export const getCleanupButton = (page: Page) => page.getByRole("main").getByRole("button", { name: /^Free up \d/ });
export const getRunBar = (page: Page) => getRegion(page, "Run");
export const getSessionRows = (page: Page) => page.getByRole("treegrid", { name: "Sessions" }).locator("[aria-level]");
export const getSessionRow = (page: Page, text: string) => getSessionRows(page).filter({ hasText: text });
export const getThreadRows = (page: Page) => page.getByRole("tree", { name: "Threads" }).getByRole("treeitem");
