import { formatBytes } from "../../shared/format.ts";
import { type CommonOptions, openServices } from "./context.ts";
import { countSkipped, estimateCompressionGain, formatFreed, printJsonReport, printTextReport } from "./report.ts";
import { printResumeCommands } from "./resume.ts";
import { runCommand } from "./run-command.ts";

interface ArchiveOptions extends CommonOptions {
  coldArchiveAfterDays?: number;
  retainNewestGlobal?: number;
  retainNewestPerCwd?: number;
}

const ARCHIVE_NOTES = [
  "An archived session leaves the resume picker until `ballast restore` brings it back.",
  "The agent's own search no longer finds it, but `ballast search` does.",
];

export async function runArchiveCommand(sessions: string[], options: ArchiveOptions): Promise<void> {
  await using services = await openServices();
  const policy = {
    archiveIdleDays: options.coldArchiveAfterDays,
    retainNewestOverall: options.retainNewestGlobal,
    retainNewestPerProject: options.retainNewestPerCwd,
  };
  const result = await runCommand("archive", services, options, { sessions, policy });
  const { run, shrunkBytes: bytes, freedBytes } = result;
  if (options.json) {
    const [keptNewest, keptPinned] = [countSkipped(result, "newest"), countSkipped(result, "pinned")];
    const skippedActive = countSkipped(result, "fresh", "live");
    return printJsonReport("archive", result, { skippedActive, keptNewest, keptPinned, bytes });
  }
  printTextReport(result, {
    noun: "session",
    formatHeadline: quantity =>
      run
        ? `Archived ${quantity}. ${formatFreed(freedBytes)}`
        : `Would archive ${quantity}, freeing about ${formatBytes(bytes)}.`,
    notes: ARCHIVE_NOTES,
    getBlockedBytes: estimateCompressionGain,
  });
}

export async function runRestoreCommand(sessions: string[], options: CommonOptions): Promise<void> {
  await using services = await openServices();
  const result = await runCommand("restore", services, options, { sessions, directories: [] });
  const bytes = -result.shrunkBytes;
  if (options.json) return printJsonReport("restore", result, { bytes }, file => ({ bytes: -file.shrunkBytes }));
  printTextReport(result, {
    noun: "session",
    formatHeadline: quantity =>
      `${result.run ? "Restored" : "Would restore"} ${quantity}, taking ${formatBytes(bytes)} more.`,
  });
  if (result.run) printResumeCommands(result, services);
}
