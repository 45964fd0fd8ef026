// Classifies the files of omp and pi that are no transcripts, by name.
import type { OtherFileKind } from "../../../../shared/other-files.ts";

/** The first match applies. */
const KIND_PATTERNS: [OtherFileKind, RegExp][] = [
  ["lock", /\.lock(\.os|\.break)?$/],
  ["backup", /\.jsonl\.(.+\.)?(bak|tmp)$|\.jsonl\.(bak-|reset\.|deleted\.)/],
  ["database", /\.(db|sqlite3?)(-wal|-shm|-journal)?$/],
  ["log", /^logs?$|\.log(\.\d+)?(\.gz)?$/],
  ["cache", /^(\.?cache|run|tmp|terminal-sessions|puppeteer)$|[-_]cache(\.json)?$/],
  ["program", /^(bin|natives|extensions|plugins|tools|hooks|npm|git|node_modules|python-env)$/],
  ["settings", /^(skills|prompts|themes|commands|agents|rules|memories|custom-session-files)$/],
  ["settings", /^(settings|config|auth|models|mcp|keybindings|session-pins|sessions)\.(json|ya?ml)$|^[A-Z_]+\.md$/],
];

export const getFileKind = (name: string): OtherFileKind =>
  KIND_PATTERNS.find(([, pattern]) => pattern.test(name))?.[0] ?? "unknown";

/** For `<name>.jsonl.<suffix>` and omp's `.<name>.jsonl.<id>.tmp`, returns `<name>.jsonl`. A lock has no owner. */
export function getOwnerName(name: string): string | undefined {
  const match = /^\.(.+\.jsonl)\.[^.]+\.tmp$/s.exec(name) ?? /^(.+?\.jsonl)\.(?!gz$)/s.exec(name);
  return match && getFileKind(name) !== "lock" ? match[1] : undefined;
}

/** The agents name a session `<time>_<id>`. Returns `undefined` for any other name. */
export const parseSessionId = (file: string): string | undefined =>
  /(?:^|[\\/])\d{4}-\d\d-\d\dT[\d-]+Z_([^\\/]+?)(?:\.jsonl(?:\.gz)?)?$/.exec(file)?.[1];
