// The entry of the worker thread that reads one store file.
import { type FileSource, openFileSource } from "./file-source.ts";

export interface SourceCall {
  path: string;
  method: Exclude<keyof FileSource, "editor">;
  args: unknown[];
}

let source: FileSource | undefined;

export default function callSource({ path, method, args }: SourceCall): unknown {
  source ??= openFileSource(path);
  return (source[method] as ((...args: unknown[]) => unknown) | undefined)?.(...args);
}
