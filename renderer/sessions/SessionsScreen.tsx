import "./sessions.css";
import "./table.css";
import { SearchX } from "lucide-react";
import { memo, type ReactElement, useCallback, useDeferredValue, useEffect, useMemo } from "react";
import { useShallow } from "zustand/react/shallow";
import type { SessionRow } from "../../shared/sessions.ts";
import { SearchResults } from "../search/SearchResults.tsx";
import { useNavigation } from "../state/navigation.ts";
import { useSessions } from "../state/sessions-store.ts";
import { Button } from "../ui/Button.tsx";
import { EmptyState, LoadingState } from "../ui/states.tsx";
import { type Group, getProjectName, groupRows } from "./groups.ts";
import { expandGroups, filterGroups, sortById, sortGroups } from "./listing.ts";
import { NoSessions } from "./NoSessions.tsx";
import { OtherFiles } from "./OtherFiles.tsx";
import { listProjects, type Project } from "./projects.ts";
import { SelectionBar } from "./SelectionBar.tsx";
import { focusTable, SessionTable } from "./SessionTable.tsx";
import { StoreBanners } from "./StoreBanners.tsx";
import { StoreChart } from "./StoreChart.tsx";
import { describeScan, Toolbar } from "./Toolbar.tsx";
import { Totals } from "./Totals.tsx";
import { clearFilter, useView } from "./view-store.ts";

/** Without sessions, fewer bytes of other files than this still show the first-run screen. */
const MIN_OTHER_BYTES = 1_000_000;

type SessionListProps = { groups: Group[]; projects: Project[]; populating: boolean };

const SessionList = memo(function SessionList({ groups, projects, populating }: SessionListProps): ReactElement {
  const { sort, filter, expanded, selected } = useView();
  // While `populating`, rows are appended so that none moves under the pointer, unless the user has sorted.
  const keepsArrivalOrder = populating && sort === useView.getInitialState().sort;
  // Ties sort by id, so that the order is the same after each scan.
  const byId = useMemo(() => (keepsArrivalOrder ? undefined : sortById(groups)), [groups, keepsArrivalOrder]);
  const sorted = useMemo(
    () => (byId ? sortGroups(byId, sort, filter.kind) : groups),
    [groups, byId, sort, filter.kind],
  );
  const visible = useMemo(() => filterGroups(sorted, filter, Date.now()), [sorted, filter]);
  const tableGroups = useMemo(() => expandGroups(visible, expanded), [visible, expanded]);
  // Filtered-out rows are excluded from actions.
  const selection = useMemo(
    () => (selected.size > 0 ? tableGroups.filter(group => selected.has(group.row.id)) : []),
    [tableGroups, selected],
  );
  const getUniqueName = useMemo(() => {
    const names = new Map(projects.map(({ path, name }) => [path, name]));
    return (project: string): string => names.get(project) ?? getProjectName(project);
  }, [projects]);
  const isSearching = filter.search.trim() !== "";
  const groupsById = useMemo(
    () => new Map(isSearching ? groups.map(group => [group.row.id, group]) : []),
    [groups, isSearching],
  );
  const isIncluded = useCallback(
    (row: SessionRow): boolean => {
      const group = groupsById.get(row.id);
      return group !== undefined && filterGroups([group], { ...filter, search: "" }, Date.now()).length > 0;
    },
    [groupsById, filter],
  );
  return (
    <>
      {tableGroups.length > 0 && (
        <SessionTable groups={tableGroups} selection={selection} getProjectName={getUniqueName} />
      )}
      {isSearching && <SearchResults query={filter.search} isIncluded={isIncluded} getProjectName={getUniqueName} />}
      {tableGroups.length === 0 && !isSearching && (
        <EmptyState
          icon={SearchX}
          title="No session matches"
          actions={<Button onPress={clearFilter}>Clear filters</Button>}
        />
      )}
      <SelectionBar visible={visible} selection={selection} />
    </>
  );
});

function ScanProgress(): ReactElement {
  const { overview, generatingSamples } = useSessions();
  return <LoadingState label={generatingSamples ? "Writing sample sessions…" : describeScan(overview)} />;
}

export function SessionsScreen(): ReactElement {
  // Deferred, so that rendering a long list does not block input.
  const { rows, populating, scanning } = useDeferredValue(
    useSessions(useShallow(({ rows, populating, overview }) => ({ rows, populating, scanning: overview.scanning }))),
  );
  const generatingSamples = useSessions(state => state.generatingSamples);
  const groups = useMemo(() => groupRows(rows), [rows]);
  const projects = useMemo(() => listProjects(groups), [groups]);
  const list = useView(state => state.list);
  const hasOtherData = useSessions(
    ({ overview }) => overview.undoBytes > 0 || (overview.usage?.otherBytes ?? 0) >= MIN_OTHER_BYTES,
  );
  const isEmpty = groups.length === 0 && !hasOtherData;
  // The screen remains mounted behind an open transcript, which preserves its scroll position.
  const isCovered = useNavigation(state => state.sessionId !== undefined);
  useEffect(() => {
    if (!isCovered && useView.getState().activeId) focusTable();
  }, [isCovered]);
  return (
    <div className={isCovered ? "screen screen-covered" : "screen"} aria-busy={populating}>
      <h1 className="visually-hidden">Sessions</h1>
      {isEmpty && <StoreBanners />}
      {isEmpty && (populating || generatingSamples ? <ScanProgress /> : <NoSessions />)}
      {!isEmpty && (
        <>
          <Totals scanning={scanning} populating={populating} groups={groups} />
          <StoreChart groups={groups} projects={projects} />
          <StoreBanners />
          <Toolbar projects={projects} />
          {list === "other" ? (
            <OtherFiles />
          ) : (
            <SessionList populating={populating} groups={groups} projects={projects} />
          )}
        </>
      )}
    </div>
  );
}
