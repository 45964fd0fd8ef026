import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "e2e",
  // Windows share one display and its keyboard focus.
  workers: 1,
  timeout: 120_000,
  expect: { timeout: 30_000 },
  forbidOnly: true,
  reporter: "list",
});
