import { CancelledError } from "../../files/errors.ts";
import type { ProgressCallback } from "../../model/content.ts";

const CANCELLED_INDEX = 0;
const BYTE_COUNT_INDEX = 1;

/** Memory shared with one task. A busy worker reads no messages, so progress and cancellation go through it. */
export type TaskChannel = BigInt64Array;

export const createTaskChannel = (): TaskChannel => new BigInt64Array(new SharedArrayBuffer(16));

export function cancelTask(channel: TaskChannel): void {
  Atomics.store(channel, CANCELLED_INDEX, 1n);
}

/** Returns the bytes read since the last call. */
export const takeByteCount = (channel: TaskChannel): number => Number(Atomics.exchange(channel, BYTE_COUNT_INDEX, 0n));

export const createProgressCallback =
  (channel: TaskChannel): ProgressCallback =>
  byteCount => {
    if (Atomics.load(channel, CANCELLED_INDEX)) throw new CancelledError();
    Atomics.add(channel, BYTE_COUNT_INDEX, BigInt(byteCount));
  };
