// Selects the checkpoints that LangGraph needs in order to read and resume the last steps of a thread.
import { type CheckpointHeader, SEND_CHANNEL } from "./header.ts";

export type RetentionInput = Pick<
  CheckpointHeader,
  "id" | "parentId" | "version" | "rootParentId" | "valueChannels" | "deltaChannels"
> & { writtenChannels: Set<string> };

/** `namespaces` has each namespace's checkpoints in ascending order of id. Returns the ids to keep in each. */
export function selectKeptIds(namespaces: Map<string, RetentionInput[]>, keepCount: number): Map<string, Set<string>> {
  const floorId = namespaces.get("")?.slice(-keepCount)[0].id ?? "";
  return new Map(
    [...namespaces].map(([namespace, checkpoints]) => {
      const byId = new Map<string | undefined, RetentionInput>(
        checkpoints.map(checkpoint => [checkpoint.id, checkpoint]),
      );
      const recent = selectRecent(namespace, checkpoints, keepCount, floorId);
      // Python omits the delta counters on some edits, so every checkpoint of the namespace is consulted.
      const deltaChannels = new Set(checkpoints.flatMap(({ deltaChannels }) => deltaChannels));
      const kept = [...recent, ...[...deltaChannels].flatMap(channel => selectDeltaAncestors(recent, channel, byId))];
      // Before version 4, pending sends are writes of the parent.
      const sendParents = kept.flatMap(({ version, parentId }) => {
        const parent = byId.get(parentId);
        return version < 4 && parent?.writtenChannels.has(SEND_CHANNEL) ? [parent] : [];
      });
      return [namespace, new Set([...kept, ...sendParents].map(({ id }) => id))];
    }),
  );
}

function selectRecent(
  namespace: string,
  checkpoints: RetentionInput[],
  keepCount: number,
  floorId: string,
): RetentionInput[] {
  if (namespace === "") return checkpoints.slice(-keepCount);
  // Without a task id in its namespace, a subgraph keeps its state between calls.
  if (!namespace.includes(":")) {
    const floorIndex = checkpoints.findLastIndex(({ id }) => id < floorId);
    return checkpoints.slice(Math.max(0, floorIndex));
  }
  const isObsolete = checkpoints.every(({ rootParentId }) => rootParentId !== undefined && rootParentId < floorId);
  return isObsolete ? [] : checkpoints.slice(-keepCount);
}

/** The ancestors up to the nearest one with a value of `channel`, or else up to the oldest one that wrote to it. */
function selectDeltaAncestors(
  recent: RetentionInput[],
  channel: string,
  byId: Map<string | undefined, RetentionInput>,
): RetentionInput[] {
  /** Whether each visited ancestor is needed. It makes the traversals linear in total, and terminates a cycle. */
  const isNeeded = new Map<RetentionInput, boolean>();
  for (const start of recent.filter(({ valueChannels }) => !valueChannels.has(channel))) {
    const chain: RetentionInput[] = [];
    let ancestor = byId.get(start.parentId);
    while (ancestor && !isNeeded.has(ancestor)) {
      chain.push(ancestor);
      isNeeded.set(ancestor, false);
      ancestor = ancestor.valueChannels.has(channel) ? undefined : byId.get(ancestor.parentId);
    }
    let hasData = ancestor !== undefined && isNeeded.get(ancestor) === true;
    for (const checkpoint of chain.reverse()) {
      hasData ||= checkpoint.valueChannels.has(channel) || checkpoint.writtenChannels.has(channel);
      isNeeded.set(checkpoint, hasData);
    }
  }
  return [...isNeeded].filter(([, needed]) => needed).map(([checkpoint]) => checkpoint);
}
