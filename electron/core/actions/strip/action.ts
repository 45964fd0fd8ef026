import type { SkipReason } from "../../../../shared/sessions.ts";
import { isTarArchive } from "../../agents/archive-paths.ts";
import { AGENTS } from "../../agents/registry.ts";
import { createErrorSummary } from "../../agents/summary.ts";
import { FILE_CHANGED, throwSkip } from "../../files/errors.ts";
import { SourceFile } from "../../files/source-file.ts";
import type { Action } from "../../model/action.ts";
import type { AgentJob } from "../../model/job.ts";
import { PINNED } from "../../sessions/marks.ts";
import { getRootSession, getSessionKey, getStoredPath, isCompressed } from "../../sessions/session.ts";
import { FileSessionStorage } from "../file-session-storage.ts";
import { createSessionJob, recoverFromOutput } from "../job.ts";
import { revertStrip } from "./revert-strip.ts";
import { getContentSkipReason, getIdleSkipReason } from "./skip-reasons.ts";
import { stripFile } from "./strip-file.ts";

/** Replay data is mostly base64, which compresses to three quarters. */
const UNDO_RATIO = 0.76;

interface StripJob extends AgentJob {
  minBytes: number;
}

const TAR_ARCHIVE: SkipReason = { code: "archived", message: "It is in a .tar.zst, which is never stripped." };

export const strip: Action<StripJob> = {
  createJob(session, { actions, stripIdleDays, stripMinBytes }, snapshot) {
    if (!AGENTS[session.agent].stripRules) return undefined;
    // The reasons that pass with time come last.
    const reason =
      (isTarArchive(getStoredPath(session)) ? TAR_ARCHIVE : session.state.linkSkipReason) ??
      (session.isDeferred ? undefined : getContentSkipReason(session.summary, stripMinBytes)) ??
      snapshot.getAgentSkipReason(session, "strip") ??
      // A clean-up leaves a pinned session exactly as it is.
      (actions.length > 1 && snapshot.isPinned(getRootSession(session)) ? PINNED : undefined) ??
      getIdleSkipReason(session, stripIdleDays, snapshot.nowMs) ??
      snapshot.getLiveSkipReason(session, "strip");
    const { stripDiskBytes } = session.summary;
    const undoForecastBytes = Math.round(stripDiskBytes * (isCompressed(session) ? 1 : UNDO_RATIO));
    return (
      reason ?? { ...createSessionJob("strip", session, stripDiskBytes), undoForecastBytes, minBytes: stripMinBytes }
    );
  },

  canDeferScan: (session, { stripIdleDays }, nowMs) =>
    !session.state.linkSkipReason && !getIdleSkipReason(session, stripIdleDays, nowMs),

  async executeJob(job, context) {
    await using source = new SourceFile(job.path);
    const { stripRules } = AGENTS[job.agent];
    if (!stripRules || source.state.identity !== job.identity) throwSkip(FILE_CHANGED);
    // A swap relies on this scan, never on the index.
    const { summary, cuts } = await stripRules
      .findCuts(source, context.onProgress)
      .catch(error => ({ summary: createErrorSummary(error), cuts: undefined }));
    context.reportSummary(summary);
    const reason = getContentSkipReason(summary, job.minBytes);
    if (reason || !cuts) throwSkip(reason ?? FILE_CHANGED);
    const target = { ...job, agent: summary.agent ?? job.agent, key: getSessionKey(job.path, summary.sessionId) };
    await stripFile(target, source, cuts, new FileSessionStorage(context));
  },

  recoverJob: recoverFromOutput,
  revertJob: revertStrip,
  rewritesInPlace: true,
  // Once to find the cuts, and once to copy.
  readCount: 2,
};
