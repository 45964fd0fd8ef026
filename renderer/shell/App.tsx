import "./shell.css";
import type { ReactElement } from "react";
import { RunBar } from "../runs/RunBar.tsx";
import { RunDialogs } from "../runs/RunDialogs.tsx";
import { SessionsScreen } from "../sessions/SessionsScreen.tsx";
import { SettingsScreen } from "../settings/SettingsScreen.tsx";
import { useNavigation } from "../state/navigation.ts";
import { TimelineScreen } from "../timeline/TimelineScreen.tsx";
import { TranscriptScreen } from "../transcript/TranscriptScreen.tsx";
import { DropHint } from "./DropHint.tsx";
import { ErrorBoundary } from "./ErrorBoundary.tsx";
import { Toast } from "./Toast.tsx";
import { TopBar } from "./TopBar.tsx";

export function App(): ReactElement {
  const { screen, sessionId } = useNavigation();
  return (
    <div className="app">
      <TopBar />
      <main>
        <ErrorBoundary key={screen}>
          {screen === "timeline" && <TimelineScreen />}
          {screen === "sessions" && <SessionsScreen />}
          {sessionId && <TranscriptScreen key={sessionId} id={sessionId} />}
          {screen === "settings" && <SettingsScreen />}
        </ErrorBoundary>
        <Toast />
        <DropHint />
      </main>
      <RunBar />
      <RunDialogs />
    </div>
  );
}
