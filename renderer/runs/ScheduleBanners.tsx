import { type ReactElement, useEffect } from "react";
import { create } from "zustand";
import { describeScheduleFailure } from "../../shared/schedule.ts";
import { callMain } from "../bridge.ts";
import { showScreen } from "../state/navigation.ts";
import { reportFailure } from "../state/notices.ts";
import { useSessions } from "../state/sessions-store.ts";
import { Button } from "../ui/Button.tsx";
import { Banner } from "../ui/states.tsx";
import { useRuns } from "./run-store.ts";
import { useSchedule } from "./use-schedule.ts";

/** Global, so that an offer persists across screens until it is answered or the window closes. */
const useOffer = create<{ status: "pending" | "shown" | "answered" }>(() => ({ status: "pending" }));

/** Offers the schedule after the first clean-up, and reports a schedule that fails. */
export function ScheduleBanners(): ReactElement | undefined {
  const { schedule, pendingInterval, error, changeInterval } = useSchedule();
  const { status } = useOffer();
  const isSamples = useSessions(state => state.overview.samples);
  const hasCleaned = useRuns(({ run }) => run?.kind === "clean" && run.status === "completed" && run.totals.done > 0);
  const shouldOffer = status === "pending" && hasCleaned && !isSamples && schedule?.wasOffered === false;
  useEffect(() => {
    if (!shouldOffer) return;
    useOffer.setState({ status: "shown" });
    reportFailure(callMain("schedule.markOffered"));
  }, [shouldOffer]);
  const isOn = schedule !== undefined && schedule.interval !== "off";
  useEffect(() => {
    if (isOn) useOffer.setState({ status: "answered" });
  }, [isOn]);

  if (!schedule || isSamples) return undefined;
  const failure = describeScheduleFailure(schedule);
  if (failure) {
    return (
      <Banner tone="warning" actions={<Button onPress={() => showScreen("settings")}>Show in Settings</Button>}>
        <strong>The schedule needs attention.</strong> {failure}
      </Banner>
    );
  }
  if (status !== "shown") return undefined;
  const actions = (
    <>
      <Button isPending={pendingInterval !== undefined} onPress={() => changeInterval("weekly")}>
        Clean up weekly
      </Button>
      <Button variant="quiet" onPress={() => useOffer.setState({ status: "answered" })}>
        No thanks
      </Button>
    </>
  );
  return (
    <Banner tone={error ? "danger" : "info"} actions={actions}>
      <strong>Keep the space free?</strong> {error ?? "Ballast can repeat this clean-up, even with the window closed."}
    </Banner>
  );
}
