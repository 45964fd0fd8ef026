import fs from "node:fs";
import path from "node:path";
import { formatBytes, formatQuantity } from "../../shared/format.ts";
import { formatTasks, STATUS_LABELS } from "../../shared/thread-text.ts";
import type { ThreadPage, ThreadSummary } from "../../shared/threads.ts";
import type { Services } from "../core/app/services.ts";
import { createRecordSource } from "../core/checkpoints/threads/record-source.ts";
import type { ThreadSource } from "../core/model/threads.ts";
import { openServices } from "./context.ts";
import { escapeControls, formatTable, printJson, printLine } from "./output.ts";

interface ThreadsOptions {
  redis?: string;
  prefix?: string;
  ca?: string;
  store?: string;
  json?: boolean;
}

export async function runThreadsCommand(threadId: string | undefined, options: ThreadsOptions): Promise<void> {
  await using stack = new AsyncDisposableStack();
  const source = stack.adopt(await openSource(stack.use(await openServices()), options), source => source.close());
  if (threadId === undefined) await printThreads(source, options);
  else await (options.json ? printHistoryJson : printHistory)(source, threadId);
}

async function openSource({ settings, checkpoints: host }: Services, options: ThreadsOptions): Promise<ThreadSource> {
  const { redis, prefix, ca, store } = options;
  if (store !== undefined)
    return (await import("../core/checkpoints/file-source.ts")).openFileSource(path.resolve(store));
  const { kind, redisUrl, redisPrefix } = settings.get().checkpointer;
  if (redis === undefined && kind !== "redis") {
    if ((prefix ?? ca) === undefined) return createRecordSource(host.getConnection().store);
    throw new Error(`${ca ? "--ca" : "--prefix"} is for Redis. Name a server with --redis, or choose one in Settings.`);
  }
  return createRecordSource(
    host.openRedis({
      redisUrl: redis ?? redisUrl,
      redisPrefix: prefix ?? redisPrefix,
      password: process.env.BALLAST_REDIS_PASSWORD,
      caCertificate: ca && fs.readFileSync(ca, "utf8"),
    }),
  );
}

const TIME_FORMAT = new Intl.DateTimeFormat("sv-SE", { dateStyle: "short", timeStyle: "medium" });
const formatTime = (time: number | undefined): string => (time ? TIME_FORMAT.format(time) : "");

async function printThreads(source: ThreadSource, { json }: ThreadsOptions): Promise<void> {
  const summaries: ThreadSummary[] = [];
  for (let page: ThreadPage | undefined; page?.remainingCount !== 0; summaries.push(...page.threads)) {
    page = await source.listThreads(page?.cursor);
  }
  summaries.sort((a, b) => (a.threadId < b.threadId ? -1 : 1));
  const threads = summaries.filter(({ stepCount }) => stepCount > 0);
  const unreadable = summaries.filter(({ stepCount }) => stepCount === 0).map(({ threadId }) => threadId);
  if (json) return printJson({ threads: threads.map(serializeThread), unreadable });
  const rows = threads.map(({ threadId, status, stepCount, size, updatedAt }) => {
    return [threadId, STATUS_LABELS[status], String(stepCount), formatBytes(size), formatTime(updatedAt)];
  });
  printLine(
    rows.length === 0
      ? "No threads."
      : formatTable([["Thread", "Status", "Steps", "Size", "Last write"], ...rows], [2, 3]),
  );
  printUnreadable(unreadable);
}

function serializeThread({ threadId, latestStep, stepCount, status, parentThreadId }: ThreadSummary): object {
  return { threadId, latest: latestStep, steps: stepCount, status, parentThreadId };
}

async function printHistoryJson(source: ThreadSource, threadId: string): Promise<void> {
  const { checkpoints, unreadableIds } = await source.readHistory(threadId);
  const unreadable = unreadableIds.length > 0 ? `,"unreadable":${JSON.stringify(unreadableIds)}` : "";
  // A history can exceed the maximum length of a string.
  process.stdout.write('{"history":[');
  for (const [index, json] of checkpoints.entries())
    process.stdout.write(`${index > 0 ? "," : ""}${escapeControls(json)}`);
  printLine(escapeControls(`]${unreadable}}`));
}

async function printHistory(source: ThreadSource, threadId: string): Promise<void> {
  let page = await source.listCheckpoints(threadId);
  while (page.type === "thread" && page.thread.remainingCount > 0) page = await source.listCheckpoints(threadId);
  if (page.type === "unreadable") throw new Error(`Thread "${threadId}" cannot be read. ${page.problem.message}`);
  if (page.type !== "thread") throw new Error(`There is no thread "${threadId}".`);
  const rows = page.thread.checkpoints.toReversed().map(({ step, status, createdAt, next, note = "" }) => {
    return [String(step), STATUS_LABELS[status], formatTime(createdAt), formatTasks(next), note];
  });
  printLine(formatTable([["Step", "Status", "Time", "Next", "Note"], ...rows], [0]));
}

function printUnreadable(ids: string[]): void {
  if (ids.length > 0)
    printLine(`\n${formatQuantity(ids.length, "record")} cannot be read: ${escapeControls(ids.join(", "))}`);
}
