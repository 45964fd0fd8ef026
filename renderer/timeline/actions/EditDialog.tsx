import { useQuery } from "@tanstack/react-query";
import { type ReactElement, useState } from "react";
import { formatBytes, formatQuantity } from "../../../shared/format.ts";
import { OWN_GRAPH } from "../../../shared/graph-checkpoint.ts";
import type { EditPreview } from "../../../shared/thread-edits.ts";
import type { ThreadEdit } from "../../../shared/threads-ipc.ts";
import { callMain } from "../../bridge.ts";
import { Button } from "../../ui/Button.tsx";
import { Dialog } from "../../ui/Dialog.tsx";
import { Banner } from "../../ui/states.tsx";
import { POLL_INTERVAL_MS, throwOnOutage, useLastError, useSource } from "../queries.ts";
import { setDialog } from "../timeline-store.ts";
import { CountField, parseCount } from "./CountField.tsx";
import { reportResult, useDialogMutation } from "./mutations.ts";
import { ReadOnlyBanner } from "./ReadOnlyBanner.tsx";

const EDIT_LABELS = {
  rewind: ["Rewind", "Rewound", "The graph will continue from this step. To keep the later steps, fork instead."],
  keep: ["Trim", "Trimmed", "Each step is a full snapshot, so a graph can still continue from those that stay."],
  delete: ["Delete", "Deleted", "Subgraphs are threads of their own, and stay unless they are selected too."],
};
const RUN_NOTE = "Only the record of a run changes. Its sessions stay as they are, and so do Undo and Resume.";

function formatTitle(edit: ThreadEdit): string {
  if (edit.kind === "rewind") return `Rewind ${edit.threadId} to step ${edit.step}?`;
  const { threadIds, kind } = edit;
  return `${EDIT_LABELS[kind][0]} ${threadIds.length === 1 ? threadIds[0] : formatQuantity(threadIds.length, "thread")}?`;
}

function formatPreview({ threadCount, stepCount, size }: EditPreview): string {
  if (threadCount === 0) return "Nothing would be removed.";
  const from = threadCount > 1 ? ` from ${formatQuantity(threadCount, "thread")}` : "";
  return `This removes ${formatQuantity(stepCount, "step")} (${formatBytes(size)})${from}, and cannot be undone.`;
}

/** Previews a rewind, trim or delete, and then applies that preview. */
export function EditDialog({ initialEdit }: { initialEdit: ThreadEdit }): ReactElement {
  const [countText, setCountText] = useState(initialEdit.kind === "keep" ? String(initialEdit.count) : "1");
  const count = parseCount(countText, 1);
  const edit = initialEdit.kind === "keep" ? { ...initialEdit, count: count ?? 0 } : initialEdit;
  const { source, threads } = useSource();
  const query = useQuery({
    queryKey: ["edit preview", source.id, source.isWritable, edit],
    queryFn: () => throwOnOutage(callMain("threads.preview", { sourceId: source.id, edit })),
    enabled: count !== undefined,
    refetchInterval: ({ state }) => state.status === "error" && POLL_INTERVAL_MS,
  });
  const { data: preview, error: previewError } = useLastError(query);
  const threadIds = edit.kind === "rewind" ? [edit.threadId] : edit.threadIds;
  const [verb, pastVerb, note] = EDIT_LABELS[edit.kind];
  const { mutate, isPending, error } = useDialogMutation(async () => {
    if (preview)
      reportResult(pastVerb, await callMain("threads.apply", { sourceId: source.id, planId: preview.planId }));
  });
  const message = (error ?? previewError)?.message;
  return (
    <Dialog
      title={formatTitle(edit)}
      closeLabel={isPending ? "Hide" : undefined}
      onClose={() => setDialog(undefined)}
      actions={
        <Button variant="danger" isDisabled={!preview?.threadCount} isPending={isPending} onPress={() => mutate()}>
          {isPending ? "Working…" : verb}
        </Button>
      }
    >
      {edit.kind === "keep" && (
        <CountField label="Keep the last" unit="steps" value={countText} onChange={setCountText} />
      )}
      <strong role="status">
        {preview ? formatPreview(preview) : !message && (count ? "Counting…" : "Enter a number from 1.")}
      </strong>
      <p className="muted">{threadIds.every(id => threads.get(id)?.graph === OWN_GRAPH) ? RUN_NOTE : note}</p>
      {preview && preview.readOnlyCount > 0 && (
        <ReadOnlyBanner>Skipped as read-only: {formatQuantity(preview.readOnlyCount, "thread")}.</ReadOnlyBanner>
      )}
      {message && <Banner tone="danger">{message}</Banner>}
    </Dialog>
  );
}
