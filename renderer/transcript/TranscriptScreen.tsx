import "./transcript.css";
import { FileX } from "lucide-react";
import { type ReactElement, useEffect, useMemo, useRef } from "react";
import type { SessionRow } from "../../shared/sessions.ts";
import { ScreenBar } from "../runs/RunBar.tsx";
import { useFocusFallback } from "../runs/use-focus-fallback.ts";
import { ActionSummary } from "../sessions/ActionSummary.tsx";
import { createGroup } from "../sessions/groups.ts";
import { SessionActions } from "../sessions/SessionActions.tsx";
import { showScreen } from "../state/navigation.ts";
import { useSessions } from "../state/sessions-store.ts";
import { Button } from "../ui/Button.tsx";
import { EmptyState } from "../ui/states.tsx";
import { Heading } from "./Heading.tsx";
import { Views } from "./Views.tsx";

const closeTranscript = (): void => showScreen("sessions");

function Transcript({ row }: { row: SessionRow }): ReactElement {
  const screenRef = useRef<HTMLDivElement>(null);
  useEffect(() => screenRef.current?.focus(), []);
  useFocusFallback(screenRef);
  const groups = useMemo(() => [createGroup(row)], [row]);
  return (
    <div ref={screenRef} className="screen transcript" tabIndex={-1}>
      <Heading row={row} />
      <Views row={row} />
      <ScreenBar label="Actions">
        <ActionSummary group={groups[0]} />
        <SessionActions groups={groups} />
      </ScreenBar>
    </div>
  );
}

export function TranscriptScreen({ id }: { id: string }): ReactElement {
  const row = useSessions(state => state.rows.get(id));
  useEffect(() => {
    // Registered on `window`, so that it works wherever the focus is.
    const closeOnEscape = ({ key }: KeyboardEvent): void => {
      if (key === "Escape" && !document.querySelector("[role=dialog], [role=menu]")) closeTranscript();
    };
    window.addEventListener("keydown", closeOnEscape, true);
    return () => window.removeEventListener("keydown", closeOnEscape, true);
  }, []);
  if (row) return <Transcript row={row} />;
  const backButton = (
    <Button autoFocus onPress={closeTranscript}>
      Back to sessions
    </Button>
  );
  return (
    <>
      <h1 className="visually-hidden">Session</h1>
      <EmptyState icon={FileX} title="This session is gone" actions={backButton}>
        <p>It is no longer in any of the directories that Ballast scans.</p>
      </EmptyState>
    </>
  );
}
