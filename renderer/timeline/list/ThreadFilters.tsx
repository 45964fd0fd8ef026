import type { ReactElement } from "react";
import { STATUS_LABELS } from "../../../shared/thread-text.ts";
import type { DisplayStatus } from "../../../shared/threads.ts";
import { SearchField, Select } from "../../ui/fields.tsx";
import { updateFilter, useTimeline } from "../timeline-store.ts";

const STATUSES = [
  { value: "all" as const, label: "Any status" },
  ...Object.entries(STATUS_LABELS).map(([value, label]) => ({ value: value as DisplayStatus, label })),
];
const ORDERS = [
  { value: "recent", label: "Newest" },
  { value: "size", label: "Largest" },
] as const;

export function ThreadFilters(): ReactElement {
  const filter = useTimeline(state => state.filter);
  return (
    <div className="thread-filters">
      <SearchField label="Search threads" value={filter.search} onChange={search => updateFilter({ search })} />
      <div className="cluster">
        <Select label="Status" options={STATUSES} value={filter.status} onChange={status => updateFilter({ status })} />
        <Select label="Order" options={ORDERS} value={filter.order} onChange={order => updateFilter({ order })} />
      </div>
    </div>
  );
}
