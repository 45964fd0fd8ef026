import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { createSampleServices } from "../core/app/samples/sample-services.ts";
import type { Services } from "../core/app/services.ts";
import { getRealPath } from "../core/files/paths.ts";
import { type CommonOptions, getDirectoryArguments, openServices } from "./context.ts";
import { escapeControls, printJson, printLine } from "./output.ts";
import { createReport, type ScanReport, serializeReport } from "./scan-report.ts";
import { printOtherFiles, printReport } from "./scan-text.ts";

async function createSampleReport(services: Services): Promise<ScanReport> {
  using directory = fs.mkdtempDisposableSync(path.join(getRealPath(os.tmpdir()), "ballast-samples-"));
  const samples = await createSampleServices(directory.path, services);
  return await createReport(samples.listDirectories(), samples);
}

export async function runScanCommand(options: CommonOptions & { orSamples?: boolean }): Promise<void> {
  await using services = await openServices();
  const directories = getDirectoryArguments(options) ?? services.listDirectories();
  let report = await createReport(directories, services);
  const { errors, notes } = report.scan;
  if (errors.length > 0) process.exitCode = 1;
  if (report.files.length === 0 && !options.json) {
    printLine(
      `No sessions found. Looked in:\n${directories.map(directory => `  ${escapeControls(directory)}`).join("\n")}`,
    );
    printLine(options.orSamples ? "\nThis is sample data instead.\n" : "Name another directory with --agent-dir.");
  }
  if (report.files.length === 0 && options.orSamples) report = await createSampleReport(services);
  if (options.json) return printJson(serializeReport(report));
  if (report.files.length > 0) printReport(report);
  else printOtherFiles(report.usage);
  for (const line of [...errors, ...notes]) printLine(escapeControls(line));
}
