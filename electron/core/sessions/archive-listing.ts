// Describes a `.tar.zst` for a scan, from its manifest alone.
import path from "node:path";
import type { AgentId } from "../../../shared/agents.ts";
import { sumBy } from "../../../shared/collections.ts";
import type { SkipReason } from "../../../shared/sessions.ts";
import { AGENTS } from "../agents/registry.ts";
import type { StoredRange } from "../files/content-reader.ts";
import type { Session, Summary } from "../model/session.ts";
import { type ArchiveEntry, parseSummary } from "./archive-manifest.ts";
import { readManifest } from "./archive-reader.ts";

const INSIDE_ARCHIVE: SkipReason = {
  code: "archived",
  message: "It is inside the archive of the session that it belongs to.",
};

/** The entries that are in no archived directory. */
export function getTopLevelEntries(entries: readonly ArchiveEntry[]): ArchiveEntry[] {
  const directories = new Set(entries.flatMap(entry => (entry.type === "directory" ? entry.name : [])));
  return entries.filter(entry => !directories.has(path.posix.dirname(entry.name)));
}

export async function scanArchive(range: StoredRange, listingAgent: AgentId): Promise<Summary> {
  const entries = await readManifest(range);
  const [transcript, ...attachments] = entries.filter((entry, index) => index === 0 || !entry.isShared);
  // The agent selects the rules for a restore, so a manifest can only name one with the layout of this directory.
  const readSummary = ({ summary: stored }: ArchiveEntry): Summary => {
    const summary = parseSummary(stored);
    const { losslessAction, sessionsDirectoryName } = AGENTS[summary.agent ?? listingAgent];
    const isPlausible =
      losslessAction === "archive" && sessionsDirectoryName === AGENTS[listingAgent].sessionsDirectoryName;
    return isPlausible ? summary : { ...summary, agent: undefined };
  };
  const archive = {
    transcriptBytes: transcript.size,
    contentBytes: transcript.size + sumBy(attachments, entry => entry.size),
    attachments: getTopLevelEntries(attachments).map(entry => entry.name),
    latestMtimeMs: attachments.reduce((latest, entry) => Math.max(latest, entry.mtimeUs), transcript.mtimeUs) / 1_000,
    subagents: attachments
      .filter(entry => entry.summary)
      .map(entry => ({ member: entry.name, mtimeMs: Math.floor(entry.mtimeUs / 1_000), summary: readSummary(entry) })),
  };
  return { ...readSummary(transcript), compressedSize: range.size, archive };
}

/** The subagents inside an archive. They have no size, since all its bytes count for the session itself. */
export function listArchivedSubagents(session: Session): Session[] {
  const { agent, agentDirectory } = session;
  return (session.summary.archive?.subagents ?? []).map(({ member, mtimeMs, summary }) => ({
    type: "session",
    agent,
    agentDirectory,
    path: path.join(session.path, member),
    member,
    activePath: path.join(agentDirectory, member),
    isArchived: true,
    parent: session,
    state: { ...session.state, size: 0, mtimeMs, linkSkipReason: INSIDE_ARCHIVE },
    attachments: [],
    artifactBytes: 0,
    moveSkipReason: INSIDE_ARCHIVE,
    summary,
  }));
}
