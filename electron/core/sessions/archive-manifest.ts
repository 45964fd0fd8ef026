// The first member of a `.tar.zst`. It lists the other members in their order, with what a scan and a restore need.
import * as z from "zod/mini";
import { BYTE_KINDS, createBreakdown } from "../../../shared/sessions.ts";
import { AGENT_IDS } from "../agents/registry.ts";
import { createSummary } from "../agents/summary.ts";
import { FileSkippedError } from "../files/errors.ts";
import type { Summary } from "../model/session.ts";

export const MANIFEST_NAME = "ballast-manifest.json";
export const MAX_MANIFEST_BYTES = 32 * 1024 * 1024;
const MANIFEST_VERSION = 1;

const count = z.int().check(z.nonnegative());

const storedSummary = z.object({
  agent: z.optional(z.catch(z.optional(z.enum(AGENT_IDS)), undefined)),
  sessionId: z.string(),
  title: z.string(),
  project: z.string(),
  model: z.optional(z.string()),
  originId: z.optional(z.string()),
  lastActiveMs: z.optional(z.number()),
  damage: z.optional(z.string()),
  details: z.optional(z.unknown()),
  breakdown: z.record(z.string(), z.number()),
});

const storedEntry = z.object({
  /** Relative to the agent directory, with forward slashes. */
  name: z.string(),
  type: z.enum(["file", "directory", "symlink"]),
  size: count,
  mode: count,
  uid: count,
  gid: count,
  mtimeUs: z.int(),
  /** Of a symbolic link. */
  target: z.optional(z.string()),
  /** ACLs and `user.*` attributes, in base64. */
  attributes: z.optional(z.record(z.string(), z.string())),
  /** Other sessions may use the file too, so it was copied and not removed. */
  isShared: z.optional(z.boolean()),
  /** Present for a transcript. */
  summary: z.optional(storedSummary),
});

/** The first entry is the session's transcript. A directory precedes its content. */
export type ArchiveEntry = z.infer<typeof storedEntry>;
type StoredSummary = z.infer<typeof storedSummary>;

const manifest = z.object({ entries: z.array(storedEntry).check(z.minLength(1)) });

export const createInvalidError = (problem: string): FileSkippedError =>
  new FileSkippedError("unreadable", `The archive is refused: ${problem}.`);

export function serializeSummary(summary: Summary): StoredSummary {
  const { agent, sessionId, title, project, model, originId, lastActiveMs, damage, details, breakdown } = summary;
  return { agent, sessionId, title, project, model, originId, lastActiveMs, damage, details, breakdown };
}

export function parseSummary(stored: StoredSummary | undefined): Summary {
  const kinds = Object.entries(stored?.breakdown ?? {}).filter(([kind]) => kind in BYTE_KINDS);
  return { ...createSummary(), ...stored, breakdown: { ...createBreakdown(), ...Object.fromEntries(kinds) } };
}

export function encodeManifest(entries: readonly ArchiveEntry[]): Buffer {
  const fields = entries.map(
    ({ name, type, size, mode, uid, gid, mtimeUs, target, attributes, isShared, summary }) => ({
      ...{ name, type, size, mode, uid, gid, mtimeUs, target, attributes, isShared, summary },
    }),
  );
  const bytes = Buffer.from(JSON.stringify({ version: MANIFEST_VERSION, entries: fields }));
  if (bytes.length <= MAX_MANIFEST_BYTES) return bytes;
  throw new FileSkippedError("unsupported", `Its ${entries.length} files exceed the 32 MB limit of a manifest.`);
}

const UNSAFE_CHARACTER = process.platform === "win32" ? /[\0\\:]|[. ]$/ : /\0/;

export const isSafeName = (name: string): boolean =>
  name.split("/").every(segment => !["", ".", ".."].includes(segment) && !UNSAFE_CHARACTER.test(segment));

/** Throws unless the manifest is well-formed and each name is a distinct path below the agent directory. */
export function decodeManifest(bytes: Buffer): ArchiveEntry[] {
  let json: { version?: unknown };
  try {
    json = Object(JSON.parse(bytes.toString()));
  } catch {
    throw createInvalidError("its manifest is not JSON");
  }
  if (typeof json.version === "number" && json.version > MANIFEST_VERSION)
    throw new FileSkippedError("unreadable", `The archive is in format ${json.version}, which needs a newer Ballast.`);
  const { data, error } = manifest.safeParse(json);
  if (!data) throw createInvalidError(`its manifest has an unexpected value at "${error.issues[0].path.join(".")}"`);
  const names = new Set<string>();
  for (const { name } of data.entries) {
    if (!isSafeName(name)) throw createInvalidError(`${JSON.stringify(name)} leads outside the agent directory`);
    if (names.has(name)) throw createInvalidError(`it lists ${JSON.stringify(name)} twice`);
    names.add(name);
  }
  if (data.entries[0].type !== "file") throw createInvalidError("its transcript is not a regular file");
  return data.entries;
}
