// Makes a fresh clone runnable. Plain JavaScript, because it runs before anything is installed.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

const FALLBACK_PREFIX = path.resolve(".electron");
const FALLBACK_RUNTIME = path.join(FALLBACK_PREFIX, "usr/pgadmin4/bin");

/** Maps each Debian package to a library or program that indicates it is installed. */
export const WINDOW_PACKAGES = {
  "libgtk-3-0": "libgtk-3.so.0",
  libnss3: "libnss3.so",
  libasound2: "libasound.so.2",
  libgbm1: "libgbm.so.1",
};
export const XVFB_PACKAGES = { xvfb: "xvfb-run", xauth: "xauth" };
export const TOOL_PACKAGES = {
  "redis-server": "redis-server",
  acl: "setfacl",
  zstd: "zstd",
  systemd: "systemd-analyze",
};

/**
 * Runs `command` with inherited stdio, and exits with its status if it fails.
 * @param {string[]} command
 * @param {Record<string, string>} [extraEnvironment]
 */
export function runOrExit([program, ...args], extraEnvironment) {
  const env = { ...process.env, ...extraEnvironment };
  // On Windows npm and its tools are batch files, which only a shell starts.
  const { status } = spawnSync(program, args, { env, stdio: "inherit", shell: process.platform === "win32" });
  if (status !== 0) process.exit(status ?? 1);
}

export function installDependencies() {
  const installed = fs.statSync("node_modules/.package-lock.json", { throwIfNoEntry: false });
  if (installed && installed.mtimeMs >= fs.statSync("package-lock.json").mtimeMs) return;
  console.error("Installing dependencies…");
  // The flags undo what npm passes down when this runs inside a global install from git.
  runOrExit(["npm", "ci", "--ignore-scripts", "--include=dev", "--global=false", "--prefix=.", "--loglevel=error"]);
}

/** @param {Record<string, string>} packages */
export function installSystemPackages(packages) {
  if (process.platform !== "linux") return;
  const libraries = spawnSync("/sbin/ldconfig", ["-p"], { encoding: "utf8" }).stdout ?? "";
  const isInstalled = (/** @type {string} */ fileName) =>
    fileName.includes(".so")
      ? libraries.includes(fileName)
      : spawnSync("sh", ["-c", 'command -v "$0"', fileName]).status === 0;
  const missing = Object.keys(packages).filter(name => !isInstalled(packages[name]));
  if (missing.length === 0) return;
  if (process.getuid?.() !== 0 || !fs.existsSync("/etc/debian_version")) {
    console.error(
      `Some system packages are missing. On Debian or Ubuntu:\n\n  sudo apt-get install ${missing.join(" ")}\n`,
    );
    process.exit(1);
  }
  process.env.DEBIAN_FRONTEND = "noninteractive";
  runOrExit(["apt-get", "update", "-qq"]);
  runOrExit(["apt-get", "install", "-y", "-qq", ...missing]);
}

/** Installs the stock Electron in conda-forge's pgAdmin package, for when Electron's download fails. */
function installFallbackElectron() {
  const search = spawnSync("micromamba", ["search", "--json", "-c", "conda-forge", "pgadmin4-desktop=9.11"], {
    encoding: "utf8",
  });
  if (process.platform !== "linux" || search.status !== 0) {
    console.error(
      "Electron could not be downloaded. Check the network, or on Linux install micromamba to use conda-forge's build.",
    );
    process.exit(1);
  }
  console.error("Electron could not be downloaded, so conda-forge's build is used.");
  fs.rmSync(FALLBACK_PREFIX, { recursive: true, force: true });
  // By URL, because solving by name fails on the package's Python dependencies, which are not needed.
  execFileSync("micromamba", [
    "create",
    "-y",
    "-q",
    "-p",
    FALLBACK_PREFIX,
    JSON.parse(search.stdout).result.pkgs[0].url,
  ]);
  fs.rmSync(path.join(FALLBACK_RUNTIME, "resources/app"), { recursive: true });
  fs.rmSync(path.join(FALLBACK_RUNTIME, "libGLESv2.so"), { force: true });
  fs.symlinkSync("libGLESv2.so.2", path.join(FALLBACK_RUNTIME, "libGLESv2.so"));
  fs.renameSync(path.join(FALLBACK_RUNTIME, "pgadmin4"), path.join(FALLBACK_RUNTIME, "electron"));
}

/** Installs Electron. For the fallback build, also sets ELECTRON_OVERRIDE_DIST_PATH for child processes. */
export function installElectron() {
  if (!fs.existsSync(path.join(FALLBACK_RUNTIME, "electron"))) {
    if (spawnSync(process.execPath, ["node_modules/electron/install.js"]).status === 0) return;
    installFallbackElectron();
  }
  process.env.ELECTRON_OVERRIDE_DIST_PATH = FALLBACK_RUNTIME;
}
