import { version } from "../../package.json";
import { AGENT_LABELS } from "../../shared/agents.ts";
import { formatQuantity } from "../../shared/format.ts";
import { formatDateTime } from "../../shared/schedule.ts";
import { type AgentReport, runDiagnostics } from "../core/app/diagnose.ts";
import { Services } from "../core/app/services.ts";
import type { CommonOptions } from "./context.ts";
import { escapeControls, formatTable, printJson, printLine } from "./output.ts";
import { describeInterval, serializeSchedule } from "./schedule.ts";

function formatAgentRows({ agent, version, directories, pids }: AgentReport): string[][] {
  const running = pids.length > 0 ? `, running (pid ${pids.join(", ")})` : "";
  const lines = directories.map(({ path, sessionCount }) => `${path} (${formatQuantity(sessionCount, "session")})`);
  return [
    [AGENT_LABELS[agent], `${version ?? "no version found on PATH"}${running}`],
    ...(lines.length > 0 ? lines : ["no directory"]).map(line => ["", line]),
  ];
}

export async function runDoctorCommand({ json }: CommonOptions): Promise<void> {
  // Not `openServices`, whose maintenance changes files.
  await using services = new Services();
  const { agents, schedule, problems } = await runDiagnostics(services);
  const platform = `${process.platform} ${process.arch}`;
  if (json) {
    return printJson({
      version,
      node: process.versions.node,
      platform,
      dataDirectory: services.dataDirectory,
      agents: agents.map(({ agent, version, directories, pids }) => ({
        agent,
        version: version ?? null,
        directories: directories.map(({ path, sessionCount }) => ({ path, sessions: sessionCount })),
        pids,
      })),
      schedule: serializeSchedule(schedule),
      problems: problems.map(({ path, message }) => ({ path, message })),
    });
  }
  const nextRun = schedule.nextRunAt ? `; next run ${formatDateTime(schedule.nextRunAt)}` : "";
  printLine(
    formatTable([
      ["Ballast", `${version}, on Node ${process.versions.node}, ${platform}`],
      ["Data", services.dataDirectory],
      ["Schedule", `${describeInterval(schedule)}${nextRun}`],
      [],
      ...agents.flatMap(formatAgentRows),
    ]),
  );
  printLine(problems.length > 0 ? `\n${formatQuantity(problems.length, "problem")}:` : "\nNo problems found.");
  for (const { path, message } of problems) printLine(`  ${escapeControls(path)}\n    ${escapeControls(message)}`);
}
