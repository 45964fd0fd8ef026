// JSON whose numbers keep their source text. A number that a double would alter (a 64-bit id, `1.0`) is parsed to a
// `JSON.rawJSON` object, which `JSON.stringify` writes back verbatim.

interface RawNumber {
  readonly rawJSON: string;
}

// TypeScript's libraries do not declare JSON source text access yet.
const sourceJson = JSON as unknown as {
  parse(text: string, reviver: (key: string, value: unknown, context: { source: string }) => unknown): unknown;
  rawJSON(text: string): RawNumber;
  isRawJSON(value: unknown): value is RawNumber;
};

export const createRawNumber = sourceJson.rawJSON;
export const isRawNumber = sourceJson.isRawJSON;

/** Matches every number that is not a short integer, and some text inside strings. */
const NUMBER_PATTERN = /(?:^|[:,[])\s*(-?\d+[.eE][\d.eE+-]+|-?\d{16,}|-0)(?=[\s,\]}]|$)/g;

const isAltered = (source: string): boolean => String(Number(source)) !== source;

export function parseExactJson(text: string): unknown {
  // A reviver makes parsing several times slower, so it is used only where a number needs it.
  if (!text.matchAll(NUMBER_PATTERN).some(([, source]) => isAltered(source))) return JSON.parse(text);
  return sourceJson.parse(text, (_key, value, { source }) =>
    typeof value === "number" && isAltered(source) ? createRawNumber(source) : value,
  );
}
