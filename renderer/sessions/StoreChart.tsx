import { memo, type ReactElement } from "react";
import { AGENT_LABELS, type AgentId } from "../../shared/agents.ts";
import { sumBy } from "../../shared/collections.ts";
import { formatQuantity } from "../../shared/format.ts";
import type { DiskUsage } from "../../shared/overview.ts";
import { addBreakdown, createBreakdown } from "../../shared/sessions.ts";
import { useSessions } from "../state/sessions-store.ts";
import { Segmented } from "../ui/fields.tsx";
import { getKindShares, type Share, ShareBar } from "../ui/ShareBar.tsx";
import type { Group } from "./groups.ts";
import type { Filter } from "./listing.ts";
import type { Project } from "./projects.ts";
import { changeFilter, useView } from "./view-store.ts";

const MAX_NAMED_PROJECTS = 5;
// No path contains a NUL, so these cannot collide with a project.
const OTHER_PROJECTS_KEY = "\0projects";
const OTHER_FILES_KEY = "\0files";

const DIMENSIONS = [
  { value: "agent", label: "Agent" },
  { value: "project", label: "Project" },
  { value: "kind", label: "Kind" },
] as const;

/** A share, with the filter that selects its sessions. */
type FilterShare = Share<string> & { filter: Partial<Filter>; isSelected: boolean };

const getRankColor = (rank: number): string => `color-mix(in oklab, var(--project) ${100 - rank * 15}%, var(--bg))`;

function splitByAgent(groups: Group[], usage: DiskUsage | undefined, filter: Filter): FilterShare[] {
  return (Object.keys(AGENT_LABELS) as AgentId[]).map(agent => ({
    key: agent,
    label: AGENT_LABELS[agent],
    bytes: usage ? (usage.agentBytes[agent] ?? 0) : sumBy(groups, ({ row, size }) => row.agent === agent && size),
    color: `var(--agent-${agent})`,
    filter: { agent },
    isSelected: filter.agent === agent,
  }));
}

function splitByProject(projects: Project[], filter: Filter): FilterShare[] {
  const named = projects.length > MAX_NAMED_PROJECTS + 1 ? projects.slice(0, MAX_NAMED_PROJECTS) : projects;
  const rest = projects.slice(named.length);
  const createShare = (key: string, label: string, members: Project[], rank: number): FilterShare => ({
    key,
    label,
    bytes: sumBy(members, project => project.size),
    color: getRankColor(rank),
    filter: { projects: members.map(project => project.path) },
    isSelected: members.some(project => project.path === filter.projects?.[0]),
  });
  return [
    ...named.map((project, rank) => createShare(project.path, project.name, [project], rank)),
    createShare(OTHER_PROJECTS_KEY, formatQuantity(rest.length, "other"), rest, MAX_NAMED_PROJECTS),
  ];
}

function splitByKind(groups: Group[], filter: Filter): FilterShare[] {
  const breakdown = groups.reduce((total, group) => addBreakdown(total, group.breakdown), createBreakdown());
  return getKindShares(breakdown).map(share => ({
    ...share,
    filter: { kind: share.key },
    isSelected: filter.kind === share.key,
  }));
}

export const StoreChart = memo(function StoreChart(props: { groups: Group[]; projects: Project[] }): ReactElement {
  const { groups, projects } = props;
  const chart = useView(state => state.chart);
  const filter = useView(state => state.filter);
  const usage = useSessions(state => state.overview.usage);
  const sessionShares = {
    agent: () => splitByAgent(groups, usage, filter),
    project: () => splitByProject(projects, filter),
    kind: () => splitByKind(groups, filter),
  }[chart]();
  // An agent's share already includes its other files.
  const otherBytes = chart === "agent" ? 0 : (usage?.otherBytes ?? 0);
  const otherShare = { key: OTHER_FILES_KEY, label: "Other files", bytes: otherBytes, color: "var(--border-strong)" };
  function selectShare(key: string | undefined): void {
    if (chart !== "agent") useView.setState({ list: key === OTHER_FILES_KEY ? "other" : "sessions" });
    changeFilter(
      sessionShares.find(share => share.key === key)?.filter ?? {
        [chart === "project" ? "projects" : chart]: undefined,
      },
    );
  }
  return (
    <div className="store-chart">
      <ShareBar
        label={`By ${chart}`}
        shares={[...sessionShares, otherShare].filter(share => share.bytes > 0)}
        selected={sessionShares.find(share => share.isSelected)?.key}
        onSelect={selectShare}
      />
      <Segmented label="Split by" options={DIMENSIONS} value={chart} onChange={chart => useView.setState({ chart })} />
    </div>
  );
});
