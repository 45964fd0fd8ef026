import type { GraphCheckpoint } from "../../../shared/graph-checkpoint.ts";

const MAX_THREAD_ID_LENGTH = 1_024;

/** Ids are stored as UTF-8, in which different lone surrogates would encode to the same id. */
const isThreadId = (id: unknown): id is string =>
  typeof id === "string" && id.length > 0 && id.length <= MAX_THREAD_ID_LENGTH && !/[\0\p{Surrogate}]/u.test(id);

export const isStep = (step: unknown): step is number => Number.isSafeInteger(step) && (step as number) >= 0;

export function assertValidKey(checkpoint: GraphCheckpoint): void {
  if (!isThreadId(checkpoint.threadId)) {
    throw new TypeError(
      `A thread id must be 1 to ${MAX_THREAD_ID_LENGTH} characters of well-formed text, without NUL.`,
    );
  }
  if (!isStep(checkpoint.step)) throw new RangeError(`step must be a non-negative integer, got ${checkpoint.step}.`);
}

/** Throws for a value that `JSON.stringify` would silently alter. */
export function serializeCheckpoint(checkpoint: GraphCheckpoint): string {
  assertValidKey(checkpoint);
  assertStorable(checkpoint);
  return JSON.stringify(checkpoint);
}

interface PathNode {
  value: object;
  key?: string;
  parent?: PathNode;
}

// Iterative, so that deep nesting cannot overflow the stack.
function assertStorable(root: object): void {
  const seen = new Set<object>([root]);
  const pending: PathNode[] = [{ value: root }];
  for (let parent = pending.pop(); parent; parent = pending.pop()) {
    for (const key of Object.keys(parent.value)) {
      const value: unknown = parent.value[key as keyof object];
      const kind = getUnstorableKind(value);
      if (kind) throw new TypeError(`A checkpoint must contain only JSON, but ${formatPath(parent, key)} is ${kind}.`);
      if (typeof value !== "object" || value === null || seen.has(value)) continue;
      seen.add(value);
      pending.push({ value, key, parent });
    }
  }
}

function getUnstorableKind(value: unknown): string | undefined {
  if (typeof value === "bigint") return "a BigInt";
  if (typeof value !== "object") return undefined;
  if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer || value instanceof Blob) return "binary";
  if (value instanceof Map || value instanceof Set) return `a ${value.constructor.name}`;
  return undefined;
}

function formatPath(parent: PathNode, lastKey: string): string {
  let path = "";
  let key: string | undefined = lastKey;
  for (let owner: PathNode | undefined = parent; owner; key = owner.key, owner = owner.parent) {
    path = (Array.isArray(owner.value) ? `[${key}]` : `.${key}`) + path;
  }
  return path.slice(1);
}
