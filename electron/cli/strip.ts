import { sumBy } from "../../shared/collections.ts";
import { formatBytes, formatQuantity } from "../../shared/format.ts";
import { type CommonOptions, openServices } from "./context.ts";
import { countSkipped, formatFreed, formatUndoNote, printJsonReport, printTextReport } from "./report.ts";
import { runCommand } from "./run-command.ts";

interface StripOptions extends CommonOptions {
  stripAfterDays?: number;
  minBytes?: number;
}

export async function runStripCommand(sessions: string[], options: StripOptions): Promise<void> {
  await using services = await openServices();
  const policy = { stripIdleDays: options.stripAfterDays, stripMinBytes: options.minBytes };
  const result = await runCommand("strip", services, options, { sessions, policy });
  const { run, plan, affected, shrunkBytes: diskBytes, undoBytes, freedBytes } = result;
  const records = sumBy(affected, file => file.summary?.stripRecordCount);
  if (options.json) {
    const bytes = sumBy(affected, file => file.summary?.stripBytes);
    const skippedLive = countSkipped(result, "live", "fresh");
    const totals = { skippedLive, records, bytes, diskBytes, undoBytes, freedBytes };
    return printJsonReport("strip", result, totals, ({ summary }) => ({
      records: summary?.stripRecordCount ?? 0,
      bytes: summary?.stripBytes ?? 0,
    }));
  }

  const { keepsUndoData } = plan.request.policy;
  const days = formatQuantity(services.settings.get().undoDays, "day");
  const about = !run && affected.some(file => file.path.endsWith(".gz")) ? "about " : "";
  const dryRunNote = keepsUndoData
    ? `Undo data would hold most of that for ${days}; --no-undo frees it all at once.`
    : "It would be final: no undo data is kept.";
  const undoNote = run && keepsUndoData ? formatUndoNote(run, days) : "No undo data was kept.";
  printTextReport(result, {
    noun: "transcript",
    formatHeadline: quantity =>
      `${run ? "Stripped" : "Would strip"} ${quantity}: ${about}${formatBytes(diskBytes)} of replay data in ${formatQuantity(records, "record")}.`,
    notes: [run ? `${formatFreed(freedBytes)} ${undoNote}` : dryRunNote],
    getBlockedBytes: file => file.summary?.stripDiskBytes,
  });
}
