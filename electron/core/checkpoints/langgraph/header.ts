// The control data of a LangGraph checkpoint: everything except the values of its state.

import * as z from "zod/mini";
import { isObject } from "../stores/operation-store.ts";
import { createOptional } from "../views.ts";
import type { CheckpointRow } from "./tables.ts";
import { decodeValue, isDeltaSnapshot, toDisplayValue } from "./values.ts";

export const SEND_CHANNEL = "__pregel_tasks";

const dictionary = z.custom<Record<string, unknown>>(isObject);

const checkpointSchema = z.looseObject({
  v: z.number(),
  channel_values: dictionary,
  channel_versions: dictionary,
  versions_seen: z.record(z.string(), dictionary),
});
const metadataSchema = z.object({
  step: z.catch(z.number(), 0),
  source: createOptional(z.string()),
  parents: createOptional(z.record(z.string(), z.string())),
  writes: createOptional(dictionary),
  counters_since_delta_snapshot: createOptional(dictionary),
});

export type Checkpoint = z.infer<typeof checkpointSchema>;

export interface CheckpointHeader {
  id: string;
  parentId: string | undefined;
  version: number;
  step: number;
  /** `input`, `loop`, `update` or `fork`. */
  source: string | undefined;
  /** For a subgraph, the root checkpoint that started it. */
  rootParentId: string | undefined;
  /** Each node's `versions_seen`, serialized. */
  seenByNode: Map<string, string>;
  /** The nodes that a channel triggers next. */
  triggeredNodes: string[];
  /** One node for each send that is stored in the checkpoint. */
  sendNodes: string[];
  /** The nodes that produced it, which only old versions record. */
  writerNodes: string[];
  valueChannels: Set<string>;
  versionedChannels: Set<string>;
  deltaChannels: string[];
  /** Old versions trigger a node through a channel named after its predecessor, so the next nodes are unknown. */
  hasImplicitEdges: boolean;
}

export const isStateChannel = (channel: string): boolean => !/^(__|branch:|join:|start:)/.test(channel);

export function decodeCheckpoint(row: CheckpointRow, parseJson?: (text: string) => unknown): Checkpoint {
  const checkpoint = checkpointSchema.safeParse(decodeValue(row, parseJson)).data;
  if (!checkpoint) throw new Error("it lacks the fields of a LangGraph checkpoint");
  return checkpoint;
}

export const decodeMetadata = (row: CheckpointRow, parseJson?: (text: string) => unknown): unknown =>
  decodeValue({ type: "json", data: row.metadata ?? "{}" }, parseJson);

export const parseMetadata = (row: CheckpointRow): z.infer<typeof metadataSchema> =>
  metadataSchema.parse(decodeMetadata(row));

/** Throws if the checkpoint or its metadata is undecodable. */
export function parseHeader(row: CheckpointRow): CheckpointHeader {
  const checkpoint = decodeCheckpoint(row);
  const { channel_values: values, versions_seen: seen } = checkpoint;
  const metadata = parseMetadata(row);
  const valueChannels = Object.keys(values).filter(isStateChannel);
  return {
    id: row.id,
    parentId: row.parentId ?? undefined,
    version: checkpoint.v,
    step: metadata.step,
    source: metadata.source,
    rootParentId: metadata.parents?.[""],
    seenByNode: new Map(
      Object.entries(seen).map(([node, versions]) => [node, String(Object.entries(versions).sort())]),
    ),
    triggeredNodes: [...new Set(Object.keys(values).flatMap(channel => findTriggeredNode(checkpoint, channel) ?? []))],
    sendNodes: getSendNodes(values[SEND_CHANNEL] ?? checkpoint.pending_sends),
    writerNodes: Object.keys(metadata.writes ?? {}),
    valueChannels: new Set(valueChannels),
    versionedChannels: new Set(Object.keys(checkpoint.channel_versions).filter(isStateChannel)),
    deltaChannels: [
      ...Object.keys(metadata.counters_since_delta_snapshot ?? {}),
      ...valueChannels.filter(channel => isDeltaSnapshot(values[channel])),
    ],
    hasImplicitEdges: checkpoint.v < 4 && valueChannels.some(channel => values[channel] === channel),
  };
}

function findTriggeredNode(checkpoint: Checkpoint, channel: string): string | undefined {
  if (channel !== "__start__" && !/^(branch|join|start):/.test(channel)) return undefined;
  const node = channel.slice(channel.lastIndexOf(":") + 1);
  const version = checkpoint.channel_versions[channel] as string | undefined;
  const seenVersion = checkpoint.versions_seen[node]?.[channel] as string | undefined;
  if (version === undefined || (seenVersion !== undefined && version <= seenVersion)) return undefined;
  if (channel === "__start__") return node;

  // A deferred node's channel contains `[value, isFinished]`.
  const values = [toDisplayValue(checkpoint.channel_values[channel])].flat(2);
  if (values.at(-1) === false) return undefined;
  const sources = channel.startsWith("join:") ? channel.slice("join:".length, -node.length - 1).split("+") : [];
  return sources.every(source => values.includes(source)) ? node : undefined;
}

/** A send is `{node, args}` in JavaScript, and a `Send` of `[node, input]` in Python. */
export function getSendNodes(sends: unknown): string[] {
  return [toDisplayValue(sends)].flat(2).flatMap(send => {
    const node = isObject(send) && (Array.isArray(send.value) ? send.value[0] : send.node);
    return typeof node === "string" ? [node] : [];
  });
}

/** The nodes whose `versions_seen` differ from the parent's, followed by the parent's sends. */
export function getRanNodes(header: CheckpointHeader, parent: CheckpointHeader | undefined): string[] {
  if (!parent) return header.writerNodes;
  const nodes = [...header.seenByNode].filter(([node, seen]) => seen !== (parent.seenByNode.get(node) ?? ""));
  return [...nodes.map(([node]) => node).filter(node => node !== "__interrupt__"), ...parent.sendNodes];
}
