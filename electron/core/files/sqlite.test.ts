import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";

// Node 26 has no such warning: this test has its effect in the run on Electron's Node.
test("opening a database prints no warning, and later warnings still print", () => {
  const code = `import { openDatabase } from ${JSON.stringify(new URL("sqlite.ts", import.meta.url).href)};
    openDatabase(":memory:");
    process.emitWarning("later warning");`;
  const args = ["--input-type=module", "--eval", code];
  const { stderr } = spawnSync(process.execPath, args, { encoding: "utf8" });
  expect(stderr).toMatch("later warning");
  expect(stderr).not.toMatch("SQLite");
});
