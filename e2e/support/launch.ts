import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { _electron, type ElectronApplication, expect, type Page } from "@playwright/test";

export const PROJECT_ROOT = path.resolve(import.meta.dirname, "../..");

export interface Ballast {
  app: ElectronApplication;
  page: Page;
  /** Errors that the page threw or logged, including Content Security Policy violations. */
  pageErrors: string[];
}

export const createHome = (): string => fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "ballast-e2e-")));
export const getOmpDirectory = (home: string): string => path.join(home, ".omp", "agent");
export const getBallastDirectory = (home: string): string => path.join(home, "ballast");

/** An environment from which no real agent, agent directory, setting or keychain can be reached. */
export function createEnvironment(home: string): Record<string, string> {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(PI_|CODEX_|XDG_(?!RUNTIME)|BALLAST_|ELECTRON_RUN_AS_NODE)/.test(name),
  );
  fs.mkdirSync(path.join(home, "proc"), { recursive: true });
  return {
    ...Object.fromEntries(inherited),
    BALLAST_PROC_DIRECTORY: path.join(home, "proc"),
    HOME: home,
    USERPROFILE: home,
    BALLAST_HOME: getBallastDirectory(home),
    BALLAST_KEYCHAIN: "off",
  };
}

/** Starts the built app in real Electron, or the packaged app if `executablePath` is given. */
export async function launchBallast(
  home: string,
  { executablePath, args = [], variables }: { executablePath?: string; args?: string[]; variables?: object } = {},
): Promise<Ballast> {
  const app = await _electron.launch({
    executablePath,
    args: [...(executablePath ? [] : [PROJECT_ROOT]), ...args],
    env: { ...createEnvironment(home), ...variables },
    // Otherwise Playwright forces the light theme.
    colorScheme: null,
  });
  const page = await app.firstWindow();
  const pageErrors: string[] = [];
  page.on("pageerror", error => pageErrors.push(error.message));
  page.on("console", message => message.type() === "error" && pageErrors.push(message.text()));
  return { app, page, pageErrors };
}

export async function resizeWindow({ app, page }: Ballast, width: number, height: number): Promise<void> {
  await app.evaluate(
    ({ BrowserWindow }, [width, height]) => BrowserWindow.getAllWindows()[0].setContentSize(width, height),
    [width, height],
  );
  // `waitForFunction` would need `eval`, which the content policy forbids.
  await expect.poll(() => page.evaluate("innerWidth")).toBe(width);
}

export async function setTheme(page: Page, theme: "light" | "dark"): Promise<void> {
  await page.evaluate(`ballast.call("settings.update", { theme: "${theme}" })`);
  await expect.poll(() => page.evaluate(`matchMedia("(prefers-color-scheme: ${theme})").matches`)).toBe(true);
}

export const showScreen = (page: Page, name: "Sessions" | "Timeline" | "Settings"): Promise<void> =>
  page.getByRole("navigation", { name: "Screens" }).getByRole("button", { name }).click();

export const clickMenuItem = (app: ElectronApplication, id: string): Promise<void> =>
  app.evaluate(({ Menu }, id) => Menu.getApplicationMenu()?.getMenuItemById(id)?.click(), id);
