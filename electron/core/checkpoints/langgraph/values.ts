// Decodes LangGraph's serialized values as inert data. No class that a value names is ever constructed.
import { crc32 } from "node:zlib";
import { Decoder, ExtData, encode } from "@msgpack/msgpack";
import { createRawNumber, isRawNumber } from "../../../../shared/exact-json.ts";
import { isObject } from "../stores/operation-store.ts";

export interface SerializedValue {
  type: string | null;
  data: Uint8Array | string | null;
}

const NUMPY_EXTENSION = 6;
const SNAPSHOT_EXTENSION = 7;
const MASK = "••••••••";
const SECRET_CLASS = /^Secret(Str|Bytes)?$/;
const SECRET_KEY =
  /(api|access|secret|private)[_-]?key$|(access|refresh|auth|api|bearer)[_-]?token$|(secret|password|authorization)$/i;
const COLLECTION_CLASSES = new Set(["set", "frozenset", "deque", "Set"]);

/** Extensions are returned undecoded, as `ExtData`, so reading a checkpoint's versions does not decode its messages. */
const decoder = new Decoder({
  useBigInt64: true,
  mapKeyConverter: key => (typeof key === "string" ? key : JSON.stringify(toDisplayValue(key))),
});

const toBuffer = (data: SerializedValue["data"]): Buffer =>
  data instanceof Uint8Array ? Buffer.from(data.buffer, data.byteOffset, data.length) : Buffer.from(String(data ?? ""));

/** Throws for `pickle`, an encrypted value, and invalid data. */
export function decodeValue(
  { type, data }: SerializedValue,
  parseJson: (text: string) => unknown = JSON.parse,
): unknown {
  if (type === "msgpack") return decoder.decode(toBuffer(data));
  if (type === "json" || type === null) return parseJson(toBuffer(data).toString());
  if (type === "bytes" || type === "bytearray") return toBuffer(data);
  if (type === "null" || type === "empty") return null;
  throw new Error(`its type is "${type}", which Ballast does not decode`);
}

/** The serialized length of a value that `decodeValue` returned as part of a row of `type`. */
export const measureValue = (value: unknown, type: string | null): number =>
  type === "msgpack"
    ? encode(value, { useBigInt64: true, maxDepth: 10_000 }).length
    : Buffer.byteLength(JSON.stringify(value));

export const isDeltaSnapshot = (value: unknown): boolean =>
  value instanceof ExtData
    ? value.type === SNAPSHOT_EXTENSION
    : isObject(value) && value.lc === 2 && value.type === "delta_snapshot";

/** The checksum makes two values of the same length differ in a diff. */
export function describeBytes(kind: string, data: SerializedValue["data"]): string {
  const bytes = toBuffer(data);
  return `<${kind}, ${bytes.length} bytes, CRC-32 ${crc32(bytes).toString(16).padStart(8, "0")}>`;
}

/** Converts a decoded value to JSON data. An instance becomes `{$type, ...fields}`, and secrets are masked. */
export function toDisplayValue(value: unknown): unknown {
  if (typeof value === "bigint") return createRawNumber(String(value));
  if (typeof value === "number" && !Number.isFinite(value)) return String(value);
  if (typeof value !== "object" || value === null || isRawNumber(value)) return value;
  if (Array.isArray(value)) return value.map(toDisplayValue);
  if (value instanceof Uint8Array) return describeBytes("binary", value);
  if (value instanceof Date) return value.toJSON();
  if (value instanceof ExtData) return convertExtension(value.type, value.data as Uint8Array);

  const { lc, type, id, kwargs, args } = value as Record<string, unknown>;
  if (lc === 1 || lc === 2) {
    if (type === "secret") return MASK;
    if (type === "undefined") return undefined;
    if (type === "delta_snapshot") return toDisplayValue((value as { value?: unknown }).value);
    if (type === "constructor" && Array.isArray(id)) {
      const hasArguments = Array.isArray(args) && args.length > 0;
      return convertInstance(id.at(-1), hasArguments ? (args.length === 1 ? args[0] : args) : kwargs);
    }
  }
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => {
      return [key, typeof item === "string" && item !== "" && SECRET_KEY.test(key) ? MASK : toDisplayValue(item)];
    }),
  );
}

function convertExtension(type: number, data: Uint8Array): unknown {
  if (type === NUMPY_EXTENSION) return describeBytes("numpy array", data);
  try {
    const content = decoder.decode(data);
    if (type === SNAPSHOT_EXTENSION) return toDisplayValue(content);
    const [_module, className, payload] = content as unknown[];
    if (type < NUMPY_EXTENSION && typeof className === "string") return convertInstance(className, payload);
  } catch {
    // One undecodable value does not hide the rest of the state.
  }
  return describeBytes(`undecodable extension ${type}`, data);
}

function convertInstance(className: unknown, payload: unknown): unknown {
  const $type = String(className);
  if (SECRET_CLASS.test($type)) return MASK;
  const value = toDisplayValue(payload);
  if (COLLECTION_CLASSES.has($type)) return value;
  return isObject(value) ? { $type, ...value } : { $type, value };
}
