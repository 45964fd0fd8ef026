// The npm scripts that set themselves up first, so that each works on a fresh clone.
import path from "node:path";
import {
  installDependencies,
  installElectron,
  installSystemPackages,
  runOrExit,
  TOOL_PACKAGES,
  WINDOW_PACKAGES,
  XVFB_PACKAGES,
} from "./setup.mjs";

const [task, ...args] = process.argv.slice(2);
const hasDisplay = process.platform !== "linux" || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);
const TEST_PACKAGES = { ...WINDOW_PACKAGES, ...TOOL_PACKAGES, ...(hasDisplay ? {} : XVFB_PACKAGES) };

// Tools are resolved through PATH: npx uses the wrong directory during a global install from git.
process.env.PATH = [path.resolve("node_modules/.bin"), process.env.PATH].join(path.delimiter);

function build() {
  runOrExit(["electron-vite", "build", "--logLevel", "warn"]);
}

/** @param {string[]} command */
function runWithDisplay(command) {
  installSystemPackages(TEST_PACKAGES);
  installElectron();
  runOrExit(hasDisplay ? command : ["xvfb-run", "-a", "-s", "-screen 0 1600x1000x24", ...command]);
}

/** Runs the storage and codec tests on Electron's Node, whose SQLite and zstd differ from those of Node 26. */
function testOnElectronNode() {
  installElectron();
  const filters = [
    "electron/core/files/",
    "electron/core/checkpoints/stores/sqlite",
    "electron/core/checkpoints/langgraph/",
  ];
  runOrExit(["electron", "node_modules/vitest/vitest.mjs", "run", ...filters], { ELECTRON_RUN_AS_NODE: "1" });
}

const tasks = {
  setup() {},
  build() {
    build();
    runOrExit(["tsc", "-p", "tsconfig.types.json"]);
  },
  start() {
    if (hasDisplay) {
      installSystemPackages(WINDOW_PACKAGES);
      installElectron();
    }
    build();
    runOrExit(["node", "out/main/cli.cjs", ...(hasDisplay ? [] : ["scan", "--or-samples"])]);
  },
  test() {
    installSystemPackages(TEST_PACKAGES);
    build();
    runOrExit(["vitest", "run"]);
    testOnElectronNode();
    runWithDisplay(["playwright", "test"]);
  },
  "test-electron"() {
    installSystemPackages(WINDOW_PACKAGES);
    build();
    testOnElectronNode();
  },
  package() {
    installElectron();
    build();
    runOrExit(["electron-builder", "--config", "electron-builder.config.mjs", ...(args.length ? args : ["--dir"])]);
  },
  screenshots() {
    build();
    runWithDisplay(["node", "scripts/screenshots.ts"]);
  },
  bench() {
    build();
    runWithDisplay(["node", "scripts/bench/main.ts", ...args]);
  },
  stress() {
    installSystemPackages(TOOL_PACKAGES);
    build();
    process.env.STRESS = "1";
    runOrExit(["vitest", "run", ...args]);
  },
  e2e() {
    build();
    runWithDisplay(["playwright", "test", ...args]);
  },
};

installDependencies();
tasks[/** @type {keyof typeof tasks} */ (task)]();
