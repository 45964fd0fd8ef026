import path from "node:path";
import type { SkipReason } from "../../../../shared/sessions.ts";
import { isDirectory } from "../../files/paths.ts";
import { isTempFile } from "../../files/temp-file.ts";
import type { DirectoryWalker } from "../../model/agent.ts";
import type { AgentDirectory, ListedFile, SessionFiles, SessionLocation } from "../../model/session.ts";
import { parseRolloutName, ROLLOUT_TREES } from "./locations.ts";
import { classifyHomeEntry } from "./other-files.ts";

const OUTSIDE_HOME: SkipReason = {
  code: "unsupported",
  message: "It is not in the sessions directory of a Codex home, whose locks show whether it is open.",
};

function readRollout(
  { path: file, agentDirectory }: SessionLocation,
  walker: DirectoryWalker,
): SessionFiles | undefined {
  const state = walker.readState(file);
  if (!state) return undefined;
  return {
    type: "session",
    path: file,
    agent: "codex",
    agentDirectory,
    activePath: file.replace(/\.zst$/, ""),
    isArchived: false,
    parent: undefined,
    state,
    attachments: [],
    artifactBytes: 0,
  };
}

export function readLooseRollout(file: SessionLocation, walker: DirectoryWalker): SessionFiles | undefined {
  const rollout = parseRolloutName(file.path) && readRollout(file, walker);
  return rollout && { ...rollout, moveSkipReason: OUTSIDE_HOME };
}

/** Ids are UUIDv7, so the file that the latest revert started sorts last. Of its two forms, Codex reads the plain one. */
function getPrecedence({ path: file }: SessionLocation): string {
  const name = parseRolloutName(file);
  return `${name?.rolloutId === name?.threadId ? "" : name?.rolloutId} ${file.endsWith(".zst") ? 0 : 1}`;
}

/** The file that Codex resumes represents a thread. Its other files are listed below that one, and deleted with it. */
function groupThread(rollouts: SessionFiles[]): SessionFiles[] {
  const current = rollouts.reduce((best, rollout) => (getPrecedence(rollout) > getPrecedence(best) ? rollout : best));
  const others = rollouts.filter(rollout => rollout !== current);
  for (const rollout of others) {
    rollout.parent = current;
    current.attachments.push(rollout.path);
  }
  return [...others, current];
}

/** Yields the files that are no rollouts, and adds the rollouts to `threads` by their thread id. */
function* listTree(
  directory: string,
  home: AgentDirectory,
  walker: DirectoryWalker,
  threads: Map<string, SessionFiles[]>,
): Generator<ListedFile> {
  for (const entry of walker.listDirectory(directory)) {
    const file = { ...home, path: directory + path.sep + entry.name };
    const name = parseRolloutName(entry.name);
    if (entry.isDirectory() || (entry.isSymbolicLink() && isDirectory(file.path))) {
      yield* listTree(file.path, home, walker, threads);
    } else if (!name) yield { ...file, type: "other", kind: isTempFile(file.path) ? "temporary" : "unknown" };
    else {
      const rollout = readRollout(file, walker);
      if (rollout) threads.set(name.threadId, [...(threads.get(name.threadId) ?? []), rollout]);
      yield undefined;
    }
  }
}

export function* listFiles(home: AgentDirectory, walker: DirectoryWalker): Generator<ListedFile> {
  const entries = walker.listDirectory(home.agentDirectory);
  const threads = new Map<string, SessionFiles[]>();
  for (const { name } of entries) {
    const file = { ...home, path: path.join(home.agentDirectory, name) };
    if (ROLLOUT_TREES.includes(name) && isDirectory(file.path)) yield* listTree(file.path, home, walker, threads);
    else yield readLooseRollout(file, walker) ?? { ...file, type: "other", ...classifyHomeEntry(name) };
  }
  for (const rollouts of threads.values()) yield* groupThread(rollouts);
}
