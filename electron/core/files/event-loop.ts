import { setImmediate } from "node:timers/promises";

const SLICE_MS = 8;

let sliceEndMs = 0;

/** Await this in a long loop on the main thread. It yields once per time slice, so that other events are handled. */
export function yieldToEventLoop(): Promise<void> | undefined {
  if (performance.now() < sliceEndMs) return undefined;
  return setImmediate().then(() => {
    sliceEndMs = performance.now() + SLICE_MS;
  });
}
