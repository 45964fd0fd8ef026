import { sumBy } from "../../shared/collections.ts";
import { formatBytes } from "../../shared/format.ts";
import { formatPlanQuantity, type PlanSummary, RUN_LABELS, type RunView } from "../../shared/runs.ts";
import { SKIP_REASON_LABELS } from "../../shared/sessions.ts";
import { summarizePlan } from "../core/app/plan-summary.ts";
import { takeSnapshot } from "../core/runs/planner.ts";
import { type CommonOptions, openServices } from "./context.ts";
import { formatTable, printJson, printLine } from "./output.ts";
import { formatFreed, formatSessionQuantity, printProblems } from "./report.ts";
import { type CommandResult, type FileResult, runCommand } from "./run-command.ts";

interface CleanOptions extends CommonOptions {
  strip?: boolean;
  deleteStale?: boolean;
  backUpExpiring?: boolean;
}

function printCleanJson(result: CommandResult, forecast: Omit<PlanSummary, "id">): void {
  const { run, files, affected, errors, freedBytes, undoBytes } = result;
  printJson({
    apply: run !== undefined,
    run: run?.id ?? null,
    clean: {
      changed: run ? affected.length : 0,
      forecastBytes: forecast.bytes - forecast.undoBytes,
      freedBytes,
      undoBytes,
      errors,
    },
    files: files.map(({ path, action, status, reason }) => ({
      path,
      action: action ?? null,
      status,
      reason: reason?.message,
    })),
  });
}

function printDryRun({ lines, bytes, undoBytes }: Omit<PlanSummary, "id">): void {
  printLine(
    `Would free about ${formatBytes(Math.max(0, bytes - undoBytes))}${undoBytes > 0 ? `, and ${formatBytes(undoBytes)} more when its undo data expires` : ""}.\n`,
  );
  const rows = lines.map(line => [
    RUN_LABELS[line.kind].name,
    formatPlanQuantity(line),
    formatBytes(line.bytes),
    RUN_LABELS[line.kind].consequence ?? "",
  ]);
  printLine(formatTable(rows, [1, 2]));
}

function printOutcome(run: RunView, affected: FileResult[]): void {
  const { freedBytes, undoBytes } = run.totals;
  printLine(`${formatFreed(freedBytes)}${undoBytes > 0 ? ` Undo data holds ${formatBytes(undoBytes)}.` : ""}\n`);
  const rows = [...Map.groupBy(affected, file => file.action ?? run.kind)].map(([kind, files]) => [
    RUN_LABELS[kind].doneLabel,
    formatSessionQuantity(files, "stale file"),
    formatBytes(sumBy(files, file => file.shrunkBytes)),
  ]);
  printLine(formatTable(rows, [1, 2]));
  if (run.undoable) printLine(`\nTo undo it: ballast undo ${run.id} --apply`);
}

function printExclusions({ exclusions, suggestion }: Omit<PlanSummary, "id">): void {
  if (exclusions.length === 0) return;
  const rows = exclusions.map(line => [
    SKIP_REASON_LABELS[line.code],
    formatPlanQuantity(line),
    formatBytes(line.bytes),
    line.message,
  ]);
  printLine(`\nHeld back:\n${formatTable(rows, [1, 2])}`);
  if (!suggestion) return;
  const { bytes, archiveDays, compressDays } = suggestion;
  printLine(
    `\n${formatBytes(bytes)} more with the idle days at ${archiveDays} to archive and ${compressDays} to compress, in Settings.`,
  );
}

export async function runCleanCommand(options: CleanOptions): Promise<void> {
  await using services = await openServices();
  const optionalLines = {
    cleanStrips: options.strip,
    cleanDeletesStale: options.deleteStale,
    cleanBacksUp: options.backUpExpiring,
  };
  const result = await runCommand("clean", services, options, { optionalLines });
  const summary = await summarizePlan(result.plan, await takeSnapshot(result.plan.store, services));
  if (options.json) return printCleanJson(result, summary);
  if (result.affected.length === 0) printLine(result.run ? "Nothing was changed." : "Nothing to free now.");
  else if (result.run) printOutcome(result.run, result.affected);
  else printDryRun(summary);
  printExclusions(summary);
  printProblems(
    result,
    result.files.filter(file => file.action && file.status === "skipped"),
  );
}
