import { FileSkippedError } from "../../files/errors.ts";
import { getLabel } from "../../json/labels.ts";
import { MAX_ITEMS } from "../../json/scanner.ts";
import { OPEN_OBJECT, QUOTE, skipSpace } from "../../json/tokens.ts";
import { getNumber, getText, isTruthy } from "../../json/values.ts";
import type { Content, Cuts, ProgressCallback } from "../../model/content.ts";
import type { Summary } from "../../model/session.ts";
import { estimateCompressedSize, estimateReclaimableCompressedBytes } from "../compression-estimates.ts";
import { forEachLine, getJsonStart, type Line, type LineVisitor } from "../lines.ts";
import { createSummary } from "../summary.ts";
import { CutList } from "./cut-list.ts";
import { DamageDetector } from "./damage.ts";
import { EntryTree } from "./entry-tree.ts";
import { parseSessionId } from "./file-kinds.ts";
import { findKeptEntries } from "./latest-turn.ts";
import { getExcerpt, RECORD_SHAPE, readRecord, type TranscriptRecord } from "./record.ts";
import { getReplayTraits, RESPONSE } from "./replay-traits.ts";
import type { RuleSet } from "./rule-set.ts";
import { getByteKind, toTitle } from "./summary.ts";

const MAX_FORMAT_VERSION = 3;
const MAX_MODEL_LENGTH = 120;
const MAX_ENTRIES = 10_000_000;

const createUnsupportedError = (message: string): FileSkippedError => new FileSkippedError("unsupported", message);

/** Receives the index of each line and its replay bytes. It sees a line again if the scan restarts. */
export type LineObserver = (line: number, replayBytes: number) => void;

export interface TranscriptScan {
  agent: RuleSet;
  summary: Summary;
  cuts: Cuts;
  tree: EntryTree;
  paths: number[][];
  keptEntries: Set<number>;
}

/** Builds a `TranscriptScan` in one pass over the lines. */
class TranscriptVisitor implements LineVisitor {
  readonly shape = RECORD_SHAPE;
  /** A `modelId` followed responses that were read with omp's rules, so the scan must restart with pi's. */
  mustRestart = false;
  readonly #summary = createSummary();
  readonly #cutList = new CutList();
  readonly #damage = new DamageDetector();
  readonly #observer: LineObserver | undefined;
  #ruleSet: RuleSet;
  #tree: EntryTree | undefined;
  #hasTitleSlot = false;
  #firstPrompt = "";
  #lineAfterBrace = -1;
  #length = 0;
  #opaqueBytes = 0;

  constructor(ruleSet: RuleSet, observer: LineObserver | undefined) {
    this.#ruleSet = ruleSet;
    this.#observer = observer;
  }

  visit(line: Line): boolean {
    const record = readRecord(line.scanner, line.root);
    if (record && !this.#tree) this.#checkHeaderless(record, line);
    const tree = this.#tree;
    let entry = -1;
    let replayBytes = 0;
    if (!record) this.#checkNonRecordLine(line);
    else if (!tree) this.#readHeader(record);
    else if (record.type === "session") this.#damage.repeatedHeaderLine ??= line.index;
    else if (record.type !== "title") {
      entry = this.#addEntry(tree, record, line);
      replayBytes = this.#cutList.add(record, line, entry, this.#ruleSet);
    }
    this.#length += line.length;
    this.#opaqueBytes += line.scanner.opaqueBytes;
    this.#summary.breakdown.replay += replayBytes;
    this.#summary.breakdown[getByteKind(record, line.length)] += line.length - replayBytes;
    this.#observer?.(line.index, replayBytes);
    return !this.mustRestart;
  }

  finish(source: Content): TranscriptScan {
    const tree = this.#tree;
    if (!tree)
      throw createUnsupportedError(
        this.#length === 0 ? "The file is empty." : "It is not a transcript: it has no session header.",
      );
    const summary = this.#summary;
    summary.agent = this.#ruleSet;
    summary.title ||= this.#firstPrompt;
    const paths = tree.getResumePaths();
    summary.damage = this.#damage.describeDamage(tree, paths);
    summary.sessionId ||= parseSessionId(source.path) ?? "";
    const keptEntries = findKeptEntries(tree, paths, this.#ruleSet);
    const { cuts, signedLine } = this.#cutList.select(tree, keptEntries, source.revision);
    if (signedLine !== undefined) {
      const message = `Line ${signedLine + 1} is signed by a newer Claude or GPT model, whose signature can become invalid if earlier turns change.`;
      summary.skipReason = { code: "unsupported", message };
    }
    summary.stripRecordCount = cuts.records;
    summary.stripBytes = cuts.bytes;
    summary.stripDiskBytes = source.isCompressed
      ? estimateReclaimableCompressedBytes(Math.min(cuts.opaqueBytes, cuts.bytes), this.#opaqueBytes, source.size)
      : cuts.bytes;
    summary.compressedSize = estimateCompressedSize(this.#length, this.#opaqueBytes);
    return { agent: this.#ruleSet, summary, cuts, tree, paths, keptEntries };
  }

  #checkNonRecordLine(line: Line): void {
    const { bytes } = line.scanner;
    const first = skipSpace(bytes, getJsonStart(line));
    // A lone brace can also be a record that was cut after its first byte, so the next line decides.
    if (bytes[first] === QUOTE && line.index === this.#lineAfterBrace)
      throw createUnsupportedError(`A record is spread over several lines, from line ${line.index}.`);
    if (bytes[first] === OPEN_OBJECT && skipSpace(bytes, first + 1) === line.end) this.#lineAfterBrace = line.index + 1;
    if (first < line.end) this.#damage.invalidLines.push(line.index);
    if (line.index > 0) return;
    if ([0xfffe, 0xfeff].includes(bytes.readUInt16BE(line.start))) {
      throw createUnsupportedError("It is encoded as UTF-16. The agents read only UTF-8.");
    }
    if (bytes.subarray(line.start, line.end).includes("}\r{")) {
      throw createUnsupportedError("Its lines end in a bare carriage return. The agents require line feeds.");
    }
  }

  /** Starts the tree without a header if `record` is clearly an entry. */
  #checkHeaderless({ root, type, role }: TranscriptRecord, line: Line): void {
    const hasIds = root.get("id") && root.get("parentId");
    if (type === "session" || type === "title" || !(hasIds || role)) return;
    this.#damage.headerlessLine = line.index;
    this.#tree = new EntryTree(hasIds ? MAX_FORMAT_VERSION : 1);
  }

  #readHeader({ bytes, root, type }: TranscriptRecord): void {
    this.#summary.title ||= toTitle(getLabel(bytes, root.get("title")));
    if (type === "title" && !this.#hasTitleSlot) {
      this.#hasTitleSlot = true;
      this.#ruleSet = "omp";
      return;
    }
    if (type !== "session")
      throw createUnsupportedError("It is not a transcript: its first record is no session header.");
    const version = isTruthy(bytes, root.get("version")) ? getNumber(bytes, root.get("version")) : 1;
    if (Number.isNaN(version)) throw createUnsupportedError("The version in its header is not a number.");
    if (version > MAX_FORMAT_VERSION) {
      throw createUnsupportedError(
        `It is in format ${version}, and Ballast supports formats up to ${MAX_FORMAT_VERSION}.`,
      );
    }
    if (root.get("modelId") && !this.#hasTitleSlot) this.#ruleSet = "pi";
    this.#summary.sessionId = getText(bytes, root.get("id"));
    this.#summary.project = getText(bytes, root.get("cwd"));
    // A path, or in omp also an id.
    const origin = getText(bytes, root.get("parentSession") ?? root.get("branchedFrom"));
    if (origin) this.#summary.originId = parseSessionId(origin) ?? origin;
    this.#tree = new EntryTree(version);
  }

  #addEntry(tree: EntryTree, record: TranscriptRecord, line: Line): number {
    const { bytes, root, type } = record;
    if (line.scanner.hasTooManyItems)
      throw createUnsupportedError(`Line ${line.index + 1} has more than ${MAX_ITEMS} content blocks.`);
    if (tree.size === MAX_ENTRIES) throw createUnsupportedError("It has more than 10 million entries.");
    if (!record.message) this.#damage.otherEntries.push(tree.size);
    if (record.role === "assistant")
      this.#summary.model = getText(bytes, record.message?.get("model"), MAX_MODEL_LENGTH) || this.#summary.model;
    if (record.role === "user") this.#firstPrompt ||= toTitle(getExcerpt(record));
    if (type === "session_info") this.#summary.title = toTitle(getLabel(bytes, root.get("name")));
    if (type === "model_change" && this.#ruleSet === "omp" && !this.#hasTitleSlot && root.get("modelId")) {
      this.mustRestart = tree.traits.some(traits => traits & RESPONSE);
      this.#ruleSet = "pi";
    }
    return tree.add(record, line.index, getReplayTraits(record));
  }
}

export interface ScanOptions {
  /** Applies unless the content has omp's title slot or pi's `modelId`. */
  defaultRuleSet: RuleSet;
  onProgress?: ProgressCallback;
  observer?: LineObserver;
}

/** Throws `FileSkippedError` if `source` is no transcript or exceeds a limit. */
export async function scanTranscript(source: Content, options: ScanOptions): Promise<TranscriptScan> {
  const { defaultRuleSet, onProgress, observer } = options;
  for (let ruleSet = defaultRuleSet; ; ruleSet = "pi") {
    const visitor = new TranscriptVisitor(ruleSet, observer);
    await using reader = source.open(onProgress);
    await forEachLine(reader, visitor);
    if (!visitor.mustRestart) return visitor.finish(source);
  }
}
