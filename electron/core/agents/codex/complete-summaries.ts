// Adds what depends on files other than the rollout itself.
import fs from "node:fs";
import path from "node:path";
import { yieldToEventLoop } from "../../files/event-loop.ts";
import { SourceFile } from "../../files/source-file.ts";
import { getLabel } from "../../json/labels.ts";
import { createObjectShape } from "../../json/shape.ts";
import { getText } from "../../json/values.ts";
import type { Session } from "../../model/session.ts";
import { type Line, visitChunks } from "../lines.ts";
import { listRolloutPaths } from "./history.ts";
import { NAME_INDEX_NAME, parseRolloutName } from "./locations.ts";
import { getDetails } from "./scan-rollout.ts";

const NAME_SHAPE = createObjectShape(["id", "thread_name"]);

async function readThreadNames(home: string): Promise<Map<string, string>> {
  const names = new Map<string, string>();
  const visit = ({ scanner: { bytes }, root }: Line): boolean => {
    if (root) names.set(getText(bytes, root.get("id")), getLabel(bytes, root.get("thread_name")));
    return true;
  };
  try {
    await using source = new SourceFile(fs.realpathSync.native(path.join(home, NAME_INDEX_NAME)));
    await using reader = source.open();
    for await (const _chunk of visitChunks(reader, { shape: NAME_SHAPE, visit })) await yieldToEventLoop();
  } catch {
    // Without its name, a session is shown by its first prompt.
  }
  return names;
}

export async function completeSummaries(sessions: readonly Session[]): Promise<void> {
  const byRolloutId = new Map(sessions.map(session => [parseRolloutName(session.path)?.rolloutId, session]));
  for (const [home, rollouts] of Map.groupBy(sessions, session => session.agentDirectory)) {
    const names = await readThreadNames(home);
    let pathsOnDisk: Map<string | undefined, string> | undefined;
    // In the order of creation, so that a base is complete before the rollouts that continue it.
    for (const session of rollouts.toSorted((a, b) => (path.basename(a.path) < path.basename(b.path) ? -1 : 1))) {
      const summary = { ...session.summary };
      const baseId = getDetails(summary)?.baseId;
      const base = baseId ? byRolloutId.get(baseId)?.summary : undefined;
      const isRevert = base?.sessionId === summary.sessionId;
      summary.title = names.get(summary.sessionId) || (isRevert && base?.title) || summary.title || (base?.title ?? "");
      summary.model ??= base?.model;
      if (isRevert) summary.originId ??= base?.originId;
      if (baseId && !base && !session.moveSkipReason) {
        // The scan may have covered only a part of the home.
        pathsOnDisk ??= await listRolloutPaths(home);
        if (!pathsOnDisk.has(baseId))
          summary.damage = `Line 1 names the rollout ${baseId} as its earlier history. That file is missing, so Codex cannot resume it.`;
      }
      session.summary = summary;
      await yieldToEventLoop();
    }
  }
}
