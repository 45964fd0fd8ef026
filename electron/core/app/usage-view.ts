import path from "node:path";
import type { AgentId } from "../../../shared/agents.ts";
import { sumBy } from "../../../shared/collections.ts";
import { OTHER_FILE_KINDS, type OtherFileRow } from "../../../shared/other-files.ts";
import type { DiskUsage } from "../../../shared/overview.ts";
import { hashText } from "../sessions/session.ts";
import type { MeasuredFile, Usage } from "../sessions/usage.ts";

/** This many files of one kind in one directory share a row. */
const MIN_GROUP_SIZE = 10;
const MAX_OTHER_ROWS = 200;

export interface OtherFileGroup {
  row: OtherFileRow;
  files: MeasuredFile[];
}

function createGroup(files: MeasuredFile[]): OtherFileGroup {
  const [{ path: file, agent, kind, advice = OTHER_FILE_KINDS[kind].advice }] = files;
  const rowPath = files.length > 1 ? path.dirname(file) : file;
  const size = sumBy(files, member => member.size);
  const id = hashText(`${kind}/${advice}/${rowPath}`);
  return { row: { id, path: rowPath, agent, kind, advice, size, count: files.length }, files };
}

/** Largest first, without empty files. Each orphan has its own row, since the user decides on each. */
export function groupOtherFiles(otherFiles: MeasuredFile[]): OtherFileGroup[] {
  const groups = Map.groupBy(
    otherFiles.filter(file => file.size > 0),
    file => `${file.kind}/${file.advice}/${path.dirname(file.path)}`,
  );
  return [...groups.values()]
    .flatMap(files => {
      const { kind } = files[0];
      const isGrouped = kind === "blob" || (kind !== "orphan" && files.length >= MIN_GROUP_SIZE);
      return isGrouped ? createGroup(files) : files.map(file => createGroup([file]));
    })
    .sort((a, b) => b.row.size - a.row.size);
}

export function createDiskUsage({ directories, ownBytes, freeBytes }: Usage, groups: OtherFileGroup[]): DiskUsage {
  const agentBytes: Partial<Record<AgentId, number>> = {};
  for (const { agent, size } of directories) agentBytes[agent] = (agentBytes[agent] ?? 0) + size;
  return {
    agentBytes,
    ownBytes,
    freeBytes,
    otherBytes: sumBy(groups, group => group.row.size),
    otherRowCount: groups.length,
    otherRows: groups.slice(0, MAX_OTHER_ROWS).map(group => group.row),
  };
}
