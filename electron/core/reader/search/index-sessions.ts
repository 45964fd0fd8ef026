// The worker task that reads transcripts into the index.
import type { FileProblem } from "../../../../shared/sessions.ts";
import { CancelledError, getErrorCode, toSkipReason } from "../../files/errors.ts";
import type { ProgressCallback } from "../../model/content.ts";
import type { Message } from "../../model/message.ts";
import type { WorkerContext } from "../../model/worker.ts";
import { openContent } from "../../sessions/open-content.ts";
import { IDS_PER_SESSION, writeIndex } from "./database.ts";
import { IndexWriter } from "./index-writer.ts";
import { findLastPassage, isFirstMessage, PassageBuilder, readSearchableMessages } from "./passages.ts";
import type { Entry, Source } from "./source.ts";

/** Continues from the last passage if the transcript only grew, and otherwise from the start. */
async function indexContent(
  writer: IndexWriter,
  entry: Entry,
  source: Source,
  onProgress: ProgressCallback,
): Promise<void> {
  await using content = await openContent(source);
  const firstId = entry.id * IDS_PER_SESSION + 1;
  const last = findLastPassage(writer.database, firstId, firstId + IDS_PER_SESSION - 2);
  const mayHaveGrown = source.contentLength >= entry.contentLength + (entry.fingerprint === null ? 0 : 1);
  writer.setFingerprint(entry, null, source.contentLength);

  const addPassages = async (startId: number, promptCount: number, ...parts: MessageStream[]): Promise<void> => {
    let nextId = startId;
    const builder = new PassageBuilder(promptCount, (passage, texts) => writer.addPassage(nextId++, passage, texts));
    try {
      for (const messages of parts) for await (const message of messages) builder.add(message);
    } finally {
      // What precedes a truncation is searchable too.
      if (writer.database.isTransaction) builder.flush();
    }
  };
  if (last && mayHaveGrown) {
    await using messages = readSearchableMessages(source, content, last, onProgress);
    const { value: first } = await messages.next();
    if (first && isFirstMessage(first, last)) {
      writer.removePassages(last.id, entry);
      return await addPassages(last.id, last.promptCount - Number(first.role === "user"), [first], messages);
    }
  }
  if (last) {
    writer.removePassages(firstId, entry);
    // An equal length nearly always means that only the mtime changed, which is not worth a merge of the whole index.
    if (source.contentLength !== entry.contentLength) writer.requestPurge();
  }
  await addPassages(firstId, 0, readSearchableMessages(source, content, undefined, onProgress));
}

type MessageStream = Iterable<Message> | AsyncIterable<Message>;

/** Returns the files that could not be read, or `undefined` if the index was corrupt. A cancelled task commits its progress. */
export const indexSessions = (
  { directory, sources }: { directory: string; sources: Source[] },
  { onProgress }: WorkerContext,
): Promise<FileProblem[] | undefined> =>
  writeIndex({ directory }, onProgress, async database => {
    const writer = new IndexWriter(database, directory);
    const problems: FileProblem[] = [];
    writer.beginTransaction();
    for (const source of sources) {
      // Another process may have indexed it since this task was planned.
      const entry = writer.getOrCreateEntry(source);
      writer.setTitle(entry, source.title);
      if (entry.fingerprint === source.fingerprint) continue;
      try {
        await indexContent(writer, entry, source, onProgress);
        writer.setFingerprint(entry, source.fingerprint, source.contentLength);
      } catch (error) {
        if (error instanceof CancelledError) writer.commit();
        if (getErrorCode(error) === "ERR_SQLITE_ERROR" || !database.isTransaction) throw error;
        problems.push({ path: source.path, message: toSkipReason(error).message });
      }
    }
    writer.commit();
    return problems;
  });
