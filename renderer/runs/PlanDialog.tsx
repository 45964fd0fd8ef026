import type { ReactElement, ReactNode } from "react";
import { formatBytes, formatQuantity } from "../../shared/format.ts";
import {
  type ActionKind,
  formatPlanQuantity,
  type PlanFigures,
  type PlanSummary,
  RUN_LABELS,
} from "../../shared/runs.ts";
import { SKIP_REASON_LABELS, type SkipReason } from "../../shared/sessions.ts";
import type { Settings } from "../../shared/settings.ts";
import { useSessions } from "../state/sessions-store.ts";
import { updateSettings, useSettings } from "../state/settings-store.ts";
import { Button } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { Toggle } from "../ui/fields.tsx";
import { Banner } from "../ui/states.tsx";
import { describeExpiry, formatCleanupLabel, formatEstimate, getNetBytes, OPTIONAL_LINES } from "./cleanup-text.ts";
import { requestRun, showDialog, startRun, useRunActive } from "./run-store.ts";

const DEFAULT_LINES = [
  { kind: "compress", setting: "compressDays", subject: "Codex sessions" },
  { kind: "archive", setting: "archiveDays", subject: "omp, pi and Claude Code sessions" },
] as const;

/** How the user includes the sessions that a rule excludes. Any other rule shows its own message. */
const EXCLUSION_HINTS: Partial<Record<SkipReason["code"], string>> = {
  fresh: "Lower the idle days in Settings, or select them.",
  newest: "Select them, or wait for 90 idle days.",
  pinned: "Unpin them to include them.",
  live: "Quit the agent to include them.",
};

type LineProps = { figures: PlanFigures | undefined; emptyText?: string; control?: ReactNode; children: ReactNode };

function Line({ figures, emptyText = "None", control, children }: LineProps): ReactElement {
  return (
    <li className="plan-line">
      <div>{children}</div>
      <span className="muted">{figures ? formatPlanQuantity(figures) : emptyText}</span>
      <span>{figures && formatEstimate(getNetBytes(figures))}</span>
      {control}
    </li>
  );
}

function Lines({ plan, settings }: { plan: PlanSummary; settings: Settings }): ReactElement {
  const expiries = useSessions(state => state.overview.expiries);
  const findLine = (kind: ActionKind): PlanFigures | undefined => plan.lines.find(line => line.kind === kind);
  return (
    <ul className="plan-lines" aria-label="Lines of the plan">
      {DEFAULT_LINES.map(({ kind, setting, subject }) => (
        <Line key={kind} figures={findLine(kind)}>
          <strong>{RUN_LABELS[kind].name}</strong> {subject} idle for {formatQuantity(settings[setting], "day")}
          <p className="muted small">{RUN_LABELS[kind].consequence}</p>
        </Line>
      ))}
      {OPTIONAL_LINES.map(({ kind, setting, label, description }) => (
        <Line
          key={kind}
          figures={findLine(kind)}
          emptyText={settings[setting] ? undefined : ""}
          control={
            <Toggle
              label={label}
              isSelected={settings[setting]}
              onChange={isOn => updateSettings({ [setting]: isOn })}
            />
          }
        >
          <strong>{label}</strong>
          <p className="muted small">{description}</p>
          {kind === "backup" && <p className="small toned tone-warning">{expiries.map(describeExpiry).join(" ")}</p>}
        </Line>
      ))}
    </ul>
  );
}

function Exclusions({ exclusions, suggestion }: PlanSummary): ReactElement | undefined {
  if (exclusions.length === 0) return undefined;
  const applySuggestion = suggestion && (
    <Button
      onPress={() => updateSettings({ archiveDays: suggestion.archiveDays, compressDays: suggestion.compressDays })}
    >
      Use these days
    </Button>
  );
  return (
    <>
      <h3>Held back</h3>
      <ul className="plan-exclusions" aria-label="Held back">
        {exclusions.map(exclusion => (
          <Line key={exclusion.code} figures={exclusion}>
            {SKIP_REASON_LABELS[exclusion.code]}{" "}
            <span className="muted small">· {EXCLUSION_HINTS[exclusion.code] ?? exclusion.message}</span>
          </Line>
        ))}
      </ul>
      {suggestion && (
        <Banner actions={applySuggestion}>
          <strong>About {formatBytes(suggestion.bytes)} more</strong> at{" "}
          {formatQuantity(suggestion.archiveDays, "idle day")} to archive and {suggestion.compressDays} to compress.
        </Banner>
      )}
    </>
  );
}

/** Shows the current clean-up plan, and runs exactly that plan. */
export function PlanDialog(): ReactElement | undefined {
  const { plans, scanning, isReplanning } = useSessions(state => state.overview);
  const { settings } = useSettings();
  const isRunActive = useRunActive();
  const plan = plans.clean;
  if (!plan || !settings) return undefined;
  const isDisabled = scanning || isReplanning || isRunActive || plan.lines.length === 0;
  const request = { kind: "clean", planId: plan.id } as const;
  const kinds = plan.lines.map(line => line.kind);
  const actions = (
    <>
      <Button isDisabled={isDisabled} onPress={() => startRun({ ...request, review: true })}>
        Review first
      </Button>
      <Button
        variant="primary"
        isDisabled={isDisabled}
        onPress={() => requestRun({ request, kinds, quantity: formatPlanQuantity(plan), bytes: getNetBytes(plan) })}
      >
        {formatCleanupLabel(plan)}
      </Button>
    </>
  );
  return (
    <Dialog wide title="Free up space" closeLabel="Close" onClose={() => showDialog(undefined)} actions={actions}>
      <div className="plan-body stack">
        <p className="muted">
          The figures are estimates of what the disk gains today.
          {plan.undoBytes > 0 &&
            ` Undo data holds about ${formatBytes(plan.undoBytes)} more for ${formatQuantity(settings.undoDays, "day")}.`}
        </p>
        <Lines plan={plan} settings={settings} />
        <Exclusions {...plan} />
      </div>
    </Dialog>
  );
}
