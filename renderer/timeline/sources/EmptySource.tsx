import { CircleAlert, Waypoints } from "lucide-react";
import type { ReactElement } from "react";
import { flushSync } from "react-dom";
import { showScreen } from "../../state/navigation.ts";
import { setSamplesEnabled } from "../../state/sessions-store.ts";
import { Button } from "../../ui/Button.tsx";
import { EmptyState, LoadingState } from "../../ui/states.tsx";
import { useSource } from "../queries.ts";
import { setDialog } from "../timeline-store.ts";
import { pickStoreFile } from "./SourceList.tsx";

function showCheckpointerSettings(): void {
  flushSync(() => showScreen("settings"));
  document.querySelector<HTMLElement>("form[aria-label=Redis] [type=password]")?.focus();
}

/** Shown while the selected source has no threads, or could not be read yet. */
export function EmptySource({ error }: { error: Error | null }): ReactElement {
  const { cursor, source } = useSource();
  const { kind, redis, isCheckpointer, location } = source;
  if (error) {
    const editConnection = redis ? () => setDialog({ kind: "redis", saved: redis }) : showCheckpointerSettings;
    const label = error.message.includes("password") ? "Enter the password…" : "Edit the connection…";
    return (
      <EmptyState
        icon={CircleAlert}
        title="Threads cannot be read"
        actions={kind === "redis" && <Button onPress={editConnection}>{label}</Button>}
      >
        <p role="alert" className="selectable">
          {error.message} Ballast keeps trying.
        </p>
      </EmptyState>
    );
  }
  if (!cursor) return <LoadingState label="Reading threads…" />;
  if (!isCheckpointer) {
    return (
      <EmptyState icon={Waypoints} title="No threads yet">
        <p>{location} holds none. They appear here as they are written.</p>
      </EmptyState>
    );
  }
  return (
    <EmptyState
      icon={Waypoints}
      title="No runs yet"
      actions={
        <>
          <Button variant="primary" onPress={pickStoreFile}>
            Open a store
          </Button>
          <Button onPress={() => setDialog({ kind: "redis" })}>Connect to Redis</Button>
          {kind !== "samples" && <Button onPress={() => setSamplesEnabled(true)}>Try with sample data</Button>}
        </>
      }
    >
      <p>
        Every run of Ballast is listed here, with its Undo. To see the threads of your own graphs, open or drop a
        LangGraph SQLite file.
      </p>
    </EmptyState>
  );
}
