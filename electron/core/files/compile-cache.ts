import { createRequire, enableCompileCache } from "node:module";
import path from "node:path";

/**
 * Caches V8's bytecode for the modules that this thread loads from now on, which shortens the next start. The cache
 * is in the build directory, so it is no more writable than the code. Node skips it if it cannot be written.
 */
export function cacheCompiledCode(): void {
  enableCompileCache(path.join(createRequire(import.meta.url).resolve("#worker"), "../../cache"));
}
