import { create } from "zustand";
import { useRuns } from "../runs/run-store.ts";
import { useNavigation } from "../state/navigation.ts";
import { useSessions } from "../state/sessions-store.ts";
import type { Group } from "./groups.ts";
import { type Column, type Filter, NO_FILTER, type Sort } from "./listing.ts";

/** The table's view state, which persists across screen changes. */
interface View {
  list: "sessions" | "other";
  chart: "agent" | "project" | "kind";
  /** The selected row of the other files. */
  otherId?: string;
  sort: Sort;
  filter: Filter;
  expanded: ReadonlySet<string>;
  selected: ReadonlySet<string>;
  /** The keyboard cursor's row, and the anchor of a range selection. */
  activeId?: string;
  anchorId?: string;
}

export const useView = create<View>(() => ({
  list: "sessions",
  chart: "agent",
  sort: { column: "size", descending: true },
  filter: NO_FILTER,
  expanded: new Set(),
  selected: new Set(),
}));

function toggleId(ids: ReadonlySet<string>, id: string): Set<string> {
  return ids.symmetricDifference(new Set([id]));
}

export const changeFilter = (change: Partial<Filter>): void =>
  useView.setState(({ filter }) => ({ filter: { ...filter, ...change } }));

export const clearFilter = (): void => useView.setState({ filter: NO_FILTER });

// A filter on real sessions does not apply to the samples, or the reverse.
useSessions.subscribe((state, previous) => state.overview.samples !== previous.overview.samples && clearFilter());

/** The bottom bar describes a selection or an open session from when it changes, and a run from when it starts. */
function coverRunResult(): void {
  const { list, selected, otherId } = useView.getState();
  const { screen, sessionId } = useNavigation.getState();
  const hasSelection = list === "other" ? otherId !== undefined : selected.size > 0;
  useRuns.setState({ isResultCovered: screen === "sessions" && (sessionId !== undefined || hasSelection) });
}

useNavigation.subscribe(coverRunResult);
useView.subscribe(({ list, selected, otherId }, previous) => {
  if (list !== previous.list || selected !== previous.selected || otherId !== previous.otherId) coverRunResult();
});

export function sortByColumn(column: Column): void {
  const largestFirst = column === "size" || column === "reclaimable" || column === "lastActive";
  useView.setState(({ sort }) => ({
    sort: { column, descending: sort.column === column ? !sort.descending : largestFirst },
  }));
}

export const toggleExpanded = (id: string): void =>
  useView.setState(({ expanded }) => ({ expanded: toggleId(expanded, id) }));

export const selectOnly = (id: string): void =>
  useView.setState({ selected: new Set([id]), activeId: id, anchorId: id });

export const toggleSelected = (id: string): void =>
  useView.setState(({ selected }) => ({ selected: toggleId(selected, id), activeId: id, anchorId: id }));

export const selectGroups = (groups: Group[]): void =>
  useView.setState({ selected: new Set(groups.map(group => group.row.id)) });

export function selectRange(groups: Group[], index: number): void {
  const { anchorId } = useView.getState();
  const anchor = Math.max(
    0,
    groups.findIndex(group => group.row.id === anchorId),
  );
  selectGroups(groups.slice(Math.min(anchor, index), Math.max(anchor, index) + 1));
  useView.setState({ activeId: groups[index].row.id });
}
