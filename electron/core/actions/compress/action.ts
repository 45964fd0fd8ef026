import { type SkipReason, sumBreakdown } from "../../../../shared/sessions.ts";
import { AGENTS } from "../../agents/registry.ts";
import { isFailure } from "../../files/errors.ts";
import type { Action } from "../../model/action.ts";
import type { AgentJob } from "../../model/job.ts";
import type { Session } from "../../model/session.ts";
import { getActivitySkipReason } from "../../sessions/activity.ts";
import { BLOCK_BYTES, forecastCompression } from "../../sessions/forecast.ts";
import { getRootSession, isCompressed } from "../../sessions/session.ts";
import { createSessionJob, recoverMove } from "../job.ts";
import { compressFile, decompressFile } from "./convert-file.ts";

export const isCompressedInPlace = ({ agent }: Pick<Session, "agent">): boolean =>
  AGENTS[agent].losslessAction === "compress";

/** A damaged or overlong line does not prevent it, since the content is not parsed. */
function getFileSkipReason({ moveSkipReason, state, summary }: Session): SkipReason | undefined {
  const isUnreadable = !summary.agent || (summary.skipReason && isFailure(summary.skipReason));
  return moveSkipReason ?? state.linkSkipReason ?? (isUnreadable ? summary.skipReason : undefined);
}

export const compress: Action<AgentJob> = {
  createJob(session, policy, snapshot) {
    const { isSelection, nowMs } = snapshot;
    if (!isCompressedInPlace(session)) return undefined;
    if (isCompressed(session))
      return isSelection ? { code: "needless", message: "It is already compressed." } : undefined;
    const { state } = session;
    const isSmall = !isSelection && state.size <= BLOCK_BYTES;
    const root = getRootSession(session);
    const files = [root, ...snapshot.getSubagents(root)];
    // The reasons that expire are checked last.
    const reason =
      getFileSkipReason(session) ??
      (isSmall ? { code: "small", message: "It takes only one disk block." } : undefined) ??
      snapshot.getAgentSkipReason(session, "compress") ??
      getActivitySkipReason("It", files, isSelection ? 0 : policy.compressIdleDays, nowMs) ??
      snapshot.getLiveSkipReason(session, "compress");
    return reason ?? createSessionJob("compress", session, forecastCompression(session, []).freedBytes);
  },
  executeJob: compressFile,
  recoverJob: recoverMove,
  inverse: "restore",
  readCount: 1,
};

/** What `restore` does for a session that `isCompressedInPlace`. */
export const decompress = {
  createJob(session, _policy, snapshot) {
    if (!isCompressed(session)) return { code: "needless", message: "It is not compressed." };
    const contentBytes = sumBreakdown(session.summary.breakdown);
    return (
      getFileSkipReason(session) ??
      snapshot.getLiveSkipReason(session, "restore") ?? {
        ...createSessionJob("restore", session, Math.min(0, session.state.size - contentBytes)),
        activePath: session.activePath,
      }
    );
  },
  executeJob: decompressFile,
} satisfies Pick<Action<AgentJob & Pick<Session, "activePath">>, "createJob" | "executeJob">;
