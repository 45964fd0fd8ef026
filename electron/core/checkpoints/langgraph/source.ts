import type { CheckpointPage, CheckpointSummary, ThreadSummary } from "../../../../shared/threads.ts";
import type { ThreadSource } from "../../model/threads.ts";
import { type ForeignDatabase, getFileRevision, readDatabase } from "../foreign-database.ts";
import { ThreadList } from "../thread-list.ts";
import { listNamespaces, type NamespaceMarker, summarizeNamespace } from "./namespace-index.ts";
import { NamespaceReader } from "./namespace-reader.ts";

/** A call returns what it has decoded by then, and the next call continues. */
const CALL_BUDGET_MS = 150;

/** A read-only source on LangGraph's SQLite file. Its calls block the thread, so the app runs it on a worker. */
export function createLangGraphSource(path: string): ThreadSource {
  let index: { fileRevision: string | undefined; markers: Map<string, NamespaceMarker> } | undefined;
  let reader: NamespaceReader | undefined;
  let lastPage: { threadId: string; fileRevision: string | undefined; page: CheckpointPage } | undefined;

  function refreshIndex(): Map<string, NamespaceMarker> {
    const fileRevision = getFileRevision(path);
    if (fileRevision === undefined || index?.fileRevision !== fileRevision) {
      const markers = readDatabase(path, listNamespaces);
      index = { fileRevision, markers: new Map(markers.map(marker => [marker.threadId, marker])) };
    }
    return index.markers;
  }

  function getReader(threadId: string): NamespaceReader {
    if (reader?.threadId === threadId) return reader;
    const marker = index?.markers.get(threadId) ?? refreshIndex().get(threadId);
    const created = new NamespaceReader(threadId, marker?.key ?? [threadId, ""]);
    if (marker) reader = created;
    return created;
  }

  function summarizeUntilDeadline(database: ForeignDatabase, markers: NamespaceMarker[]): ThreadSummary[] {
    const deadline = performance.now() + CALL_BUDGET_MS;
    const summaries: ThreadSummary[] = [];
    for (const marker of markers) {
      summaries.push(summarizeNamespace(database, marker));
      if (performance.now() > deadline) break;
    }
    return summaries;
  }

  const list = new ThreadList<NamespaceMarker>({
    listMarkers: async () => [...refreshIndex().values()],
    summarizeThreads: async markers => readDatabase(path, database => summarizeUntilDeadline(database, markers)),
  });

  return {
    listThreads: cursor => list.getPage(cursor),

    async listCheckpoints(threadId, knownRevision) {
      const fileRevision = getFileRevision(path);
      const isUnchanged = fileRevision !== undefined && lastPage?.fileRevision === fileRevision;
      let page = isUnchanged && lastPage?.threadId === threadId ? lastPage.page : undefined;
      if (page?.type !== "thread" || page.thread.remainingCount > 0) {
        const namespace = getReader(threadId);
        page = readDatabase(path, database => namespace.listCheckpoints(database, performance.now() + CALL_BUDGET_MS));
        lastPage = { threadId, fileRevision, page };
      }
      return page.type === "thread" && page.thread.revision === knownRevision ? { type: "unchanged" } : page;
    },

    async getCheckpoint(threadId, id) {
      const namespace = getReader(threadId);
      const children = [...(index?.markers.values() ?? [])].filter(marker => marker.parentThreadId === threadId);
      const subgraphIds = new Map(children.map(({ key, threadId }) => [key[1], threadId]));
      return readDatabase(path, database => namespace.describeCheckpoint(database, id, subgraphIds));
    },

    async readHistory(threadId) {
      const namespace = getReader(threadId);
      return readDatabase(path, database => {
        const page = namespace.listCheckpoints(database, Infinity);
        if (page.type !== "thread") throw new Error(`There is no thread "${threadId}".`);
        const summaries = page.thread.checkpoints.toReversed();
        return {
          checkpoints: summaries.flatMap(summary => serializeCheckpoint(database, namespace, summary) ?? []),
          unreadableIds: summaries.filter(({ status }) => status === "unreadable").map(({ id }) => id),
        };
      });
    },

    async close() {},
  };
}

/** Uses the field names of `GraphCheckpoint`, so that one script can read the history of any store. */
function serializeCheckpoint(
  database: ForeignDatabase,
  reader: NamespaceReader,
  summary: CheckpointSummary,
): string | undefined {
  const { id, parentId, step, status, createdAt, ran = [] } = summary;
  const [details, state] = [reader.getStep(database, id), reader.readState(database, id)];
  if (!details || !state) return undefined;
  return JSON.stringify({
    threadId: reader.threadId,
    id,
    parentId,
    step,
    status,
    createdAt: createdAt && new Date(createdAt).toISOString(),
    next: details.nextNodes,
    ran: ran.flatMap(({ node, taskCount }) => Array(taskCount).fill(node)),
    state: state.values,
    deltaChannels: state.deltaChannels,
    incompleteChannels: state.incompleteChannels,
    interrupts: details.questions.map(({ node, reason }) => ({ node, reason })),
    error: details.errors[0],
    metadata: state.fields.metadata,
  });
}
