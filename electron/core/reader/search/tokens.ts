// Splits text and queries into the same tokens. FTS5 only receives these, so no input is ever query syntax.

/** Scripts that do not separate words with spaces, or attach particles to them, and emoji. Each character is a token. */
const UNSPACED = String.raw`[[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]&&[\p{L}\p{N}]]\p{Extended_Pictographic}]`;
const WORD_CHARACTER = String.raw`[[\p{L}\p{N}]--${UNSPACED}]`;
/** Quantifiers are bounded, because the engine's stack overflows on a run of millions of characters. */
const TOKEN = new RegExp(String.raw`${UNSPACED}\p{M}{0,8}|${WORD_CHARACTER}[${WORD_CHARACTER}\p{M}]{0,9999}`, "gv");
/** Accents, Hebrew and Arabic vowel points, variation selectors, and the punctuation that NFKD can produce. */
const IGNORED =
  /[\u0300-\u036f]|[\u0591-\u05c7]|[\u064b-\u0652]|[\ufe00-\ufe0f]|[^\p{L}\p{N}\p{M}\p{Extended_Pictographic}]/gu;
const NON_ASCII = /[^\0-\x7f]/;
/** Fits a SHA-256 in hexadecimal. Longer tokens match by their start. */
const MAX_TOKEN_LENGTH = 64;

export interface Token {
  value: string;
  start: number;
  end: number;
}

/** Tokens that must be adjacent: one typed word such as `foo_bar`, or the words between double quotes. */
export interface Term {
  tokens: string[];
  /** The last token matches any token that starts with it. */
  isPrefix: boolean;
}

function normalizeToken(token: string): string {
  if (!NON_ASCII.test(token)) return token.slice(0, MAX_TOKEN_LENGTH).toLowerCase();
  // The round trip through upper case folds ß into ss.
  const folded = token.normalize("NFKD").toLowerCase().toUpperCase().toLowerCase().replaceAll("ς", "σ");
  return folded.replace(IGNORED, "").slice(0, MAX_TOKEN_LENGTH).toWellFormed();
}

/** The offsets refer to `text`, which must be in NFC. */
export function* iterateTokens(text: string): Generator<Token> {
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    const value = normalizeToken(token);
    if (value) yield { value, start: index, end: index + token.length };
  }
}

export const tokenize = (text: string): string[] =>
  (text.normalize("NFC").match(TOKEN) ?? []).map(normalizeToken).filter(Boolean);

/** A shorter prefix would match a large part of the vocabulary, which is slow and useless. */
const MIN_PREFIX_LENGTH = 3;

/** With `isTyping`, a word that ends the query is a prefix. Words without a letter, digit or emoji are ignored. */
export function parseQuery(query: string, isTyping = false): Term[] {
  const terms = Array.from(query.matchAll(/(?<!\S)"[^"]*"(?!\S)|\S+/g), ({ 0: word, index }): Term => {
    const tokens = tokenize(word);
    const isOpen = isTyping && index + word.length === query.length && /[\p{L}\p{N}\p{M}]$/u.test(word);
    return { tokens, isPrefix: isOpen && tokens.join("").length >= MIN_PREFIX_LENGTH };
  });
  return [...new Map(terms.filter(term => term.tokens.length > 0).map(term => [formatTerm(term), term])).values()];
}

/** An FTS5 phrase. A token contains no quote. */
export const formatTerm = ({ tokens, isPrefix }: Term): string => `"${tokens.join(" ")}"${isPrefix ? "*" : ""}`;
