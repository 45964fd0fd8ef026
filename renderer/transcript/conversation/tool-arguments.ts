import { isRawNumber, parseExactJson } from "../../../shared/exact-json.ts";

const MAX_ARGUMENT_COUNT = 40;

interface Argument {
  label: string;
  text: string;
  tone?: "removed" | "added";
}

function flattenValue(value: unknown, label: string): Argument[] {
  const isNested = typeof value === "object" && value !== null && !isRawNumber(value);
  if (isNested && (!Array.isArray(value) || value.some(item => typeof item === "object"))) {
    return Object.entries(value).flatMap(([key, item]) => flattenValue(item, label ? `${label}.${key}` : key));
  }
  const tone = /\bold_?(text|string)$/i.test(label)
    ? "removed"
    : /\bnew_?(text|string)$/i.test(label)
      ? "added"
      : undefined;
  return [{ label, text: typeof value === "string" ? value : JSON.stringify(value), tone }];
}

/** Splits JSON arguments into labelled texts, so that code in them has real line breaks. Other text is returned unsplit. */
export function listArguments(text: string): Argument[] {
  const whole = [{ label: "", text }];
  try {
    const parts = text.startsWith("{") ? flattenValue(parseExactJson(text), "") : whole;
    return parts.length > MAX_ARGUMENT_COUNT ? whole : parts;
  } catch {
    return whole;
  }
}
