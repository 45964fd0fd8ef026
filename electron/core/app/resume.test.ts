import { execFileSync } from "node:child_process";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { formatResumeCommand } from "./resume.ts";

test("a shell reads any arguments and variables back from the command, which has no control character", async () => {
  const unit = fc.constantFrom(..."'\"\\$`!*?~#=-;&|<>(){}[] \t\n\r\x1b\u202eaé中😀");
  const words = await fc.sample(fc.string({ unit, maxLength: 8 }), { seed: 15, numRuns: 300 });
  const argv = [process.execPath, "-p", "JSON.stringify([process.env.VALUE, process.argv.slice(1)])", "--", ...words];
  const text = formatResumeCommand({ argv, variables: { VALUE: `~${words.join("")}` }, directory: "/" }, "linux");
  expect(text).not.toMatch(/[\p{Cc}\u202e]/u);
  expect(JSON.parse(execFileSync("bash", ["-c", text], { encoding: "utf8" }))).toEqual([`~${words.join("")}`, words]);
});

test("on Windows the command is for PowerShell", () => {
  const command = { argv: ["pi", "a`$“\n"], variables: { A: 'x"' }, directory: "C:\\[p]" };
  expect(formatResumeCommand(command, "win32")).toBe(
    'Set-Location -LiteralPath "C:\\[p]" -ErrorAction Stop; $env:A = "x`""; & "pi" "a```$`“$([char]10)"',
  );
});
