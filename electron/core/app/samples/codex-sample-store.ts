import path from "node:path";
import { generateUuidV7, type RolloutSpec, writeSampleRollout } from "./codex-sample-rollout.ts";
import { pickSessionDetails, type SampleOptions, writeSampleFile } from "./sample-files.ts";
import { SeededRandom } from "./seeded-random.ts";

/** Writes a Codex home of synthetic sessions, and returns the paths of their rollouts. */
export function writeCodexSampleStore(directory: string, options: SampleOptions): string[] {
  const { sessions, sessionBytes, seed = 1, varied } = options;
  const random = new SeededRandom(seed);
  const writeRollout = (spec: RolloutSpec, isArchivedInCodex = false): string => {
    const time = new Date(spec.startedMs).toISOString().slice(0, 19).replaceAll(":", "-");
    const tree = isArchivedInCodex ? ["archived_sessions"] : ["sessions", ...time.slice(0, 10).split("-")];
    const file = path.join(directory, ...tree, `rollout-${time}-${spec.threadId}.jsonl`);
    return writeSampleFile(file, spec.startedMs, writeLine => writeSampleRollout(random, spec, writeLine));
  };
  return Array.from({ length: sessions }, (_, index) => {
    const { cwd, title, startedMs } = pickSessionDetails(random, index, options);
    const threadId = generateUuidV7(random, startedMs);
    const spec = { threadId, cwd, title, startedMs, bytes: random.nextSize(...sessionBytes) };
    if (!varied || index % 5 !== 0) return [writeRollout(spec, varied && index % 9 === 8)];
    const subagentId = generateUuidV7(random, startedMs);
    const subagent = {
      threadId: subagentId,
      parentId: threadId,
      title: "Map the code involved",
      bytes: spec.bytes / 4,
    };
    return [writeRollout({ ...spec, subagentId }), writeRollout({ ...spec, ...subagent })];
  }).flat();
}
