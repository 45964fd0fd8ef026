import fs from "node:fs";
import { styleText } from "node:util";
import pMap from "p-map";
import { AGENT_LABELS } from "../../shared/agents.ts";
import { formatQuantity, getErrorMessage } from "../../shared/format.ts";
import type { HitDetails } from "../../shared/search-ipc.ts";
import { type FileProblem, formatProblem } from "../../shared/sessions.ts";
import type { Services } from "../core/app/services.ts";
import type { Session } from "../core/model/session.ts";
import { getIndexPath, getSearchDirectory } from "../core/reader/search/database.ts";
import { SearchIndex } from "../core/reader/search/search-index.ts";
import { parseQuery } from "../core/reader/search/tokens.ts";
import { scanStore } from "../core/sessions/scan.ts";
import { getTitle } from "../core/sessions/session.ts";
import { type CommonOptions, getDirectoryArguments, openServices } from "./context.ts";
import { escapeControls, printJson, printLine, printWarning, truncateText } from "./output.ts";
import { ProgressLine } from "./progress.ts";

const DEFAULT_TEXT_LIMIT = 20;
const MAX_TITLE_LENGTH = 100;

type Hit = HitDetails & { session: Session };

const serializeHit = ({ session, turn, snippet }: Hit): object => ({
  id: session.summary.sessionId,
  path: session.path,
  title: getTitle(session),
  turn,
  snippet: snippet.map(part => part.text).join(""),
});

function printHit({ session, turn, snippet }: Hit): void {
  const { summary, agent, state, isArchived } = session;
  const day = new Date(state.mtimeMs).toISOString().slice(0, 10);
  const fields = [
    summary.sessionId,
    AGENT_LABELS[agent],
    summary.project,
    day,
    `turn ${turn}`,
    isArchived && "archived",
  ];
  const parts = snippet.map(({ text, isMatch }) => styleText(isMatch ? ["bold", "yellow"] : [], escapeControls(text)));
  printLine(styleText("bold", escapeControls(truncateText(getTitle(session), MAX_TITLE_LENGTH))));
  printLine(`  ${styleText("dim", escapeControls(fields.filter(Boolean).join(" · ")))}`);
  printLine(`  ${parts.join("")}\n`);
}

export async function runSearchCommand(words: string[], options: CommonOptions & { limit?: number }): Promise<void> {
  await using services = await openServices();
  const progress = new ProgressLine();
  const directories = getDirectoryArguments(options) ?? services.listDirectories();
  const { sessions, failures } = await scanStore(directories, { ...services, onScanProgress: progress.showScan });
  const index = new SearchIndex(services.dataDirectory, services.pool);
  const terms = parseQuery(words.join(" "));
  const updateIndex = (shouldRebuild: boolean): Promise<FileProblem[]> =>
    index
      .update(sessions, { shouldRebuild, onProgress: (done, total) => progress.show("Indexing", done, total) })
      .catch(error => [{ path: getSearchDirectory(services.dataDirectory), message: getErrorMessage(error) }]);
  const sessionsByPath = new Map(sessions.map(session => [session.path, session]));
  let problems = await updateIndex(false);
  let matches = await index.query({ terms }, sessionsByPath);
  if (!matches) [problems, matches = []] = [await updateIndex(true), await index.query({ terms }, sessionsByPath)];
  progress.clear();

  const hits = await pMap(
    matches.slice(0, options.limit ?? (options.json ? undefined : DEFAULT_TEXT_LIMIT)),
    async ({ session, passageId }) => ({ session, ...(await index.readHit(session, passageId, terms)) }),
    { concurrency: services.pool.capacity },
  );
  const errors = [...failures, ...problems].map(formatProblem);
  if (errors.length > 0) process.exitCode = 1;
  if (options.json) return printJson({ hits: hits.map(serializeHit), errors });
  hits.forEach(printHit);
  const total = `Found in ${formatQuantity(matches.length, "session")}.`;
  printLine(hits.length < matches.length ? `${total} --limit ${matches.length} shows all.` : total);
  for (const error of errors) printWarning(`Not fully searched: ${error}`);
}

/** Removes deleted sessions and their words from the index, if there is one. */
export async function pruneSearchIndex(services: Services): Promise<void> {
  if (!fs.existsSync(getIndexPath(getSearchDirectory(services.dataDirectory)))) return;
  try {
    const { sessions } = await scanStore(services.listDirectories(), services);
    await new SearchIndex(services.dataDirectory, services.pool).update(sessions, { skipsReading: true });
  } catch (error) {
    printWarning(`The search index keeps the deleted words until the next search: ${getErrorMessage(error)}`);
  }
}
