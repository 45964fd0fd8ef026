import { formatBytes } from "../../shared/format.ts";
import { type CommonOptions, openServices } from "./context.ts";
import { estimateCompressionGain, formatFreed, printJsonReport, printTextReport } from "./report.ts";
import { runCommand } from "./run-command.ts";

export async function runCompressCommand(
  sessions: string[],
  options: CommonOptions & { idleDays?: number },
): Promise<void> {
  await using services = await openServices();
  const policy = { compressIdleDays: options.idleDays };
  const result = await runCommand("compress", services, options, { sessions, policy });
  const { run, shrunkBytes: bytes, freedBytes } = result;
  if (options.json) return printJsonReport("compress", result, { bytes, freedBytes });
  printTextReport(result, {
    noun: "rollout",
    formatHeadline: quantity =>
      run
        ? `Compressed ${quantity}. ${formatFreed(freedBytes)}`
        : `Would compress ${quantity}, freeing about ${formatBytes(bytes)}.`,
    notes: ["A compressed session stays in Codex's picker, and Codex decompresses it when you resume it."],
    getBlockedBytes: estimateCompressionGain,
  });
}
