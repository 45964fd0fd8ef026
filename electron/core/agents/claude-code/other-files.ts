// Classifies the files of Claude Code's that belong to no session.
import type { OtherFile } from "../../model/session.ts";

export type Classification = Pick<OtherFile, "kind" | "advice">;

const CLASSIFICATIONS: [name: RegExp, Classification][] = [
  [/^memory$/, { kind: "settings", advice: "Claude Code's notes on this project. Ballast never changes them." }],
  [
    /^history\.jsonl$/,
    { kind: "settings", advice: "The prompts that the up arrow recalls. Ballast never changes it." },
  ],
  [/^backups$/, { kind: "settings", advice: "Copies of Claude Code's configuration. Ballast never changes them." }],
  [
    /^paste-cache$/,
    { kind: "cache", advice: "Pasted text that the prompt history refers to. Claude Code expires it." },
  ],
  [/^sessions$/, { kind: "lock", advice: "Claude Code records its running processes here. Leave it." }],
  [/^plugins$/, { kind: "program", advice: "Remove those that you do not use with /plugin in Claude Code." }],
  [/^(local|downloads|chrome)$/, { kind: "program" }],
  [/^(debug|logs|telemetry|usage-data)$/, { kind: "log" }],
  [/^(cache|shell-snapshots|statsig|stats-cache\.json|sessions-index\.json)$/, { kind: "cache" }],
  [/^(ide|.*\.lock)$/, { kind: "lock", advice: "Claude Code manages it. Leave it." }],
  [/^(agents|commands|hooks|output-styles|plans|rules|skills|tasks|teams|todos|.*\.(json|md))$/, { kind: "settings" }],
  [/\.db(-wal|-shm)?$/, { kind: "database" }],
  [/\.jsonl\./, { kind: "backup" }],
];

/** `name` is that of an entry of an agent directory or of a bucket. */
export const classifyName = (name: string): Classification =>
  CLASSIFICATIONS.find(([pattern]) => pattern.test(name))?.[1] ?? { kind: "unknown" };
