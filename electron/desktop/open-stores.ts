import fs from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";
import { getErrorMessage } from "../../shared/format.ts";
import type { Events } from "../../shared/ipc.ts";
import type { SourceRegistry } from "../core/checkpoints/source-registry.ts";

type Emit = <Name extends "source" | "notice">(name: Name, payload: Events[Name]) => void;

export const isFile = (file: string): boolean => fs.statSync(file, { throwIfNoEntry: false })?.isFile() === true;

/** The files that the app's command line specifies with `--store`. */
export function parseStoreArguments(args: string[], workingDirectory: string): string[] {
  const { values } = parseArgs({ args, strict: false, options: { store: { type: "string", multiple: true } } });
  return (values.store ?? []).flatMap(file => (typeof file === "string" ? [path.resolve(workingDirectory, file)] : []));
}

/** Opens each file as a source, and shows the last one on the Timeline. */
export async function openStores(sources: SourceRegistry, files: string[], emit: Emit): Promise<void> {
  for (const file of files) {
    try {
      emit("source", await sources.openFile(file));
    } catch (error) {
      emit("notice", { message: getErrorMessage(error), failed: true });
    }
  }
}
