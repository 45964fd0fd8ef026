import fs from "node:fs";

import path from "node:path";
import writeFileAtomic from "write-file-atomic";
import type * as z from "zod/mini";
import { createPrivateDirectory } from "./data-directory.ts";
import { readIfExists } from "./errors.ts";

/** Returns `undefined` for a missing file. Throws for one that is unreadable, invalid or does not match `schema`. */
export function readJson<Value>(file: string, schema: z.ZodMiniType<Value>): Value | undefined {
  const bytes = readIfExists(() => fs.readFileSync(file));
  if (!bytes) return undefined;
  const parsed = schema.safeParse(JSON.parse(new TextDecoder().decode(bytes)));
  if (parsed.success) return parsed.data;
  throw new Error(`unexpected value at "${parsed.error.issues[0].path.join(".")}"`);
}

/** Replaces the file atomically, so that a reader or a crash finds the old value or the new one. */
export function writeJson(file: string, value: unknown): void {
  createPrivateDirectory(path.dirname(file));
  writeFileAtomic.sync(file, JSON.stringify(value), { mode: 0o600 });
}
