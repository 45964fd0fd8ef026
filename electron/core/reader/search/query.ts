// The worker task that finds and ranks sessions. It reads only the index.
import type { DatabaseSync } from "node:sqlite";
import { IDS_PER_SESSION, readIndex } from "./database.ts";
import { formatTerm, type Term } from "./tokens.ts";

/** BM25 is computed for this many of the latest matches, which bounds the time of a very common word. */
const MAX_SCORED_PASSAGES = 5_000;

export interface IndexHit {
  path: string;
  passageId: number;
}

const getSessionId = (passageId: number): number => Math.floor(passageId / IDS_PER_SESSION);
const isTitle = (passageId: number): boolean => passageId % IDS_PER_SESSION === 0;

/** Maps each session that matches `expression` to its last matching passage. */
function findSessions(database: DatabaseSync, expression: string): Map<number, number> {
  // One JSON value is several times faster to fetch than a row for each match.
  const row = database
    .prepare("SELECT json_group_array(rowid) AS ids FROM tokens WHERE tokens MATCH ?")
    .get(expression);
  const passageIds = new Map<number, number>();
  for (const id of JSON.parse(String(row?.ids)) as number[]) passageIds.set(getSessionId(id), id);
  return passageIds;
}

/** A session's score is that of its best passage plus that of its title. */
function rankSessions(database: DatabaseSync, expression: string): Map<number, number> {
  const rows = database
    .prepare("SELECT rowid AS id, -rank AS score FROM tokens WHERE tokens MATCH ? ORDER BY rowid DESC LIMIT ?")
    .all(expression, MAX_SCORED_PASSAGES) as { id: number; score: number }[];
  const sessions = Array.from(
    Map.groupBy(rows, row => getSessionId(row.id)),
    ([sessionId, matches]) => {
      const title = matches.find(match => isTitle(match.id));
      const [best] = matches.filter(match => match !== title).sort((a, b) => b.score - a.score || a.id - b.id);
      return { sessionId, passageId: (best ?? title).id, score: (best?.score ?? 0) + (title?.score ?? 0) };
    },
  );
  return new Map(sessions.sort((a, b) => b.score - a.score).map(({ sessionId, passageId }) => [sessionId, passageId]));
}

/** The sessions that have every term somewhere, each with a passage of the rarest term. */
function findScatteredMatches(database: DatabaseSync, phrases: string[]): [number, number][] {
  const [rarest, ...others] = phrases.map(phrase => findSessions(database, phrase)).sort((a, b) => a.size - b.size);
  return [...rarest].filter(([sessionId]) => others.every(sessions => sessions.has(sessionId))).reverse();
}

export interface IndexQuery {
  terms: Term[];
  /** Returns only the scored hits, which are the start of the whole result and take a fraction of its time. */
  isPreview?: boolean;
}

/**
 * Returns the best hit of each session: first those with all `terms` in one passage, then those with them in several.
 * Returns `undefined` if the index cannot be read.
 */
export function queryIndex({
  directory,
  terms,
  isPreview,
}: IndexQuery & { directory: string }): IndexHit[] | undefined {
  if (terms.length === 0) return [];
  const phrases = terms.map(formatTerm);
  return readIndex(directory, database => {
    const expression = phrases.join(" ");
    const passageIds = rankSessions(database, expression);
    const unscored = isPreview ? [] : [...findSessions(database, expression)].reverse();
    const scattered = !isPreview && phrases.length > 1 ? findScatteredMatches(database, phrases) : [];
    for (const [sessionId, passageId] of [...unscored, ...scattered])
      if (!passageIds.has(sessionId)) passageIds.set(sessionId, passageId);
    const selectPath = database.prepare("SELECT path FROM sessions WHERE id = ?");
    return Array.from(passageIds, ([id, passageId]) => ({ path: String(selectPath.get(id)?.path), passageId }));
  });
}
