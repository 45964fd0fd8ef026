import { getErrorMessage } from "../../../../shared/format.ts";
import type { BulkResult } from "../../../../shared/thread-edits.ts";
import { yieldToEventLoop } from "../../files/event-loop.ts";
import { StoreUnavailableError, UnknownOutcomeError } from "../errors.ts";

/** Calls `work` for each item and collects failures. After an outage the remaining items fail without a call. */
export async function forEachThread<Item extends { threadId: string }>(
  items: Item[],
  work: (item: Item) => Promise<void>,
): Promise<BulkResult> {
  const result: BulkResult = { done: [], failures: [] };
  let outage: unknown;
  for (const item of items) {
    await yieldToEventLoop();
    try {
      if (outage) throw outage;
      await work(item);
      result.done.push(item.threadId);
    } catch (error) {
      if (error instanceof StoreUnavailableError) outage = error instanceof UnknownOutcomeError ? error.cause : error;
      result.failures.push({ threadId: item.threadId, message: getErrorMessage(error) });
    }
  }
  return result;
}
