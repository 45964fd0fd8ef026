import { create } from "zustand";
import type { Request } from "../../shared/ipc.ts";
import type { ActionKind, RunView } from "../../shared/runs.ts";
import { callMain, subscribeToMain } from "../bridge.ts";
import { reportFailure } from "../state/notices.ts";
import { queryClient } from "../state/query-client.ts";
import { useSessions } from "../state/sessions-store.ts";
import { useSettings } from "../state/settings-store.ts";
import { IRREVERSIBLE_WARNINGS } from "./run-text.ts";

/** A modal dialog, independent of the current screen. */
type RunDialog =
  | { type: "review" | "details" | "without-undo"; run: RunView }
  | ({ type: "irreversible" } & RunProposal)
  | { type: "free-undo" | "cleanup-plan" };

/** A run, with the figures that the user saw on its button. */
export interface RunProposal {
  request: Request<"runs.start">;
  /** The actions in it. */
  kinds: ActionKind[];
  /** For example "3 sessions". */
  quantity: string;
  bytes: number;
}

interface Runs {
  /** The active run, or the last run until its result is dismissed. */
  run?: RunView;
  /** A start or resume request has not settled. */
  pending: boolean;
  isCancelling: boolean;
  dialog?: RunDialog;
  /** The screen's own bottom bar has replaced the result, until the next run. */
  isResultCovered: boolean;
}

export const useRuns = create<Runs>(() => ({ pending: false, isCancelling: false, isResultCovered: false }));

// A page reloaded during a run has no pending request, only the run's events.
export const hasActiveRun = ({ pending, run }: Runs): boolean => pending || run?.status === "running";
export const useRunActive = (): boolean => useRuns(hasActiveRun);

export const showDialog = (dialog: RunDialog | undefined): void => useRuns.setState({ dialog });
export const dismissResult = (): void => useRuns.setState({ run: undefined });

/** Refetches every query whose key starts with "runs". */
const invalidateRuns = (): Promise<void> => queryClient.invalidateQueries({ queryKey: ["runs"] });

/** Marks a run as pending until `request` settles and the queries that depend on it are current. */
export async function trackRun(request: Promise<RunView>): Promise<RunView> {
  useRuns.setState({ pending: true, run: undefined, isResultCovered: false });
  try {
    const run = await request;
    useRuns.setState({ run });
    return run;
  } catch (error) {
    dismissResult();
    throw error;
  } finally {
    await invalidateRuns();
    useRuns.setState({ pending: false, isCancelling: false });
  }
}

export function showRun(request: Promise<RunView>): void {
  showDialog(undefined);
  reportFailure(trackRun(request).then(run => run.status === "awaiting_input" && showDialog({ type: "review", run })));
}

/** Undoes the transcript `id` of the run `runId`. It preserves the open dialog and the run bar's result. */
export async function undoTranscript(runId: string, id: string): Promise<RunView> {
  const previous = useRuns.getState().run;
  try {
    return await trackRun(callMain("runs.start", { kind: "undo", run: runId, ids: [id] }));
  } finally {
    if (previous) useRuns.setState({ run: await callMain("runs.get", { id: previous.id }) });
  }
}

export const startRun = (request: Request<"runs.start">): void => showRun(callMain("runs.start", request));
export const resumeRun = (id: string, withoutUndo?: boolean): void =>
  showRun(callMain("runs.resume", { id, withoutUndo }));

/** Starts a run. It requests confirmation only if undo is off and one of its actions needs undo data to be reversed. */
export function requestRun(proposal: RunProposal): void {
  const isIrreversible =
    !useSettings.getState().settings?.undo && proposal.kinds.some(kind => kind in IRREVERSIBLE_WARNINGS);
  if (isIrreversible) showDialog({ type: "irreversible", ...proposal });
  else startRun(proposal.request);
}

export function cancelRun(): void {
  useRuns.setState({ isCancelling: true });
  reportFailure(callMain("runs.cancel").finally(() => useRuns.setState({ isCancelling: false })));
}

export function discardRun(id: string): void {
  useRuns.setState(({ run }) => ({ dialog: undefined, run: run?.id === id ? undefined : run }));
  reportFailure(callMain("runs.dismiss", { id }).finally(invalidateRuns));
}

export function freeUndoData(): void {
  useRuns.setState({ dialog: undefined, run: undefined });
  reportFailure(callMain("undo.free").finally(invalidateRuns));
}

/** Reads the shown result again, whose undo data may have expired. */
async function refreshResult(): Promise<void> {
  const { run, pending } = useRuns.getState();
  const current = run?.undoable && !pending ? await callMain("runs.get", { id: run.id }) : undefined;
  if (current && useRuns.getState().run === run) useRuns.setState({ run: current });
}

export function subscribeToRuns(): void {
  subscribeToMain("run", run => useRuns.setState({ run }));
  useSessions.subscribe(({ overview }, previous) => {
    // The samples have their own runs.
    if (overview.samples !== previous.overview.samples) {
      dismissResult();
      queryClient.resetQueries({ queryKey: ["runs"] });
    } else if (overview.undoBytes !== previous.overview.undoBytes) {
      invalidateRuns();
      if (overview.undoBytes < previous.overview.undoBytes) reportFailure(refreshResult());
    }
  });
}
