import type { OtherFile } from "../../model/session.ts";

type Classification = Pick<OtherFile, "kind" | "advice">;

const HOME_ENTRIES: [name: RegExp, kind: OtherFile["kind"], advice?: string][] = [
  [
    /^logs_\d+\.sqlite/,
    "log",
    "Codex's own log. Delete it by hand, with its -wal and -shm files, only while no Codex is running.",
  ],
  [/\.sqlite(-wal|-shm|-journal)?$|^sqlite$|^session_index\.jsonl$/, "database"],
  [/\.lock$|^thread-writer-locks$/, "lock", "Codex coordinates its processes through it. Leave it."],
  [/^log$|\.log$/, "log"],
  [/^history\.jsonl$/, "log", "The prompts that the Up key recalls. history.max_bytes in config.toml limits it."],
  [/^(\.?tmp|cache|shell_snapshots|models_cache\.json|version\.json)$/, "cache"],
  [/^packages$/, "program", "Installed Codex releases. You can delete by hand those that you no longer run."],
  [/^(plugins|skills|bin|vendor_imports)$/, "program"],
  [/^generated_images$/, "blob", "Images that Codex generated for you. Delete by hand those that you do not need."],
  [/^worktrees$/, "settings", "Git worktrees, which may hold uncommitted work. Remove them in Codex or with git."],
  [/\.(toml|md)$|^(auth\.json|installation_id|memories|prompts|rules|agents|automations)$/, "settings"],
];

/** Classifies an entry of a Codex home by its name. */
export function classifyHomeEntry(name: string): Classification {
  const [, kind = "unknown", advice] = HOME_ENTRIES.find(([pattern]) => pattern.test(name)) ?? [];
  return { kind, advice };
}
