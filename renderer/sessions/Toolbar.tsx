import { RotateCw } from "lucide-react";
import { type ReactElement, useMemo } from "react";
import { formatBytes, formatQuantity } from "../../shared/format.ts";
import type { Overview } from "../../shared/overview.ts";
import { useRunActive } from "../runs/run-store.ts";
import { focusSearchResults } from "../search/SearchResults.tsx";
import { rescan, useSessions } from "../state/sessions-store.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { SearchField, Segmented, Select } from "../ui/fields.tsx";
import { Spinner } from "../ui/states.tsx";
import { type Filter, isFiltering, STATUS_FILTERS } from "./listing.ts";
import type { Project } from "./projects.ts";
import { focusTable } from "./SessionTable.tsx";
import { changeFilter, clearFilter, useView } from "./view-store.ts";

/** Smaller projects are reachable through search. */
const MAX_LISTED_PROJECTS = 50;

const LISTS = [
  { value: "sessions", label: "Sessions" },
  { value: "other", label: "Other files" },
] as const;
const AGES = [
  { value: "0", label: "Any age" },
  ...[7, 30, 90, 365].map(days => ({ value: String(days), label: `Idle ${days} days or more` })),
];
const STATE_OPTIONS = Object.entries(STATUS_FILTERS).map(([value, { label }]) => ({
  value: value as Filter["state"],
  label,
}));

function ProjectSelect({ projects }: { projects: Project[] }): ReactElement {
  const selected = useView(state => state.filter.projects);
  const multipleLabel = selected && selected.length > 1 ? formatQuantity(selected.length, "project") : undefined;
  // A memo key without sizes, which change throughout a scan.
  const listed = JSON.stringify(
    projects
      .slice(0, MAX_LISTED_PROJECTS)
      .map(({ path, name }) => [name, path])
      .sort(),
  );
  const options = useMemo(
    () => [
      { value: "all", label: "All projects" },
      ...(multipleLabel ? [{ value: "several", label: multipleLabel }] : []),
      ...(JSON.parse(listed) as string[][]).map(([label, path]) => ({ value: `in:${path}`, label })),
    ],
    [listed, multipleLabel],
  );
  return (
    <Select
      label="Project"
      options={options}
      value={multipleLabel ? "several" : selected ? `in:${selected[0]}` : "all"}
      onChange={value =>
        value === "several" || changeFilter({ projects: value === "all" ? undefined : [value.slice("in:".length)] })
      }
    />
  );
}

export const describeScan = ({ scannedBytes, foundBytes }: Overview): string =>
  foundBytes > 0 ? `Scanning ${formatBytes(scannedBytes)} of ${formatBytes(foundBytes)}` : "Looking for sessions…";

function ScanStatus(): ReactElement {
  const overview = useSessions(state => state.overview);
  const isRunActive = useRunActive();
  if (!overview.scanning || isRunActive)
    return <IconButton icon={RotateCw} label="Scan again" isDisabled={isRunActive} onPress={rescan} />;
  return (
    <span className="scan-status cluster muted small">
      <span className="truncate">{describeScan(overview)}</span>
      <Spinner />
    </span>
  );
}

/** The table is focused last, so it keeps it if it has rows. */
function focusFirstList(): void {
  focusSearchResults();
  focusTable();
}

export function Toolbar({ projects }: { projects: Project[] }): ReactElement {
  const filter = useView(state => state.filter);
  const list = useView(state => state.list);
  return (
    <div className="toolbar cluster">
      <Segmented label="List" options={LISTS} value={list} onChange={list => useView.setState({ list })} />
      <SearchField
        label={list === "other" ? "Search paths" : "Search sessions"}
        value={filter.search}
        onChange={search => changeFilter({ search })}
        onKeyDown={event => (event.key === "ArrowDown" ? focusFirstList() : event.continuePropagation())}
      />
      {list === "sessions" && (
        <>
          <ProjectSelect projects={projects} />
          <Select
            label="Age"
            options={AGES}
            value={String(filter.idleDays)}
            onChange={days => changeFilter({ idleDays: Number(days) })}
          />
          <Select
            label="Status"
            options={STATE_OPTIONS}
            value={filter.state}
            onChange={state => changeFilter({ state })}
          />
        </>
      )}
      {isFiltering(filter) && (
        <Button variant="quiet" onPress={clearFilter}>
          Clear
        </Button>
      )}
      <span className="grow" />
      <ScanStatus />
    </div>
  );
}
