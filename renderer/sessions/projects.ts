import { type Group, getProjectName, sumSizes } from "./groups.ts";

export interface Project {
  path: string;
  /** The end of `path` that distinguishes it from the other projects. */
  name: string;
  size: number;
}

/** Names each of `paths` by the fewest trailing segments that no other path ends with. */
function getProjectNames(paths: string[], segmentCount = 1): [path: string, name: string][] {
  const suffixPattern = new RegExp(`(?:[^\\\\/]+[\\\\/]+){${segmentCount - 1}}[^\\\\/]+(?=[\\\\/]*$)`);
  return [...Map.groupBy(paths, path => suffixPattern.exec(path)?.[0])].flatMap(([suffix, members]) => {
    if (suffix === undefined) return members.map((path): [string, string] => [path, path || getProjectName(path)]);
    return members.length === 1 ? [[members[0], suffix]] : getProjectNames(members, segmentCount + 1);
  });
}

/** Largest first. */
export function listProjects(groups: Group[]): Project[] {
  const groupsByPath = Map.groupBy(groups, group => group.row.project);
  return getProjectNames([...groupsByPath.keys()])
    .map(([path, name]) => ({ path, name, size: sumSizes(groupsByPath.get(path) ?? []) }))
    .sort((a, b) => b.size - a.size);
}
