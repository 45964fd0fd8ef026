import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import path from "node:path";

/** With `store`, the app shows that file on the Timeline. */
export async function openApp(store?: string): Promise<void> {
  if (process.platform === "linux" && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) {
    throw new Error("There is no display to open the app on. `ballast --help` lists the commands that need none.");
  }
  const require = createRequire(import.meta.url);
  // Under Node, this package exports the path of Electron's program, and downloads it on first use.
  const electron: string = require("electron");
  const packageRoot = path.resolve(require.resolve("#worker"), "../../..");
  // Chromium refuses to start as root with its sandbox on.
  const flags = process.getuid?.() === 0 ? ["--no-sandbox"] : [];
  if (store) flags.push(`--store=${path.resolve(store)}`);
  // Editors built on Electron pass this to their terminals, where it would make the app start as plain Node.
  // A schedule that is turned on in the window runs the command line with BALLAST_NODE.
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: undefined, BALLAST_NODE: process.execPath };
  const app = spawn(electron, [packageRoot, ...flags], { stdio: "inherit", env });
  for (const signal of ["SIGINT", "SIGTERM"] as const) process.on(signal, () => app.kill(signal));
  const [code] = await once(app, "exit");
  process.exitCode = code ?? 1;
}
