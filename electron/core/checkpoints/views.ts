import { crc32 } from "node:zlib";
import * as z from "zod/mini";
import { formatBytes } from "../../../shared/format.ts";
import type { CheckpointView, NamedJson, TaskGroup } from "../../../shared/threads.ts";

const MAX_NOTE_LENGTH = 2_000;

/** A larger value would stall the window when it crosses IPC and is parsed. */
const MAX_VALUE_BYTES = 32_000_000;

/** A schema that parses an invalid value as `undefined`. */
export const createOptional = <Schema extends z.ZodMiniType>(schema: Schema) => z.catch(z.optional(schema), undefined);

/** `nodes` has one entry for each task. */
export const groupTasks = (nodes: string[]): TaskGroup[] =>
  [...Map.groupBy(nodes, node => node)].map(([node, tasks]) => ({ node, taskCount: tasks.length }));

export const toNamedJson = (values: object): NamedJson[] =>
  Object.entries(values).map(([name, value]) => {
    const json = JSON.stringify(value ?? null);
    const size = Buffer.byteLength(json);
    if (size <= MAX_VALUE_BYTES) return { name, json, size };
    const placeholder = `<${formatBytes(size)}, CRC-32 ${crc32(json).toString(16)}: too large to show. "ballast threads --json" prints it.>`;
    return { name, json: JSON.stringify(placeholder), size };
  });

export function formatNote({ errors, questions }: Pick<CheckpointView, "errors" | "questions">): string | undefined {
  const texts = errors.map(({ name, message }) => (name ? `${name}: ${message}` : message));
  return (
    (texts.length > 0 ? texts : questions.map(({ reason }) => reason)).join(" ").slice(0, MAX_NOTE_LENGTH) || undefined
  );
}
