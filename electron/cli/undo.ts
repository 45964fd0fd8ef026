import { sumBy } from "../../shared/collections.ts";
import { formatBytes } from "../../shared/format.ts";
import type { Services } from "../core/app/services.ts";
import type { RunManager } from "../core/runs/run-manager.ts";
import { type CommonOptions, openServices } from "./context.ts";
import { printJson, printLine } from "./output.ts";
import { formatSessionQuantity, printJsonReport, printTextReport, type RunReport } from "./report.ts";
import { runCommand } from "./run-command.ts";

const EMPTY_RESULT: RunReport = { run: undefined, files: [], affected: [], errors: [] };

async function assertUndoable(id: string, runs: RunManager): Promise<void> {
  if (!runs.listIds().includes(id)) throw new Error(`There is no run "${id}". \`ballast threads\` lists them.`);
  if (runs.undo.listFiles(id).length > 0 || (await runs.getRun(id))?.undoable) return;
  throw new Error(`No undo data is held for ${id}: it kept none, was undone, or has expired.`);
}

async function freeUndoData(
  run: string | undefined,
  { apply = false, json }: CommonOptions,
  { runs, settings }: Services,
): Promise<void> {
  settings.getVerified();
  if (run) await assertUndoable(run, runs);
  const runIds = run ? [run] : undefined;
  const before = await runs.undo.measureUsage(runIds);
  if (apply) await runs.expireUndoData(Number.POSITIVE_INFINITY, runIds);
  const freedBytes = apply ? before.allocatedBytes - (await runs.undo.measureUsage(runIds)).allocatedBytes : 0;
  if (json)
    return printJson({ apply, run: null, undo: { of: run ?? null, undoBytes: before.size, freedBytes, errors: [] } });
  if (apply) return printLine(`Deleted undo data. ${formatBytes(freedBytes)} is free now.`);
  printLine(`Would delete ${formatBytes(before.size)} of undo data. Its strips, deletions and prunes could no longer be undone.
Add --apply to do it.`);
}

export async function runUndoCommand(
  runArgument: string | undefined,
  options: CommonOptions & { file?: string[]; free?: boolean },
): Promise<void> {
  await using services = await openServices();
  if (options.free) return await freeUndoData(runArgument, options, services);
  if (runArgument) await assertUndoable(runArgument, services.runs);
  const undoRun = runArgument ?? (options.file ? undefined : await services.runs.findLatestUndoable());
  const result =
    undoRun || options.file
      ? await runCommand("undo", services, options, { sessions: options.file, undoRun })
      : EMPTY_RESULT;
  const bytes = sumBy(result.affected, file => -file.shrunkBytes);
  if (options.json)
    return printJsonReport("undo", result, { of: undoRun ?? null, bytes }, file => ({ bytes: -file.shrunkBytes }));
  if (result === EMPTY_RESULT) return printLine("There is no run to undo.");
  const quantity = formatSessionQuantity(result.affected, "file");
  printTextReport(result, {
    noun: "file",
    formatHeadline: () =>
      `${result.run ? "Put" : "Would put"} back ${quantity}, ${formatBytes(bytes)} more on disk${undoRun ? `, undoing ${undoRun}` : ""}.`,
  });
}
