import { formatBytes, formatQuantity } from "../../shared/format.ts";
import { type CommonOptions, openServices } from "./context.ts";
import { formatFreed, formatUndoNote, printJsonReport, printTextReport } from "./report.ts";
import { runCommand } from "./run-command.ts";
import { pruneSearchIndex } from "./search.ts";

export async function runDeleteCommand(sessions: string[], options: CommonOptions): Promise<void> {
  await using services = await openServices();
  const result = await runCommand("delete", services, options, { sessions });
  const { run, plan, affected, shrunkBytes: bytes, undoBytes, freedBytes } = result;
  if (run && affected.length > 0) await pruneSearchIndex(services);
  if (options.json) return printJsonReport("delete", result, { bytes, undoBytes, freedBytes });
  const days = formatQuantity(services.settings.get().undoDays, "day");
  const undoNote = run ? formatUndoNote(run, days) : `It could be undone for ${days}.`;
  printTextReport(result, {
    noun: affected.every(file => file.summary) ? "session" : "item",
    formatHeadline: quantity =>
      run ? `Deleted ${quantity}. ${formatFreed(freedBytes)}` : `Would delete ${quantity}: ${formatBytes(bytes)}.`,
    notes: [plan.request.policy.keepsUndoData ? undoNote : "This is final: no undo data is kept."],
  });
}
