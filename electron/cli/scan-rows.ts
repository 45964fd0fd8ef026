import type { ActionKind } from "../../shared/runs.ts";
import type { SessionRow, SkipReason } from "../../shared/sessions.ts";
import { AGENTS } from "../core/agents/registry.ts";
import { getPolicy } from "../core/app/requests.ts";
import type { Services } from "../core/app/services.ts";
import { createBaseRow } from "../core/app/session-rows.ts";
import type { StoreSnapshot } from "../core/model/plan.ts";
import type { Session } from "../core/model/session.ts";
import { selectAction } from "../core/runs/select-action.ts";
import { forecastCompression } from "../core/sessions/forecast.ts";

/** A session, with what `ballast strip` and `ballast archive` would do to it. */
export interface ScanRow extends SessionRow {
  /** Disk bytes that a strip frees, now or once `stripSkipReason` has passed. For a `.gz`, an estimate. */
  stripBytes: number;
  stripSkipReason?: SkipReason;
  /** Estimated disk bytes that archiving frees; 0 where it cannot be archived. */
  archiveBytes: number;
  archiveSkipReason?: SkipReason;
}

/** Reasons that no setting and no passage of time removes. */
const PERMANENT_CODES: ReadonlySet<SkipReason["code"]> = new Set(["archived", "unsupported", "link", "unreadable"]);

export function createScanRowFactory(
  { settings }: Services,
  snapshot: StoreSnapshot,
  undoable: ReadonlySet<Session>,
): (session: Session) => ScanRow {
  const { problem } = settings;
  const createReasonGetter = (kind: ActionKind): ((session: Session) => SkipReason | undefined) => {
    const policy = getPolicy(kind, settings.get());
    const asSelection = { ...snapshot, isSelection: true };
    return session => {
      if (problem) return { code: "unsupported", message: problem.message };
      const result = selectAction(session, policy, snapshot) ?? selectAction(session, policy, asSelection);
      return result && "code" in result ? result : undefined;
    };
  };
  const [getStripReason, getArchiveReason] = [createReasonGetter("strip"), createReasonGetter("archive")];
  return session => {
    const { state, summary } = session;
    const archiveSkipReason = getArchiveReason(session);
    const isArchivable =
      AGENTS[session.agent].losslessAction === "archive" &&
      (!archiveSkipReason || !PERMANENT_CODES.has(archiveSkipReason.code));
    return {
      ...createBaseRow(session, snapshot, undoable),
      stripBytes: state.linkSkipReason || summary.damage ? 0 : summary.stripDiskBytes,
      stripSkipReason: getStripReason(session),
      archiveBytes: isArchivable
        ? Math.max(0, forecastCompression(session, snapshot.getSubagents(session)).freedBytes)
        : 0,
      archiveSkipReason,
    };
  };
}
