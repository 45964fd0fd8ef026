const MAX_LENGTH = 200;

/** The arguments that identify a call, in order of preference. */
const SUMMARY_PATTERNS = [
  "command|cmd",
  "pattern|query|url",
  "file_path|path",
  "description|task|prompt|message",
  "\\w+",
].map(
  keys =>
    new RegExp(
      `"(?:${keys})"\\s*:\\s*(?:\\[\\s*(?:"[\\w/]*sh"\\s*,\\s*"-l?c"\\s*,\\s*)?)?"((?:[^"\\\\]|\\\\u.{4}|\\\\[^u])+)`,
    ),
);

export const toSingleLine = (text: string): string => text.replace(/\s+/g, " ").trim().slice(0, MAX_LENGTH);

function decodeString(escaped: string): string {
  try {
    return JSON.parse(`"${escaped}"`);
  } catch {
    return escaped;
  }
}

/** Finds the command or the file in a call's arguments. They can be truncated, so they are matched instead of parsed. */
export function summarizeArguments(text: string): string {
  const patchedFiles = text.match(/(?<=^\*\*\* (?:Add|Update|Delete) File: ).+/gm);
  if (patchedFiles) return toSingleLine(patchedFiles.join(", "));
  if (!text.startsWith("{")) return toSingleLine(text);
  const value = SUMMARY_PATTERNS.values()
    .map(pattern => pattern.exec(text)?.[1])
    .find(Boolean);
  return toSingleLine(value ? decodeString(value) : text.replace(/^\{\}$/, ""));
}

/** Makes the paths inside `project` relative, and drops a leading `cd` into it. */
export function removeProjectPath(summary: string, project: string): string {
  if (project.length <= 1) return summary;
  const escaped = RegExp.escape(project);
  return summary.replace(new RegExp(`^cd ${escaped} && |(?<![^\\s"'=])${escaped}[\\\\/](?=[^\\s"'])`, "g"), "");
}
