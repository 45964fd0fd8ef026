import type { ReactElement } from "react";
import { Button } from "../../ui/Button.tsx";
import { Dialog } from "../../ui/Dialog.tsx";
import { useSource } from "../queries.ts";
import { setDialog } from "../timeline-store.ts";
import { useTransfer } from "./mutations.ts";
import { ReadOnlyBanner } from "./ReadOnlyBanner.tsx";

/** Starts an import, after asking for permission if the source is read-only. */
export function useImport(): () => void {
  const importThreads = useTransfer();
  return useSource().source.isWritable ? importThreads : () => setDialog({ kind: "import" });
}

export function ImportDialog(): ReactElement {
  const { source } = useSource();
  const importThreads = useTransfer();
  function startImport(): void {
    importThreads();
    setDialog(undefined);
  }
  return (
    <Dialog
      title="Import threads"
      onClose={() => setDialog(undefined)}
      actions={
        <Button variant="primary" isDisabled={!source.isWritable} onPress={startImport}>
          Choose a file…
        </Button>
      }
    >
      <p>An import adds the threads of an exported file to {source.location}. It never replaces a thread.</p>
      {!source.isWritable && <ReadOnlyBanner>This connection is read-only.</ReadOnlyBanner>}
    </Dialog>
  );
}
