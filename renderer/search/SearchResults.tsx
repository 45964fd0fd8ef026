import "./search.css";
import { type ReactElement, useMemo } from "react";
import { formatQuantity } from "../../shared/format.ts";
import type { IndexStatus } from "../../shared/search-ipc.ts";
import type { SessionRow } from "../../shared/sessions.ts";
import { useSessions } from "../state/sessions-store.ts";
import { ErrorState, Spinner } from "../ui/states.tsx";
import { HitList } from "./HitList.tsx";
import { useSearch } from "./queries.ts";

const MAX_LISTED_PROBLEMS = 10;

interface Props {
  query: string;
  /** Applies the screen's other filters. It receives the row of a top-level session. */
  isIncluded: (row: SessionRow) => boolean;
  getProjectName: (project: string) => string;
}

export const focusSearchResults = (): void =>
  document.querySelector<HTMLElement>(".search-results .list:has(.list-row)")?.focus();

function IndexNote({ isUpdating, progress, problems }: IndexStatus): ReactElement | undefined {
  if (isUpdating) {
    const activity = progress === undefined ? "Updating the index" : `Indexing, ${Math.floor(progress * 100)}%`;
    return (
      <span className="cluster">
        {activity}. Some sessions may be missing.
        <Spinner />
      </span>
    );
  }
  if (problems.length === 0) return undefined;
  const details = problems.slice(0, MAX_LISTED_PROBLEMS).map(({ path, message }) => `${path} ${message}`.trim());
  const cause = problems[0].path
    ? `${formatQuantity(problems.length, "session")} could not be read to the end.`
    : problems[0].message;
  return (
    <span className="search-problem truncate" title={details.join("\n")}>
      The search is incomplete. {cause}
    </span>
  );
}

/** The sessions whose prompts, answers or title have all words of `query`. It fills the free height of a column. */
export function SearchResults({ query, isIncluded, getProjectName }: Props): ReactElement {
  const { data: result, error, refetch } = useSearch(query);
  const rows = useSessions(state => state.rows);
  const hits = result?.hits;
  const matches = useMemo(
    () =>
      (hits ?? []).flatMap(hit => {
        const row = rows.get(hit.id);
        return row && isIncluded(rows.get(row.parentId ?? row.id) ?? row) ? { hit, row } : [];
      }),
    [hits, rows, isIncluded],
  );
  return (
    <section className="search-results" aria-label="In conversations">
      <div className="search-heading cluster muted small">
        <h2>In conversations</h2>
        <span className="grow" role="status">
          {result?.isPreview === false && formatQuantity(matches.length, "session")}
        </span>
        {result && <IndexNote {...result.status} />}
      </div>
      {error && <ErrorState title="The search failed" message={error.message} onRetry={refetch} />}
      <HitList query={result?.query ?? query} matches={matches} getProjectName={getProjectName} />
      {result?.isPreview === false && matches.length === 0 && !result.status.isUpdating && (
        <p className="search-empty muted">
          No session matches. Search looks for all words in prompts, answers and titles.
        </p>
      )}
    </section>
  );
}
