// Programs that replace the system's schedulers. With only their directory on PATH, the real ones cannot be reached.
import fs from "node:fs";
import path from "node:path";

const SCRIPTS = {
  systemctl: "",
  launchctl: "",
  crontab: `if [ "$1" = - ]; then /bin/cat >"$state"
elif [ -e "$state" ]; then /bin/cat "$state"
else echo "no crontab for user" >&2; exit 1; fi`,
  schtasks: `case "$1" in /Create) /bin/cp "$6" "$state";; /Query) [ -e "$state" ];; /Delete) /bin/rm "$state";; esac`,
};

export function installFakeSchedulers(home, programs = Object.keys(SCRIPTS)) {
  const directory = path.join(home, "bin");
  fs.mkdirSync(directory, { recursive: true });
  const writeProgram = (name, script) =>
    fs.writeFileSync(path.join(directory, name), `#!/bin/sh\nstate="$0.state"\necho "$*" >>"$0.log"\n${script}\n`, {
      mode: 0o755,
    });
  for (const name of programs) writeProgram(name, SCRIPTS[name]);
  return {
    directory,
    writeProgram,
    /** Makes the calls whose arguments match the shell `pattern` fail. */
    failCalls: (name, pattern, message) =>
      writeProgram(name, `case "$*" in ${pattern}) echo "${message}" >&2; exit 1;; esac\n${SCRIPTS[name] ?? ""}`),
    /** The crontab, or the task's XML. */
    getStatePath: name => path.join(directory, `${name}.state`),
    readCalls: name =>
      fs
        .readFileSync(path.join(directory, `${name}.log`), "utf8")
        .trim()
        .split("\n"),
  };
}
