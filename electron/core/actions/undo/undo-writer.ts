import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { FAST_ZSTD } from "../../files/codecs.ts";
import { ContentWriter } from "../../files/content-writer.ts";
import { createPrivateDirectory } from "../../files/data-directory.ts";
import { syncFile } from "../../files/durability.ts";
import { FileSkippedError, toSkipReason } from "../../files/errors.ts";
import { TempFile } from "../../files/temp-file.ts";
import type { ByteSink } from "../../model/content.ts";
import type { Section, UndoEntry, UndoWriter } from "../../model/undo.ts";
import type { ThreadState } from "../../model/worker.ts";
import { encodeManifest, UNDO_FILE_EXTENSION } from "./undo-file.ts";
import { removeUndoEntries } from "./undo-store.ts";

/** Distinguishes a failure in the data directory from one beside the transcript. */
function throwUndoError(error: unknown): never {
  const { code, message } = toSkipReason(error);
  const cause = code === "full" ? "The disk that holds Ballast's data directory is full." : message;
  throw new FileSkippedError(code === "full" ? "full" : "error", `Its undo data could not be saved. ${cause}`);
}

export class UndoFileWriter implements UndoWriter {
  readonly #file: string;
  readonly #allStaged: Promise<unknown>;
  readonly #thread: ThreadState;
  readonly #entries: UndoEntry[] = [];
  #temp: TempFile | undefined;
  #committed: Promise<void> | undefined;

  /** `directory` contains one run's undo files. `allStaged` settles when no job of the batch will add an entry. */
  constructor(directory: string, allStaged: Promise<unknown>, thread: ThreadState) {
    this.#file = path.join(directory, randomUUID() + UNDO_FILE_EXTENSION);
    this.#allStaged = allStaged;
    this.#thread = thread;
  }

  async writeSection(write: (sink: ByteSink) => Promise<void>, onChunk?: (bytes: Buffer) => void): Promise<Section> {
    const { fd } = this.#openTempFile();
    const offset = fs.fstatSync(fd).size;
    await using writer = new ContentWriter(fd, FAST_ZSTD, onChunk);
    await write({ write: bytes => writer.write(bytes)?.catch(throwUndoError) });
    await writer.end().catch(throwUndoError);
    return { offset, length: fs.fstatSync(fd).size - offset };
  }

  addEntry(entry: UndoEntry): void {
    this.#entries.push(entry);
  }

  commit(): Promise<void> {
    this.#committed ??= this.#writeFile().catch(throwUndoError);
    return this.#committed;
  }

  /** Keeps only the entries of the jobs that took effect. */
  async close(appliedPaths: ReadonlySet<string>): Promise<void> {
    await this.#committed?.catch(() => {}); // The jobs have reported it.
    this.#temp?.[Symbol.dispose]();
    if (this.#committed && this.#entries.some(entry => !appliedPaths.has(entry.path))) {
      await removeUndoEntries(this.#file, entry => !appliedPaths.has(entry.path));
    }
  }

  #openTempFile(): TempFile {
    try {
      if (!this.#temp) createPrivateDirectory(path.dirname(this.#file));
      this.#temp ??= new TempFile(this.#file);
      return this.#temp;
    } catch (error) {
      throwUndoError(error);
    }
  }

  async #writeFile(): Promise<void> {
    await this.#allStaged;
    const temp = this.#openTempFile();
    fs.writeFileSync(temp.fd, encodeManifest(this.#entries));
    await syncFile(temp.fd);
    temp.renameOver(this.#file);
    // The run's directory and the undo directory may be new as well.
    await Promise.all(
      ["..", "../..", "../../.."].map(parent => this.#thread.syncDirectory(path.join(this.#file, parent))),
    );
  }
}
