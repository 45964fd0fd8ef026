import { memo, type ReactElement, useState } from "react";
import { AGENT_LABELS } from "../../shared/agents.ts";
import { formatBytes, formatQuantity } from "../../shared/format.ts";
import type { FileProblem, LiveAgent } from "../../shared/sessions.ts";
import { callMain } from "../bridge.ts";
import { describeExpiry } from "../runs/cleanup-text.ts";
import { showDialog } from "../runs/run-store.ts";
import { ScheduleBanners } from "../runs/ScheduleBanners.tsx";
import { reportFailure } from "../state/notices.ts";
import { useSessions } from "../state/sessions-store.ts";
import { updateSettings, useSettings } from "../state/settings-store.ts";
import { Button } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { Banner } from "../ui/states.tsx";

const MAX_LISTED_PROBLEMS = 200;

function LiveAgents({ agents }: { agents: LiveAgent[] }): ReactElement {
  const blocked = useSessions(state => state.overview.plans.clean?.exclusions.find(({ code }) => code === "live"));
  const headlines = [...Map.groupBy(agents, ({ agent }) => AGENT_LABELS[agent])].map(([name, processes]) => {
    const pids = processes.flatMap(({ pid }) => pid ?? []);
    return pids.length > 0
      ? `${name} is running (pid ${pids.join(", ")}).`
      : `${name} may be running: the list of processes cannot be read.`;
  });
  return (
    <Banner tone="warning">
      <strong>{headlines.join(" ")}</strong>{" "}
      {blocked
        ? `Quit it to free about ${formatBytes(blocked.bytes)} in ${formatQuantity(blocked.sessionCount, "session")}.`
        : "Ballast changes no session that it may have open."}
    </Banner>
  );
}

/** Asks once. The plan continues to show which sessions expire. */
function BackupQuestion(): ReactElement | undefined {
  const expiries = useSessions(state => state.overview.expiries);
  const isAnswered = useSettings(({ settings }) => !settings || settings.hasAnsweredBackup || settings.cleanBacksUp);
  if (isAnswered || expiries.length === 0) return undefined;
  function acceptBackup(): void {
    updateSettings({ hasAnsweredBackup: true, cleanBacksUp: true });
    showDialog({ type: "cleanup-plan" });
  }
  const actions = (
    <>
      <Button variant="quiet" onPress={() => updateSettings({ hasAnsweredBackup: true })}>
        Don't back up
      </Button>
      <Button onPress={acceptBackup}>Back them up…</Button>
    </>
  );
  return (
    <Banner tone="warning" actions={actions}>
      {expiries.map(describeExpiry).join(" ")}
    </Banner>
  );
}

function SettingsProblem({ problem }: { problem: FileProblem }): ReactElement {
  const reset = <Button onPress={() => reportFailure(callMain("settings.reset"))}>Reset to defaults</Button>;
  return (
    <Banner tone="danger" actions={reset}>
      {problem.message} <span className="muted">{problem.path}</span>
    </Banner>
  );
}

function Problems({ problems }: { problems: FileProblem[] }): ReactElement {
  const [open, setOpen] = useState(false);
  const [first] = problems;
  const more = problems.length > 1 && (
    <Button variant="quiet" onPress={() => setOpen(true)}>
      {formatQuantity(problems.length, "problem")}…
    </Button>
  );
  return (
    <>
      <Banner tone="warning" actions={more}>
        {first.message} <span className="muted">{first.path}</span>
      </Banner>
      {open && (
        <Dialog wide focusContent title="What the scan could not use" closeLabel="Close" onClose={() => setOpen(false)}>
          {problems.slice(0, MAX_LISTED_PROBLEMS).map(({ path, message }) => (
            <div key={path + message} className="selectable">
              <p>{message}</p>
              <p className="muted small">{path}</p>
            </div>
          ))}
          {problems.length > MAX_LISTED_PROBLEMS && (
            <p className="muted">And {problems.length - MAX_LISTED_PROBLEMS} more.</p>
          )}
        </Dialog>
      )}
    </>
  );
}

export const StoreBanners = memo(function StoreBanners(): ReactElement {
  const liveAgents = useSessions(state => state.overview.liveAgents);
  const problems = useSessions(state => state.overview.problems);
  const settingsProblem = useSessions(state => state.overview.settingsProblem);
  return (
    <div className="store-banners">
      {settingsProblem && <SettingsProblem problem={settingsProblem} />}
      <BackupQuestion />
      <ScheduleBanners />
      {liveAgents.length > 0 && <LiveAgents agents={liveAgents} />}
      {problems.length > 0 && <Problems problems={problems} />}
    </div>
  );
});
