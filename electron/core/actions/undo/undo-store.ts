import fs from "node:fs";
import path from "node:path";
import type { FileProblem } from "../../../../shared/sessions.ts";
import { ByteCursor } from "../../files/byte-cursor.ts";
import { ContentReader } from "../../files/content-reader.ts";
import { syncFile } from "../../files/durability.ts";
import { readIfExists, toSkipReason } from "../../files/errors.ts";
import { yieldToEventLoop } from "../../files/event-loop.ts";
import { getAllocatedBytes, getIdentity, readStat } from "../../files/file-state.ts";
import { listPaths } from "../../files/paths.ts";
import { SourceFile } from "../../files/source-file.ts";
import { isTempFile, TempFile } from "../../files/temp-file.ts";
import type { UndoEntry, UndoRecord } from "../../model/undo.ts";
import { encodeManifest, readUndoFile, UNDO_FILE_EXTENSION } from "./undo-file.ts";

/** Rewrites an undo file without some entries, or deletes it. If that fails they remain, which only uses space. */
export async function removeUndoEntries(file: string, shouldRemove: (entry: UndoEntry) => boolean): Promise<void> {
  try {
    const records = readUndoFile(file);
    const kept = records.filter(record => !shouldRemove(record));
    if (kept.length === 0) return fs.rmSync(file);
    if (kept.length === records.length) return;
    await using source = new SourceFile(file);
    using temp = new TempFile(file);
    for (const section of kept.flatMap(record => record.sections)) {
      await using input = new ByteCursor(
        new ContentReader({ fd: source.fd, offset: section.offset, size: section.length }, undefined),
      );
      section.offset = fs.fstatSync(temp.fd).size;
      await input.copyTo({ write: bytes => void fs.writeFileSync(temp.fd, bytes) });
    }
    fs.writeFileSync(temp.fd, encodeManifest(kept));
    // Its mtime decides when it expires.
    temp.setTimes(source.stat);
    await syncFile(temp.fd);
    source.close();
    temp.renameOver(file);
  } catch {}
}

/** A worker task. It removes the records that an undo has used. */
export async function removeUndoRecords(records: Pick<UndoRecord, "file" | "path">[]): Promise<void> {
  for (const [file, used] of Map.groupBy(records, record => record.file)) {
    await removeUndoEntries(file, entry => used.some(record => record.path === entry.path));
  }
}

export interface UndoUsage {
  size: number;
  allocatedBytes: number;
}

/** The undo data in a data directory. Using it needs no database or journal. A failed listing always throws. */
export class UndoStore {
  readonly #directory: string;

  constructor(dataDirectory: string) {
    this.#directory = path.join(dataDirectory, "undo");
  }

  getRunDirectory(run: string): string {
    return path.join(this.#directory, run);
  }

  listRuns(): string[] {
    return listPaths(this.#directory).map(directory => path.basename(directory));
  }

  listFiles(run: string): string[] {
    return listPaths(this.getRunDirectory(run)).filter(file => file.endsWith(UNDO_FILE_EXTENSION));
  }

  async measureUsage(runs = this.listRuns()): Promise<UndoUsage> {
    const usage = { size: 0, allocatedBytes: 0 };
    for (const file of runs.flatMap(run => this.listFiles(run))) {
      const stat = readStat(file);
      usage.size += Number(stat?.size ?? 0);
      usage.allocatedBytes += stat ? getAllocatedBytes(stat) : 0;
      await yieldToEventLoop();
    }
    return usage;
  }

  /** Oldest first. */
  async readRecords(runs = this.listRuns()): Promise<{ records: UndoRecord[]; failures: FileProblem[] }> {
    const files: { mtimeMs: number; records: UndoRecord[] }[] = [];
    const failures: FileProblem[] = [];
    for (const file of runs.flatMap(run => this.listFiles(run))) {
      try {
        readIfExists(() => files.push({ mtimeMs: fs.statSync(file).mtimeMs, records: readUndoFile(file) }));
      } catch (error) {
        failures.push({ path: file, message: toSkipReason(error).message });
      }
      await yieldToEventLoop();
    }
    return { records: files.sort((a, b) => a.mtimeMs - b.mtimeMs).flatMap(file => file.records), failures };
  }

  /** Removes a run's undo data if all of it was saved before `beforeMs`. */
  async expireRun(run: string, beforeMs: number): Promise<void> {
    const directory = this.getRunDirectory(run);
    for (const file of listPaths(directory)) {
      if (fs.statSync(file).mtimeMs > beforeMs) return;
      await yieldToEventLoop();
    }
    await fs.promises.rm(directory, { recursive: true, force: true });
  }

  /** Removes what a killed run left: temporary files, and the entries of the jobs that never took effect. */
  async removeUnusedData(run: string): Promise<void> {
    for (const file of listPaths(this.getRunDirectory(run)).filter(isTempFile)) fs.rmSync(file);
    const isUnused = (entry: UndoEntry): boolean => {
      const stat = readStat(entry.path);
      return stat !== undefined && getIdentity(stat) === entry.identity;
    };
    for (const file of this.listFiles(run)) {
      await removeUndoEntries(file, isUnused);
      await yieldToEventLoop();
    }
  }
}
