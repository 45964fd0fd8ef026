import { create } from "zustand";
import { EMPTY_OVERVIEW, type Overview } from "../../shared/overview.ts";
import type { SessionRow } from "../../shared/sessions.ts";
import { callMain, subscribeToMain } from "../bridge.ts";
import { reportFailure } from "./notices.ts";

interface Sessions {
  /** In order of arrival. */
  rows: ReadonlyMap<string, SessionRow>;
  overview: Overview;
  /** The initial scan is in progress, so rows stay in arrival order. */
  populating: boolean;
  generatingSamples: boolean;
}

export const useSessions = create<Sessions>(() => ({
  rows: new Map(),
  overview: EMPTY_OVERVIEW,
  populating: true,
  generatingSamples: false,
}));

export const rescan = (): void => reportFailure(callMain("sessions.scan"));

export function setSamplesEnabled(enabled: boolean): void {
  useSessions.setState({ generatingSamples: enabled });
  reportFailure(callMain("samples.use", enabled).finally(() => useSessions.setState({ generatingSamples: false })));
}

/** Each flush aggregates every row, so the delay grows with `rowCount`. */
const getFlushDelayMs = (rowCount: number): number => 100 + rowCount / 40;

/** Batches scan events. The initial scan publishes rows incrementally; a rescan publishes once, at its end. */
export function subscribeToSessions(): void {
  const rows = new Map<string, SessionRow>();
  let { overview } = useSessions.getState();
  let rowsChanged = false;
  let timer: ReturnType<typeof setTimeout> | undefined;

  function flush(): void {
    clearTimeout(timer);
    timer = undefined;
    const visible = useSessions.getState();
    const populating = overview.scanning && (visible.populating || visible.rows.size === 0);
    const shouldPublishRows =
      rowsChanged && (populating ? rows.size !== visible.rows.size : !overview.scanning || rows.size === 0);
    if (shouldPublishRows) rowsChanged = false;
    useSessions.setState({ rows: shouldPublishRows ? new Map(rows) : visible.rows, overview, populating });
  }

  function scheduleFlush(immediate: boolean): void {
    if (immediate) flush();
    else timer ??= setTimeout(flush, getFlushDelayMs(rows.size));
  }

  subscribeToMain("rows", change => {
    const wasEmpty = rows.size === 0;
    for (const row of change.rows) rows.set(row.id, row);
    for (const id of change.removed) rows.delete(id);
    rowsChanged = true;
    scheduleFlush(wasEmpty || rows.size === 0);
  });
  subscribeToMain("overview", next => {
    const isScanBoundary = !next.scanning || !overview.scanning;
    overview = next;
    scheduleFlush(isScanBoundary);
  });
}
