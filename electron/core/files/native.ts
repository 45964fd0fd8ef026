// Calls into the system's C library, for what Node has no API for.
import { createRequire } from "node:module";
import os from "node:os";
import type * as Koffi from "koffi";

// biome-ignore lint/suspicious/noExplicitAny: the C prototype defines the types
type NativeFunction = (...args: any[]) => any;

// Loaded on first use, because it takes about 16 ms.
const loadKoffi = (): typeof Koffi => createRequire(import.meta.url)("koffi");

const C_LIBRARY = process.platform === "darwin" ? "libSystem.B.dylib" : "libc.so.6";

/** Binds the function with this C `prototype` on its first call. */
export function bindFunction(prototype: string, library = C_LIBRARY): NativeFunction {
  let bound: NativeFunction | undefined;
  return (...args) => {
    bound ??= loadKoffi().load(library).func(prototype);
    return bound(...args);
  };
}

/** The name of the `errno` that the last native call set. */
export function getNativeErrorCode(): string {
  const errno = loadKoffi().errno();
  return Object.entries(os.constants.errno).find(([, value]) => value === errno)?.[0] ?? `errno ${errno}`;
}
