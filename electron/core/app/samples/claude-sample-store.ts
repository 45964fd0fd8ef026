import path from "node:path";
import { type ClaudeTranscriptSpec, generateUuid, writeClaudeSampleTranscript } from "./claude-sample-transcript.ts";
import { pickSessionDetails, type SampleOptions, writeSampleFile } from "./sample-files.ts";
import { generateCode } from "./sample-transcript.ts";
import { SeededRandom } from "./seeded-random.ts";

/** Writes a Claude Code agent directory of synthetic sessions, and returns the paths of their transcripts. */
export function writeClaudeSampleStore(directory: string, options: SampleOptions): string[] {
  const { sessions, sessionBytes, seed = 1, varied } = options;
  const random = new SeededRandom(seed);
  const writeTranscript = (file: string, spec: ClaudeTranscriptSpec): string =>
    writeSampleFile(file, spec.startedMs, writeLine => writeClaudeSampleTranscript(random, spec, writeLine));
  const writeText = (file: string, startedMs: number, text: string): string =>
    writeSampleFile(path.join(directory, file), startedMs, writeLine => writeLine(text));

  // With the default period, Claude Code would have deleted most of these sessions.
  if (varied) writeText("settings.json", Date.now() - 3_600_000, '{ "cleanupPeriodDays": 365 }\n');
  return Array.from({ length: sessions }, (_, index) => {
    const { cwd, title, startedMs } = pickSessionDetails(random, index, options);
    const sessionId = generateUuid(random);
    const spec = { sessionId, cwd, title, startedMs, bytes: random.nextSize(...sessionBytes) };
    const sessionDirectory = path.join("projects", cwd.replace(/[^A-Za-z0-9]/g, "-"), sessionId);
    const file = path.join(directory, `${sessionDirectory}.jsonl`);
    if (!varied || index % 5 !== 0) return [writeTranscript(file, spec)];

    const subagent = { agentId: `a${random.nextBytes(8, "hex")}`, title: "Map the code involved" };
    const subagentFile = path.join(directory, sessionDirectory, "subagents", `agent-${subagent.agentId}.jsonl`);
    writeText(path.join(sessionDirectory, "tool-results", "test-run.txt"), startedMs, generateCode(random, 400));
    writeText(path.join("file-history", sessionId, "0a1b2c3d4e5f6a7b@v1"), startedMs, generateCode(random, 120));
    return [
      writeTranscript(file, { ...spec, subagent }),
      writeTranscript(subagentFile, { ...spec, ...subagent, bytes: spec.bytes / 4 }),
    ];
  }).flat();
}
