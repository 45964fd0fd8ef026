import type { ReactElement } from "react";
import { formatCount } from "../../shared/format.ts";
import { describeScheduledRun, formatDateTime, SCHEDULER_LABELS, type ScheduledRun } from "../../shared/schedule.ts";
import { useSchedule } from "../runs/use-schedule.ts";
import { openThread } from "../state/navigation.ts";
import { useSessions } from "../state/sessions-store.ts";
import { Button } from "../ui/Button.tsx";
import { InlineField, Segmented, Switch } from "../ui/fields.tsx";
import { Banner } from "../ui/states.tsx";
import { Section } from "./Section.tsx";

const INTERVALS = [
  { value: "daily", label: "Daily" },
  { value: "weekly", label: "Weekly" },
] as const;

function LastRun({ run }: { run: ScheduledRun }): ReactElement {
  const { runId, skipped, errors } = run;
  return (
    <div className="stack">
      <InlineField label={`Last run, ${formatDateTime(run.startedAt)}`} description={describeScheduledRun(run)}>
        {runId && <Button onPress={() => openThread(runId)}>Show in Timeline</Button>}
      </InlineField>
      {errors.length > 0 && (
        <Banner tone="danger">
          {errors.map(error => (
            <p key={error}>{error}</p>
          ))}
        </Banner>
      )}
      {skipped.length > 0 && (
        <ul className="schedule-skipped small" aria-label="Skipped sessions">
          {skipped.map(({ label, count, message }) => (
            <li key={label}>
              <span>{formatCount(count)} skipped</span> <span className="muted">{message}</span>
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}

export function ScheduleSection(): ReactElement {
  const { schedule, pendingInterval, error, changeInterval } = useSchedule();
  const isSamples = useSessions(state => state.overview.samples);
  const interval = pendingInterval ?? schedule?.interval ?? "off";
  const { scheduler, nextRunAt, lastRun, problem } = (!isSamples && schedule) || {};
  const nextRun =
    scheduler && nextRunAt && `Next run ${formatDateTime(nextRunAt)}, by ${SCHEDULER_LABELS[scheduler]}. `;
  const repair = problem && <Button onPress={() => changeInterval(interval)}>Repair</Button>;
  return (
    <Section title="Schedule">
      <Switch
        label="Free up space on a schedule"
        description={
          isSamples
            ? "Leave the sample data to change the schedule."
            : "Runs your saved clean-up, even with the window closed. A strip or a deletion always keeps undo data."
        }
        isDisabled={!schedule || isSamples}
        isSelected={interval !== "off"}
        onChange={isOn => changeInterval(isOn ? "weekly" : "off")}
      />
      {(error || problem) && (
        <div>
          <Banner tone={error ? "danger" : "warning"} actions={repair}>
            {error ?? problem}
          </Banner>
        </div>
      )}
      {interval !== "off" && scheduler && (
        <InlineField label="Repeat" description={[nextRun, "A missed run starts within an hour of waking."]}>
          <Segmented label="Repeat" options={INTERVALS} value={interval} onChange={changeInterval} />
        </InlineField>
      )}
      {lastRun && <LastRun run={lastRun} />}
    </Section>
  );
}
