import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ReactElement, ReactNode } from "react";
import { AGENT_LABELS } from "../../shared/agents.ts";
import type { HitDetails, SearchHit } from "../../shared/search-ipc.ts";
import type { SessionRow } from "../../shared/sessions.ts";
import { removeMarkdownMarkers } from "../ui/text.ts";
import { formatAge } from "../ui/time.ts";
import { getHitOptions } from "./queries.ts";

function Snippet({ snippet }: HitDetails): ReactNode {
  if (snippet.length === 0) return <i>The matching text could not be read.</i>;
  return snippet.map(({ text, isMatch }, index) =>
    // biome-ignore lint/suspicious/noArrayIndexKey: a part's index is its only identity.
    isMatch ? <mark key={index}>{text}</mark> : removeMarkdownMarkers(text),
  );
}

type HitRowProps = { query: string; hit: SearchHit; row: SessionRow; projectName: string };

/** The snippet arrives after the row, since it is read from the transcript. */
export function HitRow({ query, hit, row, projectName }: HitRowProps): ReactElement {
  const { data: details } = useQuery({ ...getHitOptions(query, hit, row.path), placeholderData: keepPreviousData });
  const facts = [projectName, row.agent && AGENT_LABELS[row.agent], formatAge(row.lastActiveMs)];
  return (
    <>
      <span className="cluster">
        <span className="hit-title truncate">{row.title}</span>
        {row.archived && <span className="hit-label">Archived</span>}
      </span>
      <span className="hit-facts muted small truncate">{facts.filter(Boolean).join(" · ")}</span>
      <span className="hit-snippet muted truncate">
        {details ? <Snippet {...details} /> : <span className="skeleton" role="img" aria-label="Loading" />}
      </span>
      <span className="hit-facts muted small">
        {details && (details.line === undefined ? "Title" : `Turn ${details.turn}`)}
      </span>
    </>
  );
}
