import fs from "node:fs";
import path from "node:path";
import { splitIntoChunks } from "../../../shared/collections.ts";
import { encodeLine, readLines } from "../files/checked-lines.ts";
import { createPrivateDirectory } from "../files/data-directory.ts";
import { isFailure } from "../files/errors.ts";
import { yieldToEventLoop } from "../files/event-loop.ts";
import { listPaths } from "../files/paths.ts";
import type { Session, SessionFiles, Summary } from "../model/session.ts";
import { hashText } from "./session.ts";

/** Raise it whenever the fields of `Summary` or the rules behind them change. Older indexes are then ignored. */
const INDEX_VERSION = 5;
const ENTRIES_PER_LINE = 500;

type Entry = [path: string, revision: string, summary: Summary];

const getIndexDirectory = (dataDirectory: string): string => path.join(dataDirectory, "index");

/** Removes the indexes that no scan has written since `beforeMs`, such as those of deleted directories. */
export function expireIndexes(dataDirectory: string, beforeMs: number): void {
  for (const file of listPaths(getIndexDirectory(dataDirectory)))
    if (fs.statSync(file).mtimeMs < beforeMs) fs.rmSync(file);
}

/** Caches the summaries under one root. If it cannot be read or written, the files are scanned again. */
export class ScanIndex {
  readonly #file: string;
  /** Loaded entries, which move to `#confirmed` when a lookup matches them. */
  readonly #loaded = new Map<string, Entry>();
  readonly #confirmed: Entry[] = [];
  /** New entries are encoded one line at a time, while the workers are still busy. `#added` is the incomplete line. */
  readonly #encodedLines: Buffer[] = [];
  readonly #added: Entry[] = [];
  #hasNewEntries = false;

  constructor(dataDirectory: string, root: string) {
    this.#file = path.join(getIndexDirectory(dataDirectory), `${hashText(root)}.v${INDEX_VERSION}`);
  }

  async load(): Promise<void> {
    try {
      for (const entries of readLines<Entry[]>(this.#file)) {
        for (const entry of entries) this.#loaded.set(entry[0], entry);
        await yieldToEventLoop();
      }
    } catch {
      // The scan only takes longer.
    }
  }

  findSummary(files: SessionFiles, needsForecast: boolean): Summary | undefined {
    const entry = this.#loaded.get(files.path);
    this.#loaded.delete(files.path);
    if (entry?.[1] !== files.state.revision || (needsForecast && !entry[2].forecast)) return undefined;
    this.#confirmed.push(entry);
    return entry[2];
  }

  add({ path, state, summary }: Session): void {
    // A failure may be transient.
    if (summary.skipReason && isFailure(summary.skipReason)) return;
    this.#added.push([path, state.revision, summary]);
    if (this.#added.length === ENTRIES_PER_LINE) this.#encodedLines.push(encodeLine(this.#added.splice(0)));
    this.#hasNewEntries = true;
  }

  /** After a complete scan, the entries that were not looked up belong to files that no longer exist. */
  async save(isScanComplete: boolean): Promise<void> {
    if (!this.#hasNewEntries && (!isScanComplete || this.#loaded.size === 0)) return;
    const entries = [...this.#confirmed, ...(isScanComplete ? [] : this.#loaded.values()), ...this.#added];
    const encodedLines = this.#encodedLines;
    function* encodeLines(): Generator<Buffer> {
      yield* encodedLines;
      for (const chunk of splitIntoChunks(entries, ENTRIES_PER_LINE)) yield encodeLine(chunk);
    }
    try {
      createPrivateDirectory(path.dirname(this.#file));
      // Written in place: each line has a checksum, so a torn or interleaved write only loses entries.
      await fs.promises.writeFile(this.#file, encodeLines(), { mode: 0o600 });
    } catch {
      // A full disk must not stop the scan that will free it.
    }
  }
}
