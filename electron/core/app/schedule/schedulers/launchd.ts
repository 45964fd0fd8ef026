import fs from "node:fs";
import path from "node:path";
import {
  checkSuccess,
  escapeXml,
  runProgram,
  type Scheduler,
  type SchedulerEntry,
  writeEntryFile,
} from "./scheduler.ts";

const getDomain = (): string => `gui/${process.getuid?.()}`;

const getPlistPath = ({ name, variables }: SchedulerEntry): string =>
  path.join(variables.HOME, "Library", "LaunchAgents", `${name}.plist`);

/** A calendar interval that was missed during sleep fires on waking, unlike `StartInterval`. */
const createPlist = ({ name, command }: SchedulerEntry): string => `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key><string>${name}</string>
  <key>ProgramArguments</key>
  <array>${command.map(argument => `<string>${escapeXml(argument)}</string>`).join("")}</array>
  <key>StartCalendarInterval</key><dict><key>Minute</key><integer>0</integer></dict>
  <key>ProcessType</key><string>Background</string>
  <key>Nice</key><integer>19</integer>
  <key>LowPriorityIO</key><true/>
</dict>
</plist>
`;

/** It fails for a job that is not loaded. */
const unloadJob = ({ name }: SchedulerEntry): Promise<boolean> =>
  checkSuccess(runProgram("launchctl", ["bootout", `${getDomain()}/${name}`]));

export const launchd: Scheduler = {
  isAvailable: async () => true,
  isInstalled: async entry => fs.existsSync(getPlistPath(entry)),
  async install(entry): Promise<void> {
    await unloadJob(entry);
    writeEntryFile(getPlistPath(entry), createPlist(entry));
    await runProgram("launchctl", ["bootstrap", getDomain(), getPlistPath(entry)]);
  },
  async uninstall(entry): Promise<void> {
    await unloadJob(entry);
    fs.rmSync(getPlistPath(entry), { force: true });
  },
};
