// Runs before every test file, so that no test can reach a real agent directory or real settings.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { afterAll } from "vitest";

const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "ballast-test-")));
for (const name of Object.keys(process.env))
  if (/^(PI_|CODEX_|CLAUDE_CONFIG_DIR|XDG_|BALLAST_)/.test(name)) delete process.env[name];
Object.assign(process.env, { HOME: home, USERPROFILE: home, BALLAST_HOME: path.join(home, "ballast") });
// An empty process list, so that the tests pass while their author uses an agent.
process.env.BALLAST_PROC_DIRECTORY = fs.mkdtempSync(path.join(home, "proc-"));

afterAll(() => fs.rmSync(home, { recursive: true, force: true }));
