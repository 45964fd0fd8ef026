import type { Span } from "../../json/span.ts";
import {
  getFingerprint,
  getKeyword,
  getNumber,
  getRawText,
  getText,
  isArray,
  isNonBlankString,
  isNonEmptyString,
  isObject,
  isString,
  NO_ID,
} from "../../json/values.ts";
import { IdIndex } from "../id-index.ts";
import { CUSTOM_TYPES, type TranscriptRecord } from "./record.ts";
import { DIFFERS_IN_19, RESPONSE, RESULT } from "./replay-traits.ts";

/** The entry from which a compaction keeps entries. */
interface Anchor {
  id: number;
  /** The entry `id` itself is not kept. */
  isExclusive: boolean;
}

interface Compaction {
  anchor: Anchor;
  omp19Anchor: Anchor;
  /** omp 19 also replays the latest request before it, with the answers. */
  isRollover: boolean;
}

interface Call {
  id: number;
  /** Its id and name are not blank. */
  isValid: boolean;
  /** Its name also matches `TOOL_NAME`. */
  isValidInOmp19: boolean;
}

const TOOL_NAME = /^[\w.:-]{1,128}$/;
const TOOL_NAME_BYTES = new Uint8Array(256).map((_, byte) => Number(TOOL_NAME.test(String.fromCharCode(byte))));

/** Decodes `name` only if its raw bytes do not match, since an escape can spell a valid character. */
function isToolName(bytes: Buffer, name: Span): boolean {
  let offset = name.valueStart + 1;
  while (TOOL_NAME_BYTES[bytes[offset]]) offset++;
  return (offset === name.end - 1 && offset - name.valueStart <= 128) || TOOL_NAME.test(getText(bytes, name));
}

const REPLAY_PATCH = /\b(retryRecovery|content)\b/;

/**
 * A transcript's entries, numbered in file order. They are stored as numeric columns, with ids as fingerprints,
 * so that each entry uses tens of bytes.
 */
export class EntryTree {
  readonly lines: number[] = [];
  readonly traits: number[] = [];
  readonly ids: number[] = [];
  readonly parentIds: number[] = [];
  readonly compactions = new Map<number, Compaction>();
  /** Ids of entries that a later record edits or patches. */
  readonly amendedIds = new Set<number>();
  /** Whether omp 19 replays any entry differently from omp 18. */
  differsInOmp19 = false;
  /** The ids of a response's calls, or of the call that a result answers; negated if its id or name is blank. */
  readonly #calls: number[] = [];
  readonly #firstCallIndexes: number[] = [];
  /** Indices into `#calls` of the calls whose name does not match `TOOL_NAME`. */
  readonly #misnamedCalls = new Set<number>();
  readonly #hasImplicitIds: boolean;
  #activeLeafId: number | undefined;
  /** Of the last entry whose `activeLeafId` is absent or its own id. */
  #selfSelectedId = NO_ID;
  #idIndex: IdIndex | undefined;

  /** Format 1 has no ids: its entries chain in file order. */
  constructor(version: number) {
    this.#hasImplicitIds = version < 2;
  }

  get size(): number {
    return this.lines.length;
  }

  add(record: TranscriptRecord, line: number, traits: number): number {
    const { bytes, root, type, message } = record;
    const entry = this.size;
    this.lines.push(line);
    this.traits.push(traits);
    // In format 1 the record index, with the header as 0, serves as the id.
    this.ids.push(this.#hasImplicitIds ? entry + 1 : getFingerprint(bytes, root.get("id")));
    this.parentIds.push(this.#hasImplicitIds ? entry : getFingerprint(bytes, root.get("parentId")));
    this.#firstCallIndexes.push(this.#calls.length);
    const leaf = root.get("activeLeafId");
    this.#activeLeafId = isString(bytes, leaf) ? getFingerprint(bytes, leaf) : undefined;
    if (!leaf || this.#activeLeafId === this.ids[entry]) this.#selfSelectedId = this.ids[entry];
    if (traits & DIFFERS_IN_19) this.differsInOmp19 = true;

    if (traits & RESULT) this.#calls.push(getFingerprint(bytes, message?.get("toolCallId")));
    else if (traits & RESPONSE) this.#addCalls(record);
    else if (type === "compaction") this.compactions.set(entry, this.#readCompaction(record));
    else if (type === "context_edit") this.amendedIds.add(getFingerprint(bytes, root.get("targetId")));
    else if (type === "custom") this.#addPatches(record);
    return entry;
  }

  getCalls(entry: number): Call[] {
    const calls: Call[] = [];
    const end = entry + 1 < this.size ? this.#firstCallIndexes[entry + 1] : this.#calls.length;
    for (let index = this.#firstCallIndexes[entry]; index < end; index++) {
      const isValid = this.#calls[index] > 0;
      calls.push({
        id: Math.abs(this.#calls[index]),
        isValid,
        isValidInOmp19: isValid && !this.#misnamedCalls.has(index),
      });
    }
    return calls;
  }

  /** Returns the fingerprint of the `toolCallId` of `result`. */
  getAnsweredCallId(result: number): number {
    return this.#calls[this.#firstCallIndexes[result]];
  }

  isAmended(entry: number): boolean {
    return this.amendedIds.size > 0 && this.ids[entry] !== NO_ID && this.amendedIds.has(this.ids[entry]);
  }

  /** For each leaf that an agent could resume from, returns the entries from the root to that leaf. */
  getResumePaths(): number[][] {
    const leaves = [this.size - 1];
    if (this.#activeLeafId !== undefined) {
      const activeLeaf = this.#findEntry(this.#activeLeafId);
      leaves.push(activeLeaf < 0 ? this.#findEntry(this.#selfSelectedId) : activeLeaf);
    }
    return leaves.filter(leaf => leaf >= 0).map(leaf => this.#getPath(leaf));
  }

  /** Returns -1 if `entry` has no parent in the tree. */
  findParent(entry: number): number {
    return this.#findEntry(this.parentIds[entry]);
  }

  #getPath(leaf: number): number[] {
    const path: number[] = [];
    const visited = new Uint8Array(this.size);
    for (let entry = leaf; entry >= 0 && !visited[entry]; entry = this.findParent(entry)) {
      visited[entry] = 1;
      path.push(entry);
    }
    return path.reverse();
  }

  #findEntry(id: number): number {
    this.#idIndex ??= new IdIndex(this.ids);
    return id === NO_ID ? -1 : this.#idIndex.findIndex(id);
  }

  #addCalls({ bytes, blocks }: TranscriptRecord): void {
    for (const { type, span } of blocks) {
      if (type !== "toolCall") continue;
      const id = getFingerprint(bytes, span.get("id"));
      const name = span.get("name");
      const isValid = name !== undefined && isNonBlankString(bytes, span.get("id")) && isNonBlankString(bytes, name);
      if (isValid && !isToolName(bytes, name)) {
        this.#misnamedCalls.add(this.#calls.length);
        this.differsInOmp19 = true;
      }
      this.#calls.push(isValid ? id : -id);
    }
  }

  #readCompaction({ bytes, root }: TranscriptRecord): Compaction {
    const preserveData = root.get("preserveData");
    const remote = preserveData?.get("openaiRemoteCompaction");
    const firstKept = root.get("firstKeptEntryId");
    const keptId = this.#hasImplicitIds
      ? getNumber(bytes, root.get("firstKeptEntryIndex"))
      : getFingerprint(bytes, firstKept);
    const snapshot = { id: getFingerprint(bytes, root.get("providerReplayThroughEntryId")), isExclusive: true };
    const isAnthropic = isObject(bytes, preserveData?.get("anthropicCompaction")) && !keptId;
    const localAnchor = isAnthropic ? snapshot : { id: keptId, isExclusive: false };
    const history = remote?.get("replacementHistory");
    const isRemote = isNonEmptyString(bytes, remote?.get("provider")) && isArray(bytes, history);
    let isRemoteInOmp19 = isRemote;
    for (let item = history?.first; item; item = item.next) isRemoteInOmp19 &&= isObject(bytes, item);
    const isRollover =
      !isRemoteInOmp19 && getText(bytes, root.get("details")?.get("kind")) === "experimental-context-rollover";
    if (isRollover || isRemote !== isRemoteInOmp19) this.differsInOmp19 = true;
    return {
      anchor: isRemote ? snapshot : localAnchor,
      omp19Anchor: isRemoteInOmp19 ? snapshot : localAnchor,
      isRollover,
    };
  }

  #addPatches({ bytes, root }: TranscriptRecord): void {
    if (getKeyword(bytes, root.get("customType"), CUSTOM_TYPES) !== "entry_patch") return;
    for (let patch = root.get("data")?.get("patches")?.first; patch; patch = patch.next) {
      // A match anywhere in the patch can only keep more entries than an exact match.
      if (REPLAY_PATCH.test(getRawText(bytes, patch))) this.amendedIds.add(getFingerprint(bytes, patch.get("entryId")));
    }
  }
}
