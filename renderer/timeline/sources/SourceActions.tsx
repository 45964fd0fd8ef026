import { KeyRound, Lock, LockOpen, Scissors, Upload } from "lucide-react";
import type { ReactElement } from "react";
import { Button, IconButton } from "../../ui/Button.tsx";
import { useImport } from "../actions/ImportDialog.tsx";
import { isEditable, setWritable, useSource } from "../queries.ts";
import { setDialog } from "../timeline-store.ts";

/** The actions on the whole of the selected source. */
export function SourceActions(): ReactElement {
  const { source } = useSource();
  const { id, kind, redis, isWritable } = source;
  const importThreads = useImport();
  return (
    <>
      {redis && (
        <IconButton icon={KeyRound} label="Connection…" onPress={() => setDialog({ kind: "redis", saved: redis })} />
      )}
      {kind === "redis" && (
        <IconButton
          icon={isWritable ? LockOpen : Lock}
          label={isWritable ? "Make read-only" : "Make writable"}
          onPress={() => setWritable(id, !isWritable)}
        />
      )}
      {isEditable(source) && <IconButton icon={Upload} label="Import…" onPress={importThreads} />}
      {kind === "langgraph" && (
        <Button icon={Scissors} onPress={() => setDialog({ kind: "prune" })}>
          Prune…
        </Button>
      )}
    </>
  );
}
