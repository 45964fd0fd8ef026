import { useQuery } from "@tanstack/react-query";
import { memo, type ReactElement, type ReactNode } from "react";
import { sumBy } from "../../shared/collections.ts";
import { formatBytes, formatQuantity } from "../../shared/format.ts";
import { formatPlanQuantity, type PlanSummary, RUN_LABELS } from "../../shared/runs.ts";
import { callMain } from "../bridge.ts";
import { formatCleanupLabel } from "../runs/cleanup-text.ts";
import { requestRun, showDialog, startRun, useRunActive } from "../runs/run-store.ts";
import { formatHeadline, IRREVERSIBLE_WARNINGS } from "../runs/run-text.ts";
import { useSessions } from "../state/sessions-store.ts";
import { useSettings } from "../state/settings-store.ts";
import { Button } from "../ui/Button.tsx";
import { formatAge } from "../ui/time.ts";
import { type Group, sumSizes } from "./groups.ts";

function Figure({ label, bytes, children }: { label: string; bytes?: number; children?: ReactNode }): ReactElement {
  return (
    <section className="figure" aria-label={label}>
      <h2>{label}</h2>
      <p className="figure-value">{bytes === undefined ? "–" : formatBytes(bytes)}</p>
      <div className="figure-note cluster">{children}</div>
    </section>
  );
}

function UndoFigure({ populating, scanning }: Omit<Props, "groups">): ReactElement {
  const undoBytes = useSessions(state => state.overview.undoBytes);
  const settings = useSettings(state => state.settings);
  const isRunActive = useRunActive();
  const { data: run, isFetching } = useQuery({
    queryKey: ["runs", "undoable"],
    // A query cannot resolve to undefined.
    queryFn: async () => (await callMain("runs.undoable")) ?? null,
    // Fetched again after each scan, since the command line also makes runs.
    enabled: !scanning,
  });
  return (
    <Figure label="Undo holds" bytes={populating ? undefined : undoBytes}>
      {run && (
        <span title={`${formatHeadline(run)}, ${formatAge(Date.parse(run.startedAt)).toLowerCase()}`}>
          <Button
            variant="link"
            isDisabled={isRunActive || scanning || isFetching}
            onPress={() => startRun({ kind: "undo", run: run.id })}
          >
            Undo {RUN_LABELS[run.kind].name.toLowerCase()}
          </Button>
        </span>
      )}
      {undoBytes > 0 && (
        <Button variant="link" isDisabled={isRunActive} onPress={() => showDialog({ type: "free-undo" })}>
          Free now…
        </Button>
      )}
      {!run &&
        undoBytes === 0 &&
        settings &&
        (settings.undo ? `Kept ${formatQuantity(settings.undoDays, "day")}` : "Undo is off")}
    </Figure>
  );
}

function describeCleanup(plan: PlanSummary): string {
  if (plan.lines.length === 0) return plan.exclusions.length > 0 ? "See what is held back" : "See the plan";
  const isLossless = plan.lines.every(line => !(line.kind in IRREVERSIBLE_WARNINGS));
  return `Estimate · ${isLossless ? "nothing is lost" : formatPlanQuantity(plan)}`;
}

type ActionProps = { plan: PlanSummary | undefined; isDisabled: boolean };

function CleanupAction({ plan, isDisabled, populating }: ActionProps & { populating: boolean }): ReactElement {
  return (
    <div className="main-action cleanup-action">
      <Button
        variant={plan?.lines.length === 0 ? "default" : "primary"}
        isDisabled={isDisabled || !plan}
        onPress={() => showDialog({ type: "cleanup-plan" })}
      >
        {plan ? formatCleanupLabel(plan) : populating ? "Scanning…" : "Free up space"}
      </Button>
      <p className="figure-note">{plan && describeCleanup(plan)}</p>
    </div>
  );
}

function StripAction({ plan, isDisabled, groups }: ActionProps & { groups: Group[] }): ReactElement | undefined {
  if (!plan || plan.sessionCount === 0) return undefined;
  const request = { kind: "strip", planId: plan.id } as const;
  const quantity = formatPlanQuantity(plan);
  // What a compressed file loses is known only once it is compressed again.
  const isEstimate = groups.some(({ row }) => row.isCompressed && row.actions.strip?.bytes);
  return (
    <div className="main-action strip-action">
      <Button
        isDisabled={isDisabled}
        onPress={() => requestRun({ request, kinds: ["strip"], quantity, bytes: plan.bytes })}
      >
        Strip {quantity} · {isEstimate && "~"}
        {formatBytes(plan.bytes)}
      </Button>
      <div className="figure-note">
        <Button variant="link" isDisabled={isDisabled} onPress={() => startRun({ ...request, review: true })}>
          Review first
        </Button>
      </div>
    </div>
  );
}

type Props = { groups: Group[]; populating: boolean; scanning: boolean };

export const Totals = memo(function Totals({ groups, populating, scanning }: Props): ReactElement {
  const plans = useSessions(state => state.overview.plans);
  const usage = useSessions(state => state.overview.usage);
  const isReplanning = useSessions(state => state.overview.isReplanning);
  const hasSettings = useSettings(state => state.settings !== undefined);
  const isDisabled = useRunActive() || scanning || !hasSettings;
  const totalBytes = usage ? sumBy(Object.values(usage.agentBytes), Number) + usage.ownBytes : sumSizes(groups);
  return (
    <div className="totals">
      <CleanupAction plan={plans.clean} isDisabled={isDisabled} populating={populating} />
      <StripAction plan={plans.strip} isDisabled={isDisabled || isReplanning} groups={groups} />
      <span className="grow" />
      <Figure label="Agents take" bytes={totalBytes}>
        {usage ? `With Ballast's ${formatBytes(usage.ownBytes)}` : "Counting…"}
      </Figure>
      <Figure label="Free on disk" bytes={usage?.freeBytes} />
      <UndoFigure populating={populating} scanning={scanning} />
    </div>
  );
});
