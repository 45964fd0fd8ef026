import { hash } from "node:crypto";
import { sumBy } from "../../../../shared/collections.ts";
import { parseExactJson } from "../../../../shared/exact-json.ts";
import type { CheckpointPage, CheckpointSummary, CheckpointView } from "../../../../shared/threads.ts";
import type { ForeignDatabase } from "../foreign-database.ts";
import { isObject } from "../stores/operation-store.ts";
import { groupTasks, toNamedJson } from "../views.ts";
import { type CheckpointHeader, decodeCheckpoint, decodeMetadata, getRanNodes, isStateChannel } from "./header.ts";
import { decodeWrite, readStep, type Step } from "./step.ts";
import { listRowGroups, type NamespaceKey, readCheckpointRow, readWriteRows } from "./tables.ts";
import { measureValue, toDisplayValue } from "./values.ts";

interface State {
  values: Record<string, unknown>;
  /** The serialized length of each channel that the checkpoint stores. */
  sizes: Map<string, number>;
  fields: Record<string, unknown>;
  deltaChannels: string[];
  incompleteChannels: string[];
}

/** Reads the checkpoints of one namespace, and caches their headers between calls. */
export class NamespaceReader {
  readonly threadId: string;
  readonly #key: NamespaceKey;
  readonly #cache = new Map<string, { step: Step; revision?: string }>();
  readonly #deltaChannels = new Set<string>();

  constructor(threadId: string, key: NamespaceKey) {
    this.threadId = threadId;
    this.#key = key;
  }

  /** Decodes new and changed checkpoints, newest first, until `deadline`. */
  listCheckpoints(database: ForeignDatabase, deadline: number): CheckpointPage {
    const groups = listRowGroups(database, ...this.#key).filter(({ hasCheckpoint }) => hasCheckpoint);
    if (groups.length === 0) return { type: "missing" };
    const summaries: CheckpointSummary[] = [];
    const parentIds = new Set<string | undefined>();
    let decodedCount = 0;
    for (const { id, size, lastWrite } of groups.toReversed()) {
      const revision = `${size} ${lastWrite}`;
      if (this.#cache.get(id)?.revision !== revision) {
        if (decodedCount++ > 0 && performance.now() > deadline) break;
        this.#cache.delete(id);
      }
      const step = this.getStep(database, id) as Step;
      this.#cache.set(id, { step, revision });
      const { summary } = step;
      const status = summary.status === "unfinished" && parentIds.has(id) ? "running" : summary.status;
      summaries.push({ ...summary, status, size, revision });
      parentIds.add(summary.parentId);
    }

    const headers = new Map(summaries.map(({ id }) => [id as string | undefined, this.#cache.get(id)?.step.header]));
    const checkpoints = summaries.reverse().map(summary => {
      const header = headers.get(summary.id);
      return { ...summary, ran: groupTasks(header ? getRanNodes(header, headers.get(summary.parentId)) : []) };
    });
    // The state of a delta channel depends on which ancestors exist, so a prune or its undo changes every revision.
    if (this.#deltaChannels.size > 0) for (const summary of checkpoints) summary.revision += ` ${groups[0].id}`;
    const existingIds = new Set(groups.map(({ id }) => id));
    for (const id of this.#cache.keys()) if (!existingIds.has(id)) this.#cache.delete(id);
    const remainingCount = groups.length - checkpoints.length;
    const revision = hash("sha256", JSON.stringify([remainingCount, groups]));
    const headId = groups[groups.length - 1].id;
    return { type: "thread", thread: { threadId: this.threadId, revision, headId, checkpoints, remainingCount } };
  }

  getStep(database: ForeignDatabase, id: string): Step | undefined {
    const cached = this.#cache.get(id)?.step;
    const row = cached ? undefined : readCheckpointRow(database, this.#key, id);
    if (!row) return cached;
    const step = readStep(database, this.#key, row, readWriteRows(database, this.#key, id));
    this.#cache.set(id, { step });
    for (const channel of step.header?.deltaChannels ?? []) this.#deltaChannels.add(channel);
    return step;
  }

  /** `subgraphIds` maps the namespaces of the thread to their thread ids in the source. */
  describeCheckpoint(database: ForeignDatabase, id: string, subgraphIds: Map<string, string>): CheckpointView {
    this.#cache.delete(id);
    const step = this.getStep(database, id);
    if (!step) throw new Error(`Thread "${this.threadId}" has no checkpoint ${id}.`);
    const { summary, errors, questions, problem } = step;
    const view = { ...summary, revision: "", size: 0, errors, questions, channels: [], fields: [], subgraphs: [] };
    const state = this.readState(database, id);
    if (!state) return { ...view, problem };

    const writes = readWriteRows(database, this.#key, id);
    const taskIds = new Set(writes.map(({ taskId }) => taskId));
    const writesByChannel = Map.groupBy(
      writes.filter(({ channel }) => !/^(branch|join):/.test(channel)),
      ({ channel }) => channel,
    );
    const writeValues = [...writesByChannel].map(([channel, rows]) => {
      return [channel, rows.length === 1 ? decodeWrite(rows[0]) : rows.map(decodeWrite)];
    });
    const channels = toNamedJson(state.values).map(channel => ({
      ...channel,
      size: state.sizes.get(channel.name) ?? 0,
    }));
    return {
      ...view,
      size: sumBy(channels, channel => channel.size),
      channels,
      fields: toNamedJson(state.fields),
      writes: toNamedJson(Object.fromEntries(writeValues)),
      subgraphs: [...subgraphIds].flatMap(([namespace, threadId]) => {
        const [node, taskId] = namespace.slice(namespace.lastIndexOf("|") + 1).split(":");
        return taskIds.has(taskId) ? [{ threadId, label: node }] : [];
      }),
      deltaChannels: state.deltaChannels,
      incompleteChannels: state.incompleteChannels,
    };
  }

  /** Returns `undefined` for an undecodable checkpoint. A delta channel's value is `{snapshot, writes}`. */
  readState(database: ForeignDatabase, id: string): State | undefined {
    const header = this.getStep(database, id)?.header;
    const row = readCheckpointRow(database, this.#key, id);
    if (!header || !row) return undefined;
    const { channel_values: allValues, ...checkpointFields } = decodeCheckpoint(row, parseExactJson);
    const stored = Object.entries(allValues).filter(([channel]) => isStateChannel(channel) || channel === "__start__");
    const values = toDisplayValue(Object.fromEntries(stored)) as State["values"];
    const fields = toDisplayValue({ metadata: decodeMetadata(row, parseExactJson), ...checkpointFields });
    const sizes = new Map(stored.map(([channel, value]) => [channel, measureValue(value, row.type)]));
    const deltaChannels = [...this.#deltaChannels].filter(channel => header.versionedChannels.has(channel));
    const incompleteChannels: string[] = [];
    for (const channel of deltaChannels) {
      const { isComplete, ...value } = this.#readDeltaChannel(database, header, channel);
      values[channel] = value;
      if (!isComplete) incompleteChannels.push(channel);
    }
    return { values, sizes, fields: isObject(fields) ? fields : {}, deltaChannels, incompleteChannels };
  }

  /** Traverses the ancestors up to a stored value, and collects the writes since, oldest first. */
  #readDeltaChannel(database: ForeignDatabase, start: CheckpointHeader, channel: string) {
    const writes: unknown[] = [];
    const visitedIds = new Set<string>();
    let header = start;
    while (!header.valueChannels.has(channel)) {
      const { id, parentId, versionedChannels } = header;
      const parent =
        parentId === undefined || visitedIds.has(id) ? undefined : this.getStep(database, parentId)?.header;
      if (!parent) return { writes, isComplete: parentId === undefined || !versionedChannels.has(channel) };
      visitedIds.add(id);
      writes.unshift(
        ...readWriteRows(database, this.#key, parent.id)
          .filter(row => row.channel === channel)
          .map(decodeWrite),
      );
      header = parent;
    }
    const row = readCheckpointRow(database, this.#key, header.id);
    const snapshot = row && toDisplayValue(decodeCheckpoint(row, parseExactJson).channel_values[channel]);
    return { snapshot, writes, isComplete: row !== undefined };
  }
}
