import { useMutation, useQuery } from "@tanstack/react-query";
import type { Schedule, ScheduleInterval } from "../../shared/schedule.ts";
import { callMain } from "../bridge.ts";
import { queryClient } from "../state/query-client.ts";

const POLL_INTERVAL_MS = 60_000;
const QUERY_KEY = ["schedule"];

interface ScheduleState {
  schedule: Schedule | undefined;
  /** The interval that is being installed. */
  pendingInterval: ScheduleInterval | undefined;
  /** Why the last change failed. */
  error: string | undefined;
  changeInterval(interval: ScheduleInterval): void;
}

/** Also rescans when another process has finished a run since the last call. */
async function fetchSchedule(): Promise<Schedule> {
  const previous = queryClient.getQueryData<Schedule>(QUERY_KEY);
  const schedule = await callMain("schedule.get");
  const runId = schedule.lastRun?.runId;
  if (runId && previous && previous.lastRun?.runId !== runId) await callMain("sessions.scan");
  return schedule;
}

export function useSchedule(): ScheduleState {
  const { data: schedule } = useQuery({
    queryKey: QUERY_KEY,
    queryFn: fetchSchedule,
    refetchInterval: POLL_INTERVAL_MS,
    refetchOnWindowFocus: true,
    // `fetchSchedule` compares with the previous result, also after a screen that has no observer.
    gcTime: Infinity,
  });
  const { mutate, isPending, variables, error } = useMutation({
    mutationFn: (interval: ScheduleInterval) => callMain("schedule.set", interval),
    onSettled: () => queryClient.invalidateQueries({ queryKey: QUERY_KEY }),
  });
  return {
    schedule,
    pendingInterval: isPending ? variables : undefined,
    error: error?.message,
    changeInterval: mutate,
  };
}
