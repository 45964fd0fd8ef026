import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { checkSuccess, escapeXml, runProgram, type Scheduler, type SchedulerEntry } from "./scheduler.ts";

/** The inverse of `CommandLineToArgvW`: backslashes are doubled only before a quote. */
const quoteArgument = (argument: string): string =>
  `"${argument.replace(/(\\*)"/g, '$1$1\\"').replace(/\\+$/, "$&$&")}"`;

function createTaskXml({ command }: SchedulerEntry): string {
  const expandable = command.find(argument => /%[^%\\]+%/.test(argument));
  if (expandable)
    throw new Error(`Task Scheduler would expand the variable in ${expandable}, and has no escape for it.`);
  // Without a headless console host, node.exe would open a window every hour.
  return `\ufeff<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers>
    <TimeTrigger>
      <Repetition><Interval>PT1H</Interval></Repetition>
      <StartBoundary>2020-01-01T00:00:00</StartBoundary>
    </TimeTrigger>
  </Triggers>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <StartWhenAvailable>true</StartWhenAvailable>
    <Priority>10</Priority>
  </Settings>
  <Actions>
    <Exec>
      <Command>%SystemRoot%\\System32\\conhost.exe</Command>
      <Arguments>--headless ${escapeXml(command.map(quoteArgument).join(" "))}</Arguments>
    </Exec>
  </Actions>
</Task>
`;
}

export const schtasks: Scheduler = {
  isAvailable: async () => true,
  isInstalled: ({ name }) => checkSuccess(runProgram("schtasks", ["/Query", "/TN", name])),
  async install(entry): Promise<void> {
    using directory = fs.mkdtempDisposableSync(path.join(os.tmpdir(), "ballast-"));
    const file = path.join(directory.path, "task.xml");
    fs.writeFileSync(file, createTaskXml(entry), "utf16le");
    await runProgram("schtasks", ["/Create", "/F", "/TN", entry.name, "/XML", file]);
  },
  async uninstall(entry): Promise<void> {
    if (await schtasks.isInstalled(entry)) await runProgram("schtasks", ["/Delete", "/F", "/TN", entry.name]);
  },
};
