import type { LineTraits } from "../../model/agent.ts";
import type { Content } from "../../model/content.ts";
import type { RuleSet } from "./rule-set.ts";
import { type LineObserver, scanTranscript } from "./scan-transcript.ts";

export async function inspectLines(content: Content, defaultRuleSet: RuleSet): Promise<LineTraits> {
  const replayBytes: number[] = [];
  const observer: LineObserver = (line, byteCount) => {
    replayBytes[line] = byteCount;
  };
  const { tree, paths, keptEntries, cuts } = await scanTranscript(content, { defaultRuleSet, observer });
  const isOnPath = new Uint8Array(tree.size);
  for (const path of paths) for (const entry of path) isOnPath[entry] = 1;
  const selectLines = (predicate: (entry: number) => boolean): Set<number> =>
    new Set(tree.lines.filter((_line, entry) => predicate(entry)));
  return {
    cuts,
    replayBytes,
    keptLines: selectLines(entry => keptEntries.has(entry)),
    branchLines: selectLines(entry => entry > 0 && tree.parentIds[entry] !== tree.ids[entry - 1]),
    offPathLines: selectLines(entry => !isOnPath[entry]),
  };
}
