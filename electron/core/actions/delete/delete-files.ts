import fs, { type BigIntStats } from "node:fs";
import path from "node:path";
import { sumBy } from "../../../../shared/collections.ts";
import { AGENTS } from "../../agents/registry.ts";
import { ByteCursor, drainSource } from "../../files/byte-cursor.ts";
import { ContentReader } from "../../files/content-reader.ts";
import { Digest } from "../../files/digest.ts";
import { FILE_CHANGED, FileSkippedError, throwSkip } from "../../files/errors.ts";
import { getAllocatedBytes, getFileId, getIdentity, readStat } from "../../files/file-state.ts";
import { listPaths } from "../../files/paths.ts";
import { hasAcl } from "../../files/permissions.ts";
import { SourceFile } from "../../files/source-file.ts";
import { createTempPath } from "../../files/temp-file.ts";
import type { JobContext } from "../../model/action.ts";
import type { AgentJob } from "../../model/job.ts";
import type { Section, UndoWriter } from "../../model/undo.ts";
import { getIdleCutoffMs } from "../../sessions/activity.ts";
import { FileSessionStorage } from "../file-session-storage.ts";
import type { DeletedItem } from "./undo-format.ts";

export interface DeleteJob extends AgentJob {
  attachments: string[];
  /** `path` is a transcript or an archive, as opposed to a file that is no session. */
  isSession: boolean;
}

interface ListedItem {
  path: string;
  stat: BigIntStats;
  isShared?: boolean;
}

/** Parents come before their children. Symbolic links are not followed. */
function listItems(root: string): ListedItem[] {
  const stat = readStat(root);
  if (!stat) return [];
  if (stat.isDirectory()) return [{ path: root, stat }, ...listPaths(root).flatMap(listItems)];
  if (!stat.isFile() && !stat.isSymbolicLink())
    throw new FileSkippedError("unsupported", `${root} is a special file, which undo could not restore.`);
  if (stat.mtimeMs > getIdleCutoffMs(0, Date.now()))
    throw new FileSkippedError("fresh", `${root} was written in the last 5 minutes.`);
  return [{ path: root, stat }];
}

async function saveItem(
  { path, stat, isShared = false }: ListedItem,
  sections: Section[],
  writer: UndoWriter,
  context: JobContext,
): Promise<DeletedItem> {
  const [mode, uid, gid] = [Number(stat.mode) & 0o7777, Number(stat.uid), Number(stat.gid)];
  const item = { path, mode, uid, gid, mtimeNs: String(stat.mtimeNs), size: 0, checksum: 0, isShared };
  if (stat.isSymbolicLink()) return { ...item, type: "link", linkTarget: fs.readlinkSync(path) };
  await using source = new SourceFile(path);
  // With an ACL, the group bits are its mask. Restored without the ACL, they would grant more.
  if (hasAcl(source.fd)) item.mode &= 0o7700;
  if (stat.isDirectory()) return { ...item, type: "directory" };
  if (source.state.identity !== getIdentity(stat)) throwSkip(FILE_CHANGED);
  const digest = new Digest();
  await using input = new ByteCursor(new ContentReader(source, undefined, context.onProgress), digest.update);
  sections.push(await writer.writeSection(sink => input.copyTo(sink)));
  return { ...item, type: "file", size: digest.length, checksum: digest.checksum };
}

/** The agent deletes a shared file once nothing refers to it, so the undo data needs its own copy. */
async function listSharedItems(job: DeleteJob, items: ListedItem[], context: JobContext): Promise<ListedItem[]> {
  const references = AGENTS[job.agent].createReferenceCollector?.(job.agentDirectory, context.environment);
  if (!references) return [];
  for (const item of items.filter(({ path, stat }) => stat.isFile() && /\.(jsonl|jsonl\.gz|bak)$/.test(path))) {
    await using source = new SourceFile(item.path);
    // A corrupt file can be deleted too. The references up to the corruption are kept.
    await drainSource(source.open(), bytes => references.update(bytes)).catch(() => {});
  }
  return references
    .getPaths()
    .map(file => ({ path: file, stat: fs.lstatSync(file, { bigint: true }), isShared: true }));
}

async function saveUndoEntry(
  job: DeleteJob,
  items: ListedItem[],
  writer: UndoWriter,
  context: JobContext,
): Promise<void> {
  const sections: Section[] = [];
  const details: DeletedItem[] = [];
  for (const item of [...items, ...(await listSharedItems(job, items, context))])
    details.push(await saveItem(item, sections, writer, context));
  const { kind, path, agent, agentDirectory } = job;
  // A directory's identity does not show whether files deeper in it are gone.
  const identity = items[0].stat.isDirectory() ? "" : getIdentity(items[0].stat);
  const restoredBytes = sumBy(details, item => !item.isShared && item.size);
  const key = job.sessionKey ?? "";
  writer.addEntry({ kind, key, path, agent, agentDirectory, identity, restoredBytes, sections, details });
}

/** Renames a file first, and renames it back if it was touched: omp touches a blob when it uses it again. */
function removeIfUnchanged({ path: file, stat }: ListedItem): void {
  const removedPath = createTempPath(file);
  fs.renameSync(file, removedPath);
  const { ino, size, mtimeNs } = fs.lstatSync(removedPath, { bigint: true });
  if (ino !== stat.ino || size !== stat.size || mtimeNs !== stat.mtimeNs) {
    fs.renameSync(removedPath, file);
    throw new FileSkippedError("changed", `${file} changed after it was read, so it was not deleted.`);
  }
  fs.unlinkSync(removedPath);
}

/** Saves the undo data, and then removes the transcript before its attachments, so that no session is left incomplete. */
export async function deleteFiles(job: DeleteJob, context: JobContext): Promise<void> {
  const storage = new FileSessionStorage(context);
  const items = [job.path, ...job.attachments].flatMap(listItems);
  const [first] = items;
  if (first?.path !== job.path || getIdentity(first.stat) !== job.identity) throwSkip(FILE_CHANGED);
  if (context.undoWriter) await saveUndoEntry(job, items, context.undoWriter, context);
  context.releaseMutex();
  await context.undoWriter?.commit();

  const result = {
    shrunkBytes: sumBy(items, ({ stat }) => stat.isFile() && Number(stat.size)),
    freedBytes: sumBy(items, ({ stat }) => (stat.isDirectory() || stat.nlink === 1n) && getAllocatedBytes(stat)),
    outputPath: job.path,
    outputId: getFileId(first.stat),
  };
  if (job.isSession) {
    await using source = new SourceFile(job.path);
    if (source.state.identity !== job.identity) throwSkip(FILE_CHANGED);
    // A last-moment append becomes a new file, as it would have a moment later.
    await storage.remove(job, source, result, tail => fs.appendFileSync(job.path, tail, { mode: 0o600 }));
  } else {
    await storage.assertClosed(job);
    context.recordIntent(result);
    if (first.stat.isDirectory()) context.markApplied(result);
  }
  for (const item of items.slice(job.isSession ? 1 : 0).toReversed()) {
    if (item.stat.isDirectory()) fs.rmdirSync(item.path);
    else removeIfUnchanged(item);
  }
  context.markApplied(result);
  await context.syncDirectory(path.dirname(job.path));
}
