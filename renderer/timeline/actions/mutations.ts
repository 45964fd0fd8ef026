import { type UseMutationResult, useMutation } from "@tanstack/react-query";
import { formatQuantity } from "../../../shared/format.ts";
import type { BulkResult } from "../../../shared/thread-edits.ts";
import { callMain } from "../../bridge.ts";
import { showNotice } from "../../state/notices.ts";
import { refetchTimeline, useSource } from "../queries.ts";
import { setDialog, showThread, useTimeline } from "../timeline-store.ts";

const MAX_LISTED_FAILURES = 3;

export function reportResult(pastVerb: string, { done, failures }: BulkResult): void {
  const messages = failures
    .slice(0, MAX_LISTED_FAILURES)
    .map(({ threadId, message }) => (message.includes(`"${threadId}`) ? message : `${threadId}: ${message}`));
  const unlistedCount = failures.length - messages.length;
  if (unlistedCount > 0) messages.push(`And ${formatQuantity(unlistedCount, "more problem")}.`);
  if (done.length > 0 || failures.length === 0)
    messages.unshift(`${pastVerb} ${formatQuantity(done.length, "thread")}.`);
  showNotice({ message: messages.join(" "), failed: failures.length > 0 });
}

/** A dialog's action. Success closes the dialog; an error is a notice if the user has closed the dialog meanwhile. */
export function useDialogMutation(mutationFn: () => Promise<unknown>): UseMutationResult<unknown, Error, void> {
  return useMutation({
    mutationFn,
    onMutate: () => useTimeline.getState().dialog,
    onSettled(_result, error, _variables, dialog) {
      const isOpen = useTimeline.getState().dialog === dialog;
      if (error && !isOpen) showNotice({ message: error.message, failed: true });
      if (!error && isOpen) setDialog(undefined);
      void refetchTimeline();
    },
  });
}

export const TRANSFER_KEY = ["transfer"];

/** Exports `threadIds`, or imports a file if it is `undefined`. */
export function useTransfer(threadIds?: string[]): () => void {
  const sourceId = useSource().source.id;
  const { mutate } = useMutation({
    mutationKey: TRANSFER_KEY,
    mutationFn: () =>
      threadIds ? callMain("threads.export", { sourceId, threadIds }) : callMain("threads.import", { sourceId }),
    onSuccess(result) {
      if (result) reportResult(threadIds ? "Exported" : "Imported", result);
      if (!threadIds && result?.done.length) showThread(result.done[0]);
      void refetchTimeline();
    },
    onError: error => showNotice({ message: error.message, failed: true }),
  });
  return () => mutate();
}
