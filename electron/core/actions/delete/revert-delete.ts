import fs from "node:fs";
import path from "node:path";
import * as z from "zod/mini";
import { sumBy } from "../../../../shared/collections.ts";
import { AGENTS } from "../../agents/registry.ts";
import { ByteCursor, drainSource } from "../../files/byte-cursor.ts";
import { ContentReader } from "../../files/content-reader.ts";
import { Digest } from "../../files/digest.ts";
import { syncFile } from "../../files/durability.ts";
import { FileSkippedError, throwSkip } from "../../files/errors.ts";
import { getAllocatedBytes, getFileId } from "../../files/file-state.ts";
import { pathExists } from "../../files/paths.ts";
import { removeInheritedAcl, setOwner } from "../../files/permissions.ts";
import { SourceFile } from "../../files/source-file.ts";
import { assertFreeSpace, createExistsError, TempFile } from "../../files/temp-file.ts";
import type { JobContext } from "../../model/action.ts";
import type { AgentJob } from "../../model/job.ts";
import type { UndoRecord } from "../../model/undo.ts";
import { CORRUPT_UNDO_DATA, openSection } from "../undo/undo-file.ts";
import { type DeletedItem, deletedItem } from "./undo-format.ts";

async function hasSameContent({ path, size, checksum }: DeletedItem): Promise<boolean> {
  await using source = new SourceFile(path);
  const digest = new Digest();
  await drainSource(new ContentReader(source, undefined), digest.update);
  return digest.length === size && digest.checksum === checksum;
}

function applyPermissions(fd: number, item: DeletedItem): void {
  removeInheritedAcl(fd);
  fs.fchmodSync(fd, setOwner(fd, item));
}

/** Creates the missing directories above `item`, private to its owner. */
function createParents({ path: file, uid, gid }: DeletedItem): void {
  const parent = path.dirname(file);
  const created = fs.mkdirSync(parent, { recursive: true, mode: 0o700 });
  if (!created || process.getuid?.() !== 0) return;
  for (let directory = parent; directory.length >= created.length; directory = path.dirname(directory))
    fs.chownSync(directory, uid, gid);
}

async function restoreFile(
  item: DeletedItem,
  record: UndoRecord,
  sectionIndex: number,
  mtimeNs: bigint,
  context: JobContext,
): Promise<void> {
  assertFreeSpace(path.dirname(item.path), item.size);
  using temp = new TempFile(item.path);
  const digest = new Digest();
  await using input = new ByteCursor(openSection(record, sectionIndex), digest.update);
  await input.copyTo({
    write(bytes): undefined {
      context.onProgress(bytes.length);
      fs.writeFileSync(temp.fd, bytes);
    },
  });
  if (digest.length !== item.size || digest.checksum !== item.checksum) throwSkip(CORRUPT_UNDO_DATA);
  applyPermissions(temp.fd, item);
  temp.setTimes({ atimeNs: mtimeNs, mtimeNs });
  await syncFile(temp.fd);
  if (!item.isShared || !pathExists(item.path)) temp.moveTo(item.path);
}

/** Overwrites nothing. The transcript is written last, so that the agent never lists it without its attachments. */
export async function revertDelete(record: UndoRecord, job: AgentJob, context: JobContext): Promise<void> {
  const items = z.array(deletedItem).parse(record.details);
  const files = items.filter(item => item.type === "file");
  for (const item of files) {
    if (!item.isShared && pathExists(item.path) && !(await hasSameContent(item))) throw createExistsError(item.path);
  }
  const missing = items.filter(item => !pathExists(item.path));
  if (missing.length === 0) throw new FileSkippedError("needless", "It is already back in place.");
  // An agent that deletes files by their age would delete these again.
  const nowNs = AGENTS[job.agent].getRetentionDays && BigInt(Date.now()) * 1_000_000n;
  const sectionIndexes = new Map(files.map((item, index) => [item, index]));
  const isTranscript = (item: DeletedItem): number => Number(item === files[0] && item.path === record.path);
  context.releaseMutex();
  for (const item of missing.toSorted((a, b) => isTranscript(a) - isTranscript(b))) {
    createParents(item);
    if (item.type === "file")
      await restoreFile(item, record, sectionIndexes.get(item) ?? 0, nowNs ?? BigInt(item.mtimeNs), context);
    else if (item.type === "link") fs.symlinkSync(item.linkTarget ?? "", item.path);
    else {
      fs.mkdirSync(item.path, { mode: 0o700 });
      await using directory = new SourceFile(item.path);
      applyPermissions(directory.fd, { ...item, mode: item.mode | 0o700 });
    }
  }
  const result = {
    shrunkBytes: -sumBy(missing, item => item.size),
    freedBytes: -sumBy(missing, item => getAllocatedBytes(fs.lstatSync(item.path))),
    outputPath: record.path,
    outputId: getFileId(fs.lstatSync(record.path, { bigint: true })),
  };
  await Promise.all([...new Set(missing.map(item => path.dirname(item.path)))].map(context.syncDirectory));
  context.recordIntent(result);
  context.markApplied(result);
}
