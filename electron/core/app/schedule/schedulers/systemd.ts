import fs from "node:fs";
import path from "node:path";
import { checkSuccess, runProgram, type Scheduler, type SchedulerEntry, writeEntryFile } from "./scheduler.ts";

const TIMER_UNIT = `[Unit]
Description=Check whether Ballast's clean-up is due

[Timer]
OnCalendar=hourly
Persistent=true

[Install]
WantedBy=timers.target
`;

const runSystemctl = (...args: string[]): Promise<Buffer> => runProgram("systemctl", ["--user", ...args]);

const getUnitPath = ({ name, variables }: SchedulerEntry, type: "service" | "timer"): string =>
  path.join(variables.XDG_CONFIG_HOME ?? path.join(variables.HOME, ".config"), "systemd", "user", `${name}.${type}`);

const quoteArgument = (argument: string): string => `"${argument.replace(/["\\]/g, "\\$&").replace(/[%$]/g, "$&$&")}"`;

function createServiceUnit(command: string[]): string {
  // systemd rejects quotes and backslashes in the program's path, and does not unescape `$$` there.
  const argv = /["'\\$]/.test(command[0]) ? ["nice", ...command] : command;
  return `[Unit]
Description=Free up space with Ballast

[Service]
Type=oneshot
ExecStart=${argv.map(quoteArgument).join(" ")}
Nice=19
IOSchedulingClass=idle
`;
}

export const systemd: Scheduler = {
  // systemctl also exists where no user manager runs, as in a container.
  isAvailable: () => checkSuccess(runSystemctl("show-environment")),
  isInstalled: async entry =>
    fs.existsSync(getUnitPath(entry, "timer")) && fs.existsSync(getUnitPath(entry, "service")),
  async install(entry): Promise<void> {
    writeEntryFile(getUnitPath(entry, "service"), createServiceUnit(entry.command));
    writeEntryFile(getUnitPath(entry, "timer"), TIMER_UNIT);
    await runSystemctl("daemon-reload");
    await runSystemctl("enable", "--now", `${entry.name}.timer`);
  },
  async uninstall(entry): Promise<void> {
    const timer = getUnitPath(entry, "timer");
    // Removing the files is enough where the manager cannot be reached: it drops the timer at its next reload.
    await checkSuccess(runSystemctl("disable", "--now", path.basename(timer)));
    await checkSuccess(runSystemctl("clean", "--what=state", path.basename(timer)));
    const link = path.join(path.dirname(timer), "timers.target.wants", path.basename(timer));
    for (const file of [link, timer, getUnitPath(entry, "service")]) fs.rmSync(file, { force: true });
    await checkSuccess(runSystemctl("daemon-reload"));
  },
};
