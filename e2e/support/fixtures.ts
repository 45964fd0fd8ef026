import fs from "node:fs";
import AxeBuilder from "@axe-core/playwright";
import { test as base, expect, type Page } from "@playwright/test";
import { type Ballast, createHome, launchBallast, setTheme } from "./launch.ts";

interface Fixtures {
  /** A scratch home directory. Write stores into it before `launch`. */
  home: string;
  /** Starts the app on that home, and waits for its initial scan. It may be called again after a quit or a kill. */
  launch: (options?: Parameters<typeof launchBallast>[1]) => Promise<Ballast>;
}

export const test = base.extend<Fixtures>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's dependencies from this pattern.
  home: async ({}, provide) => {
    const home = createHome();
    await provide(home);
    fs.rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  },
  launch: async ({ home }, provide) => {
    const launched: Ballast[] = [];
    await provide(async options => {
      const ballast = await launchBallast(home, options);
      launched.push(ballast);
      // Rows are sorted when the initial scan ends, so their positions are not stable before.
      await expect(ballast.page.locator(".screen").first()).toBeAttached();
      await expect(ballast.page.locator(".screen[aria-busy=true]")).toHaveCount(0);
      return ballast;
    });
    for (const { app } of launched) await app.close();
    expect(launched.flatMap(({ pageErrors }) => pageErrors)).toEqual([]);
  },
});

/** Runs axe on what is shown, in both themes. */
export async function expectAccessible(page: Page): Promise<void> {
  for (const theme of ["light", "dark"] as const) {
    await setTheme(page, theme);
    // Preloading would fetch the style sheets, which the content policy forbids.
    const { violations } = await new AxeBuilder({ page }).options({ preload: false }).setLegacyMode().analyze();
    const found = violations.flatMap(({ id, nodes }) =>
      nodes.map(node => `${id}: ${node.html} ${node.failureSummary}`),
    );
    expect(found, `axe in the ${theme} theme`).toEqual([]);
  }
}

export { expect };
