import { type ReactElement, useState } from "react";
import type { StepAddress } from "../../../shared/graph-checkpoint.ts";
import { callMain } from "../../bridge.ts";
import { Button } from "../../ui/Button.tsx";
import { Dialog } from "../../ui/Dialog.tsx";
import { TextField } from "../../ui/fields.tsx";
import { Banner } from "../../ui/states.tsx";
import { isThreadWritable, useSource } from "../queries.ts";
import { setDialog, showThread } from "../timeline-store.ts";
import { reportResult, useDialogMutation } from "./mutations.ts";
import { ReadOnlyBanner } from "./ReadOnlyBanner.tsx";

function findUnusedId(threadId: string, threads: ReadonlyMap<string, unknown>): string {
  let id = `${threadId}-fork`;
  for (let serial = 2; threads.has(id); serial++) id = `${threadId}-fork-${serial}`;
  return id;
}

export function ForkDialog({ threadId, step }: StepAddress): ReactElement {
  const { source, threads } = useSource();
  const [name, setName] = useState(() => findUnusedId(threadId, threads));
  const isWritable = isThreadWritable(source, threads.get(threadId)?.graph);
  const { mutate, isPending, error } = useDialogMutation(async () => {
    const result = await callMain("threads.fork", { sourceId: source.id, threadId, step, as: name.trim() });
    if (result.failures.length > 0) reportResult("Forked", result);
    showThread(name.trim());
  });
  const isValid = isWritable && name.trim() !== "";
  return (
    <Dialog
      focusContent
      title={`Fork at step ${step}`}
      onClose={() => setDialog(undefined)}
      actions={
        <Button variant="primary" isDisabled={!isValid} isPending={isPending} onPress={() => mutate()}>
          Fork
        </Button>
      }
    >
      <TextField
        autoFocus
        label="New thread"
        description={`It gets a copy of every step up to ${step}. The original stays as it is.`}
        value={name}
        onChange={setName}
        onKeyDown={event => (event.key === "Enter" && isValid && !isPending ? mutate() : event.continuePropagation())}
      />
      {!isWritable && <ReadOnlyBanner>This thread is read-only.</ReadOnlyBanner>}
      {error && <Banner tone="danger">{error.message}</Banner>}
    </Dialog>
  );
}
