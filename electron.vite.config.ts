import react from "@vitejs/plugin-react";
import { defineConfig } from "electron-vite";

// Packages under `dependencies` hold native code or files of their own and stay external. All others are bundled.
export default defineConfig({
  main: {
    build: {
      // The oldest runtime is the Node inside Electron.
      target: "node24",
      rolldownOptions: {
        input: {
          main: "electron/main.ts",
          cli: "electron/cli/main.ts",
          worker: "electron/core/app/workers/worker.ts",
          "source-worker": "electron/core/checkpoints/source-worker.ts",
          index: "electron/core/index.ts",
        },
        preserveEntrySignatures: "strict",
        output: {
          // Node loads it faster than ES modules, in the main thread and again in each worker.
          format: "cjs",
          entryFileNames: "[name].cjs",
          chunkFileNames: "chunks/[name]-[hash].cjs",
          // V8 folds a module's constants into the scanner's loops only if they stay `const`.
          topLevelVar: false,
        },
      },
    },
  },
  preload: {
    // A sandboxed preload cannot be an ES module.
    build: {
      rolldownOptions: { input: "electron/preload.ts", output: { format: "cjs", entryFileNames: "preload.cjs" } },
    },
  },
  renderer: {
    root: "renderer",
    plugins: [react()],
    // The page is read from disk, so its size is no cause for a warning.
    build: {
      minify: true,
      assetsInlineLimit: 0,
      chunkSizeWarningLimit: 2_000,
      rolldownOptions: { input: "renderer/index.html" },
    },
  },
});
