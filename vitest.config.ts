import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // `npm run stress` adds the trials that need root, gigabytes or minutes, and runs the seeded tests for longer.
    include: [`{electron,renderer,shared}/**/*.${process.env.STRESS ? "{test,stress}" : "test"}.ts`],
    maxWorkers: "100%",
    setupFiles: ["electron/testing/scratch-home.ts"],
    testTimeout: 60_000,
    // A hook removes the files that its tests wrote.
    hookTimeout: 120_000,
  },
});
