import type { SnippetPart } from "../../../../shared/search-ipc.ts";
import { iterateTokens, type Term, type Token } from "./tokens.ts";

const SNIPPET_LENGTH = 220;
const CONTEXT_BEFORE = 50;
/** Bounds the time that one long message takes. */
const MAX_MATCHES_PER_TERM = 200;

interface Match {
  term: Term;
  start: number;
  end: number;
}

export interface Snippet {
  parts: SnippetPart[];
  /** The number of different terms that it shows. */
  termCount: number;
}

function findMatches(text: string, terms: Term[]): Match[] {
  const maxTokenCount = Math.max(...terms.map(term => term.tokens.length));
  const matchesByTerm = terms.map((): Match[] => []);
  const recent: Token[] = [];
  for (const token of iterateTokens(text)) {
    if (recent.push(token) > maxTokenCount) recent.shift();
    for (const [termIndex, term] of terms.entries()) {
      const first = recent.length - term.tokens.length;
      const isMatch = (expected: string, index: number): boolean =>
        term.isPrefix && index === term.tokens.length - 1
          ? token.value.startsWith(expected)
          : recent[first + index].value === expected;
      if (first >= 0 && matchesByTerm[termIndex].length < MAX_MATCHES_PER_TERM && term.tokens.every(isMatch))
        matchesByTerm[termIndex].push({ term, start: recent[first].start, end: token.end });
    }
  }
  return matchesByTerm.flat().sort((a, b) => a.start - b.start);
}

/** The range around `match`, cut at spaces where it has any, and never inside a surrogate pair. */
function getRange(text: string, match: Match): [start: number, end: number] {
  const alignToCodePoint = (index: number): number => ((text.codePointAt(index - 1) ?? 0) > 0xffff ? index - 1 : index);
  let start = alignToCodePoint(Math.max(0, match.start - CONTEXT_BEFORE));
  let end = alignToCodePoint(Math.max(match.end, start + SNIPPET_LENGTH));
  if (start > 0) start += text.slice(start, match.start).indexOf(" ") + 1;
  if (end < text.length) end -= / \S{0,20}$/.exec(text.slice(match.end, end))?.[0].length ?? 0;
  return [start, end];
}

/** One line from where `source` has most of `terms` close together, or `undefined` if it has none of them. */
export function createSnippet(source: string, terms: Term[]): Snippet | undefined {
  const text = source.normalize("NFC").replace(/\s+/g, " ").trim();
  const matches = findMatches(text, terms);
  let [bestIndex, termCount] = [0, 0];
  for (const [index, { start }] of matches.entries()) {
    const nearTerms = new Set<Term>();
    for (let next = index; matches[next]?.start < start + SNIPPET_LENGTH / 2; next++) nearTerms.add(matches[next].term);
    if (nearTerms.size > termCount) [bestIndex, termCount] = [index, nearTerms.size];
  }
  if (termCount === 0) return undefined;
  const [start, end] = getRange(text, matches[bestIndex]);
  const parts: SnippetPart[] = [{ text: start > 0 ? "…" : "", isMatch: false }];
  let offset = start;
  const appendUpTo = (partEnd: number, isMatch: boolean): void => {
    if (partEnd <= offset) return;
    if (parts[parts.length - 1].isMatch !== isMatch) parts.push({ text: "", isMatch });
    parts[parts.length - 1].text += text.slice(offset, partEnd);
    offset = partEnd;
  };
  for (const match of matches.filter(candidate => candidate.start >= start && candidate.start < end)) {
    appendUpTo(match.start, false);
    appendUpTo(match.end, true);
  }
  appendUpTo(end, false);
  if (offset < text.length) parts.push({ text: "…", isMatch: false });
  return { parts: parts.filter(part => part.text), termCount };
}
